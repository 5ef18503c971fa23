import subprocess
import sys

import lineagekit
from lineagekit.project import build, discovery
from lineagekit.project.formats.reader import FormatReader
from lineagekit.project.formats.table import FORMATS, Format
from lineagekit.project.order import Dependencies
from lineagekit.project.tasks import ReaderTask
from lineagekit.sql.reader import SqlScript, read_sql


def test_a_project_of_sql_alone_loads_no_other_reader(project):
    files = {"a.sql": "SELECT * FROM t", "b.sql": "SELECT * FROM a", "schema.yaml": "t: {x: INT}"}
    root = project(files | {"lineagekit.toml": 'schemas = ["schema.yaml"]'})
    code = "import lineagekit, sys; lineagekit.from_project(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).split())
    others = ["frames.reader", "quality", "sandbox", "project.formats.python", "project.formats.dbt"]
    assert "lineagekit.project.formats.sql.files" in loaded
    assert loaded & {f"lineagekit.{name}" for name in others} == set()


class Copies(FormatReader):
    """Each file holds the name of the table that it copies."""

    def tasks(self, track):
        for path in self.files:
            script = SqlScript(f"SELECT * FROM {path.read_text()}", None, path.name, path.stem)
            yield ReaderTask(
                lambda builder, script=script: read_sql(script, builder), path.name, Dependencies()
            )


def test_a_format_is_a_reader_and_an_entry(project, monkeypatch):
    copies = Format("copies", "reader:Copies", in_project=lambda found: found.matching("copies", ["*.copy"]))
    monkeypatch.setattr("lineagekit.project.formats.reader.Copies", Copies, raising=False)
    for module in (build, discovery):
        monkeypatch.setattr(module, "FORMATS", (*FORMATS, copies))
    files = {"lineagekit.toml": "", "a.sql": "SELECT * FROM b", "b.copy": "c", "c.sql": "SELECT x FROM t"}
    assert lineagekit.from_project(project(files)).upstream("a.x") == [("b", "x"), ("c", "x"), ("t", "x")]
