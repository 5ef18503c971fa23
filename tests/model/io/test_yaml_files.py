import pytest
import yaml

from lineagekit import LineageError
from lineagekit.model.io.yaml_files import line_of, parse_yaml, read_yaml, yaml_text

BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
ALIAS_TOWER = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 200))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "[NO, yes, on, 007, 2024-01-31, 12:30, 1.2.3]",
            ["NO", "yes", "on", "007", "2024-01-31", "12:30", "1.2.3"],
        ),
        (
            "[1, -2, 1_000, 1.5, 1e3, true, FALSE, ~, '1', !!str 2]",
            [1, -2, 1000, 1.5, 1e3, True, False, None, "1", "2"],
        ),
        ("{1: a, null: b, on: c}", {"1": "a", "null": "b", "on": "c"}),
        ("a: &a {x: 1, y: 2}\nb: {x: 3, <<: *a}", {"a": {"x": 1, "y": 2}, "b": {"x": 3, "y": 2}}),
        ("\ufeff---\r\na: |\r\n  é\r\n  b\r\n---\r\n", {"a": "é\nb\n"}),
        ("# nothing\n", None),
    ],
)
def test_values(project, text, expected):
    assert read_yaml(project({"a.yaml": text}) / "a.yaml") == expected


def test_json_may_hold_tabs_and_surrogate_pairs(project):
    assert read_yaml(project({"a.json": '{\n\t"a": "\\ud83d\\ude00"}'}) / "a.json") == {"a": "😀"}


def test_keys_know_their_lines():
    value = parse_yaml("# title\na: 1\nb:\n  c: 1.10\n", "a.yaml")
    assert (line_of(value), line_of(value, "b"), line_of(value["b"], "c")) == (2, 3, 4)
    assert value["b"].spellings == {"c": "1.10"}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.yaml", "a: 1\nb: 2\na: 3\n", r"shown:3: `a` is given twice \(first on line 1\)"),
        ("a.yaml", "a:\n\tb: 1\n", "shown:2: .* not tabs"),
        ("a.yaml", "a: 'open\n", "not valid YAML"),
        ("a.yaml", "a: !!python/object:os.getcwd []", "shown:1: the tag"),
        ("a.yaml", "a: {{ env }}", "a key must be text"),
        ("a.yaml", "a: &a [*a]", "no finished"),
        ("a.yaml", "a: {<<: 1}", "merges mappings only"),
        ("a.yaml", "a: 1\n---\nb: 2\n", "several documents"),
        ("a.yaml", "a: \x01", "control character"),
        pytest.param("a.yaml", BOMB, "aliases repeat over", id="bomb"),
        pytest.param("a.yaml", ALIAS_TOWER, "nested over 100", id="tower"),
        pytest.param("a.yaml", "[" * 100_000, "nested over 100", id="deep"),
        pytest.param("a.json", "[" * 100_000, "nested over 100", id="deep json"),
        pytest.param("a.json", "[" * 200 + "]" * 200, "nested over 100", id="closed deep json"),
        ("a.json", '{"a": 1, "a": 2}', "`a` is given twice"),
        ("a.json", '{\n"a": 1,\n}', "shown:[23]: not valid JSON"),
    ],
)
def test_refusals(project, name, text, message):
    with pytest.raises(LineageError, match=message):
        read_yaml(project({name: text}) / name, "shown")


def test_written_yaml_reads_back_under_both_versions_of_the_standard():
    value = {"texts": ["1e3", "NO", "007", "2024-01-31", "1.10", "", "a\nb", "é"], "on": [1e30, 0.5, 2, None]}
    assert parse_yaml(yaml_text(value), "a") == yaml.safe_load(yaml_text(value)) == value
