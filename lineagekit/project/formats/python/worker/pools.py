"""Pools of processes, whose work no hook would see."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from types import ModuleType
from typing import Any

from lineagekit.frames.tracing.late_imports import when_imported


def use_threads_for_processes(stack: ExitStack) -> None:
    stack.enter_context(when_imported("concurrent.futures.process", _replace_executor))
    stack.enter_context(when_imported("multiprocessing", _replace_pool))


def _replace_executor(module: ModuleType) -> None:
    from concurrent.futures import ThreadPoolExecutor

    class ProcessPoolExecutor(ThreadPoolExecutor):
        """It has one thread, so that the work is done in one order."""

        def __init__(
            self,
            max_workers: int | None = None,
            mp_context: object = None,
            initializer: Callable[..., object] | None = None,
            initargs: tuple[Any, ...] = (),
            **options: Any,
        ) -> None:
            super().__init__(1, initializer=initializer, initargs=initargs)

    vars(module)["ProcessPoolExecutor"] = ProcessPoolExecutor
    vars(sys.modules["concurrent.futures"])["ProcessPoolExecutor"] = ProcessPoolExecutor


def _replace_pool(module: ModuleType) -> None:
    def pool(
        processes: int | None = None, initializer: Any = None, initargs: Any = (), *_: Any, **__: Any
    ) -> Any:
        from multiprocessing.pool import ThreadPool

        return ThreadPool(1, initializer, initargs)

    vars(module)["Pool"] = pool
    module.context.BaseContext.Pool = staticmethod(pool)
