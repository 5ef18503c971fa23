"""The page, with its data, script and style inlined."""

import html
import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path

from lineagekit.export.explorer.page_data import page_data
from lineagekit.export.explorer.served import Served
from lineagekit.export.templating import render
from lineagekit.model.collection_pause import CollectionPause
from lineagekit.model.datasets import Project
from lineagekit.model.document import LineageDocument


def explorer_page(
    document: LineageDocument,
    templates: Path | None = None,
    *,
    links: Sequence[tuple[str, str]] = (),
    projects: Mapping[str, str] | None = None,
    served: Served | None = None,
) -> str:
    """The explorer as one HTML file that fetches nothing.

    `links` holds a label and an address for each entry of the top bar. `projects` gives the project
    of each dataset, by name, where the document joins several.
    """
    script, style = _script_and_style(templates)
    with CollectionPause():
        packed = page_data(document, projects or {})
        if served:
            served.add_to(packed)
        data = json.dumps(packed, separators=(",", ":"), allow_nan=False)
    return render(
        "explorer.html.j2",
        templates,
        title="lineagekit" if document.project.name == Project().name else document.project.name,
        links=links,
        policy=_policy(script, style),
        script=script,
        style=style,
        # With no `<` in it, no name can close the element that holds the data.
        data=data.replace("<", "\\u003c"),
    )


def explorer_policy(templates: Path | None = None) -> str:
    """A Content-Security-Policy that allows the page's own script and style, and nothing else."""
    return _policy(*_script_and_style(templates))


def notebook_html(document: LineageDocument) -> str:
    """The explorer in a sandboxed frame, which cannot reach the notebook around it."""
    return (
        '<iframe title="Lineage" sandbox="allow-scripts" width="100%" height="620" style="border: 0" '
        f'srcdoc="{html.escape(explorer_page(document))}"></iframe>'
    )


def _script_and_style(templates: Path | None) -> tuple[str, str]:
    return render("explorer/script.js.j2", templates), render("explorer/style.css.j2", templates)


def _policy(script: str, style: str) -> str:
    return (
        f"default-src 'none'; script-src {policy_digest(script)}; style-src {policy_digest(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )


def policy_digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
