"""How a dataset's steps take their sources in: the options of a scan, the values of an inline table."""

from collections.abc import Iterable

from lineagekit.model.build.fingerprints import fingerprint


def summed_intake(ways: Iterable[tuple[str, str]]) -> dict[str, str]:
    """One hash for each source, from pairs of a source and a hash. Order and repeats do not count."""
    hashes: dict[str, set[str]] = {}
    for source, way in ways:
        hashes.setdefault(source, set()).add(way)
    return {
        source: min(found) if len(found) == 1 else fingerprint(",".join(sorted(found)))
        for source, found in sorted(hashes.items())
    }


def merged_intake(parts: Iterable[dict[str, str] | None]) -> dict[str, str] | None:
    """The sum of several `source_fingerprints`; None where none of them is known."""
    known = [part for part in parts if part is not None]
    return summed_intake(way for part in known for way in part.items()) if known else None
