"""Files as SQL Server's tools, Notepad and Excel save them."""

import random

import pytest

import lineagekit

FILES = {
    "lineagekit.toml": '# Übersicht\ndialect = "tsql"\n'
    'contracts = "*.yaml"\nschemas = "*.csv"\ntemplates = "own"\n',
    "view.sql": "-- “Größe” – in €\r\nCREATE VIEW dbo.v AS SELECT größe AS café FROM dbo.t\r\nGO\r\n",
    "v.yaml": "name: dbo.v\ndescription: Maße in €\nschema: {café: integer}\n",
    "columns.csv": "table_schema,table_name,column_name,data_type\r\ndbo,t,größe,int\r\n",
    "own/markdown/overview.md.j2": "Übersicht: {{ document.datasets | length }}\n",
}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_each_gives_the_docs_that_utf8_gives(cli, project, tmp_path, encoding):
    def docs(encoding):
        root = project({name: text.encode(encoding) for name, text in FILES.items()})
        out = tmp_path / encoding
        assert cli("build", root, "--out", out, "--strict").code == 0
        return {file.relative_to(out): file.read_bytes() for file in out.rglob("*") if file.is_file()}

    assert docs(encoding) == docs("utf-8")
    assert "Übersicht: 2" in (tmp_path / encoding / "README.md").read_text("utf-8")
    graph = lineagekit.from_project(tmp_path / "project")
    assert graph.upstream("dbo.v.café") == [("dbo.t", "größe")]


def test_init_finds_a_schema_export_in_utf16(cli, project):
    root = project({"a.sql": "SELECT * FROM dbo.t", "columns.csv": FILES["columns.csv"].encode("utf-16")})
    cli("init", root)
    assert lineagekit.from_project(root).upstream("a.größe") == [("dbo.t", "größe")]


def test_utf8_is_never_taken_for_another_encoding(project):
    chance = random.Random(1)
    odd = "日本語😀Привет∑≠→ﬁ٣①éÃ©€½§µ"
    names = ["".join(chance.choices(odd, k=chance.randint(1, 4))) + str(number) for number in range(200)]
    root = project({f"{number}.sql": f'SELECT "{name}" FROM t' for number, name in enumerate(names)})
    assert {column.name for column in lineagekit.from_project(root).datasets["t"].columns} == set(names)


@pytest.mark.parametrize("content", ["SELECT 'あ、'".encode("shift-jis"), b"\x1f\x8b\x08\x00\x00"])
def test_any_other_file_is_refused_with_the_cure(project, content):
    (found,) = lineagekit.from_project(project({"a.sql": content})).diagnostics
    assert (found.code, found.file) == ("unreadable-file", "a.sql")
    assert "Save it as UTF-8" in found.message


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("v.yaml", "```yaml\nname: v\n```", "code fence"),
        ("v.yaml", "name:\xa0v\nowner: me\n", "no-break space"),
        ("lineagekit.toml", '```toml\nname = "v"\n```', "code fence"),
        ("lineagekit.toml", 'name =\xa0"v"', "no-break space"),
        ("v.csv", "```csv\nid,name\n1,a\n```", "code fence"),
    ],
)
def test_what_pasting_leaves_is_named(cli, project, name, text, cause):
    settings = 'contracts = "*.yaml"\n[datasets.v]\nuri = "v.csv"'
    files = {"lineagekit.toml": settings, "v.yaml": "name: v\nschema: {id: integer}", "v.csv": "id\n1\n"}
    outcome = cli("check", project(files | {name: text}))
    assert outcome.code and cause in outcome.out + outcome.err
