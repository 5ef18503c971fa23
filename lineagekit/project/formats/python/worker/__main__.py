"""Takes one request after another, until the command closes the pipe."""

import gc
import os
import sys
from contextlib import suppress
from pathlib import Path

_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000


def main(folder: Path) -> None:
    # What is loaded now lives for ever, and the collector need not walk it again and again.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    from lineagekit.project.formats.python.worker.run import Run
    from lineagekit.project.formats.python.worker.storage.databases import disconnect_drivers
    from lineagekit.project.formats.python.worker.workplace import Workplace
    from lineagekit.sandbox.channel import Parent

    gc.freeze()
    parent = Parent()
    with suppress(EOFError), Workplace(folder, parent, parent.receive()) as workplace:
        disconnect_drivers(workplace)
        while True:
            request = parent.receive()
            parent.tell(Run(workplace, request).outcome())
    # A thread that the code left running must not keep the process.
    os._exit(0)


main(Path(sys.argv[1]))
