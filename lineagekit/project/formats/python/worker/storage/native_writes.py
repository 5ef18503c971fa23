"""What a native library such as Arrow has written, which no hook hears of."""

import re
from pathlib import Path

from lineagekit.model.names import is_data_file
from lineagekit.project.formats.python.worker.workplace import Workplace


def written_natively(workplace: Workplace) -> list[Path]:
    """The data that has appeared in the copy behind Python's back."""
    files = [
        scratch_file
        for scratch_file in workplace.scratch.unexplained_files()
        if is_data_file(scratch_file.name)
    ]
    code = workplace.code() if files else ""
    return sorted({_dataset_of(scratch_file, code) for scratch_file in files})


def _dataset_of(file: Path, code: str) -> Path:
    """A partitioned folder is one dataset. The folders in it are named after values, which no code spells."""
    is_a_part = file.name.startswith("part-") or "=" in file.parent.name
    spelt = (
        folder
        for folder in file.parents
        if "=" not in folder.name and re.search(rf"\b{re.escape(folder.name)}\b", code)
    )
    return next(spelt, file.parent) if is_a_part else file
