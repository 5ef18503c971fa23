"""Keeping the cycle collector off work that makes many objects and needs them all until it ends."""

import gc


class CollectionPause:
    """Each pass of the collector over a tree or graph that is still in use is wasted."""

    def __enter__(self) -> None:
        self._was_enabled = gc.isenabled()
        gc.disable()

    def __exit__(self, *_: object) -> None:
        if self._was_enabled:
            gc.enable()
