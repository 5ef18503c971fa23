"""`lineagekit push service`."""

from lineagekit.cli.options import Dialect, Paths
from lineagekit.cli.server_options import (
    TIMEOUT,
    CaFile,
    DryRun,
    Timeout,
    Url,
)
from lineagekit.cli.service_options import ProjectName


def push(
    url: Url,
    paths: Paths = None,
    dry_run: DryRun = False,
    project: ProjectName = None,
    dialect: Dialect = None,
    ca_file: CaFile = None,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Store the project's lineage in `lineagekit serve`, as its current version.

    \b
    Examples:
      lineagekit push service --url http://localhost:8000
      lineagekit push service docs/lineage/lineage.json --url https://lineage.example.com
    """
    from lineagekit.cli.printing import progress
    from lineagekit.cli.sending import finish_push, load_to_send
    from lineagekit.export.catalogs.service import project_name, push_document
    from lineagekit.model.wording import counted

    harm = None if project else "the service would drop the rest"
    document, _ = load_to_send(paths, dialect, None, harm_of_a_part=harm)
    name, size = project_name(document, project), counted(len(document.datasets), "dataset")
    if dry_run:
        finish_push(document, [f"Plan: store {size} as the current version of {name}."])
    else:
        with progress("Pushing"):
            version, created, warnings = push_document(document, name, url, ca_file=ca_file, timeout=timeout)
        said = f"Stored version {version} of {name}" if created else f"{name} has this as version {version}"
        finish_push(document, [f"{said}: {size}."], warnings)
