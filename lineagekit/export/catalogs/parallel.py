"""Sending a few requests at once."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")
Progress = Callable[[int, int], None]
"""Told how many tasks are done, and how many are known so far."""

DEFAULT_JOBS = 4


class Workers:
    """Runs batches of tasks on `jobs` threads, and counts them across batches."""

    def __init__(self, jobs: int = DEFAULT_JOBS, progress: Progress | None = None) -> None:
        self._jobs = jobs
        self._progress = progress
        self._done = self._known = 0

    def each(self, task: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
        """The answers, in order. After an error or Ctrl-C, no further task starts."""
        waiting = list(items)
        self._known += len(waiting)
        answers = []
        with ThreadPoolExecutor(self._jobs) as pool:
            try:
                for answer in pool.map(task, waiting):
                    answers.append(answer)
                    self._done += 1
                    if self._progress:
                        self._progress(self._done, self._known)
            finally:
                pool.shutdown(cancel_futures=True)
        return answers
