"""What the files of the docs folder are called."""

import re
from collections import Counter
from collections.abc import Iterable
from zlib import crc32

from lineagekit.model.datasets import Dataset

DOCUMENT, OVERVIEW, EXPLORER, REQUESTS = "lineage.json", "README.md", "explorer.html", "openmetadata.json"
PAGES_FOLDER = "datasets"

_LONGEST_STEM = 100
# Windows keeps the names of devices. MkDocs and Docusaurus take some names for the folder's own page, and
# Docusaurus drops a number at the start.
_RESERVED = re.compile(
    rf"(con|prn|aux|nul|com\d|lpt\d)(\.|$)|(index|readme|{PAGES_FOLDER})$|\d+[-_.]", re.IGNORECASE
)


def page_names(datasets: Iterable[Dataset]) -> dict[str, str]:
    """The path in the folder of each dataset's page. No two are alike, also where file names ignore case."""
    stems = {dataset.name: _stem(dataset.name) for dataset in datasets}
    claims = Counter(stem.lower() for stem in stems.values())
    return {
        name: f"{PAGES_FOLDER}/{stem}{f'-{crc32(name.encode()):08x}' if claims[stem.lower()] > 1 else ''}.md"
        for name, stem in stems.items()
    }


def _stem(name: str) -> str:
    stem = re.sub(r"[^A-Za-z0-9._-]+", "_", name)[-_LONGEST_STEM:].strip("._-") or "dataset"
    return f"dataset-{stem}" if _RESERVED.match(stem) else stem
