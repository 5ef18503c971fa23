"""Ending a script that runs inside our process as Python would end it."""

import threading


def wait_for_threads(earlier: set[threading.Thread]) -> None:
    """Python does so before it exits. The workers of an open pool end only then, and are not waited for."""
    while waiting := [t for t in threading.enumerate() if t not in earlier and _ends_by_itself(t)]:
        for thread in waiting:
            thread.join()


def _ends_by_itself(thread: threading.Thread) -> bool:
    runs = getattr(thread, "_target", None) or type(thread)
    return not thread.daemon and not getattr(runs, "__module__", "").startswith("concurrent.futures")
