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


PASTED = {
    "lineagekit.toml": 'dialect = "duckdb"\ncontracts = "*.yaml"\n[datasets.v]\nuri = "v.csv"\n',
    "v.yaml": "name: v\nschema:\n  - name: id\n    required: yes\n    allowed: [1, 2]\n",
    "v.csv": "id\n1\n2\n",
    "w.sql": "SELECT id FROM v",
}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *((name, f"```text\n{PASTED[name]}```\n") for name in ("lineagekit.toml", "v.yaml", "v.csv")),
        *((name, PASTED[name].replace(" ", "\xa0")) for name in ("lineagekit.toml", "v.yaml")),
        ("v.yaml", PASTED["v.yaml"].replace("yes", "ｙｅｓ")),
        ("lineagekit.toml", PASTED["lineagekit.toml"].replace("duckdb", "ｄｕｃｋｄｂ")),
    ],
)
def test_a_pasted_file_is_read_as_the_clean_one(cli, project, name, text):
    clean, pasted = (cli("check", project(PASTED | changed)) for changed in ({}, {name: text}))
    assert (pasted.code, pasted.out) == (0, clean.out)
    assert "3 passed" in pasted.out


def test_a_no_break_space_in_a_value_stays(project):
    contract = "name:\xa0v\ndescription: |\n  \xa0a:\xa0b\nowner: c,\xa0d\nschema: {id: integer}"
    settings = 'name =\xa0"e\xa0f"\ncontracts = "*.yaml"'
    graph = lineagekit.from_project(project({"lineagekit.toml": settings, "v.yaml": contract}))
    found = graph.datasets["v"]
    assert (found.description, found.owner, graph.project.name) == ("a:\xa0b", "c,\xa0d", "e\xa0f")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("v.yaml", "```yaml\nname: v\n```\nHope this helps.", "code fence"),
        ("lineagekit.toml", '```toml\nname = "v"\n', "code fence"),
        ("v.csv", "```csv\nid,name\n1,a\n```\nHope this helps.", "code fence"),
        ("v.yaml", "name: v\nschema:\n\t- name: id\n", "not tabs"),
        ("v.yaml", "\x1b[32mname\x1b[0m: v\n", "colour codes"),
        ("w.sql", "```sql\nSELECT id FROM v\n```\n", "code fence"),
        ("w.sql", "```sql\nSELECT id FROM v;\n```\n", "code fence"),
        ("w.sql", "\x1b[32mSELECT id\x1b[0m FROM v", "colour codes"),
    ],
)
def test_what_cannot_be_read_is_named(cli, project, name, text, cause):
    outcome = cli("check", project(PASTED | {name: text}))
    assert outcome.code and cause in outcome.out + outcome.err
