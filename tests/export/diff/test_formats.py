"""The terminal and Markdown forms of a diff."""

import html
import re

import pytest
from markdown_it import MarkdownIt

from lineagekit.analysis.diff import Elsewhere, diff_documents
from lineagekit.analysis.diff.changes import with_elsewhere
from lineagekit.export.diff.markdown import diff_markdown
from lineagekit.export.diff.terminal import diff_text
from lineagekit.model.datasets import Exposure
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.quality.rules import Rule
from tests.support.generated.chains import chain

HOSTILE = [
    "<script>alert(1)</script>",
    'say "hi" --> x["y"]',
    "a|b",
    "`tick` ``` fence",
    "line\n# heading\r\n```\n</details>",
    "[link](https://example.com) ![x](y) **bold** @team",
    "\x1b[2J\n::error::forged",
]
OUR_TAGS = {"h2", "h3", "p", "ul", "li", "strong", "code", "pre"}


def one_change():
    new = chain("abc", "xy")
    new.datasets[1].columns[0] = chain("abc", "xy", "0").datasets[1].columns[0]
    diff = diff_documents(chain("abc", "xy"), new)
    return with_elsewhere(diff, lambda change: [Elsewhere("billing", "invoices", "due", "payments")])


def everywhere(name, datasets=3):
    """A diff with `name` wherever a user's text can be."""
    names = [f"{name}{number}" for number in range(datasets)]
    old, new = chain(names, [name]), chain(names, [name], "0")
    new.datasets[-1].rules = (Rule(name, "not_null", (name,), file=name),)
    new.exposures = [Exposure(name, owner=name, reads=tuple(names))]
    new.diagnostics = [Diagnostic("error", "bad", f"{name} `{name}`", file, 1) for file in names]
    old.diagnostics = [Diagnostic("error", "old", f"{name} `{name}`", file, 1) for file in names]
    return with_elsewhere(diff_documents(old, new), lambda change: [Elsewhere(name, name, name, name)])


def diagram_of(markdown):
    [diagram] = [token.content for token in MarkdownIt().parse(markdown) if token.info == "mermaid"]
    return diagram


def test_terminal():
    assert diff_text(one_change()) == (
        "Changes values. 1 change (1 changes values), reaching 1 column, 1 other project.\n"
        "\n"
        "changes values: logic changed: b.x  (b.sql:1)\n"
        "    - x + 1\n"
        "    + x + 10\n"
        "    columns: c.x\n"
        "    owners: b, c\n"
        "    other projects: invoices.due (in billing, owned by payments)\n"
    )


def test_markdown():
    assert diff_markdown(one_change()) == """\
## 🟡 Lineage: changes values

1 change (1 changes values), reaching 1 column, 1 other project.

Owners: `b`, `c`, `payments`

```mermaid
flowchart LR
  subgraph g0["b"]
    n0["x"]
  end
  subgraph g1["c"]
    n1["x"]
  end
  subgraph g2["billing#58; invoices"]
    n2["due"]
  end
  n0 --> n1
  n0 -.-> n2
  style n0 fill:#f2cc60,stroke:#bf8700,color:#000
```

### 🟡 Changes values

- **Logic changed:** `b.x` (b.sql:1)
  ```diff
  - x + 1
  + x + 10
  ```
  - Columns: `c.x`
  - Owners: `b`, `c`
  - Other projects: `invoices.due` (in billing, owned by payments)

<!-- lineagekit diff -->
"""  # fmt: skip


def test_no_change_is_said_in_a_line():
    diff = diff_documents(chain("ab", "x"), chain("ab", "x"))
    assert diff_text(diff) == "No change. Both sides have the same lineage and logic.\n"
    assert diff_markdown(diff).startswith("## ⚪ Lineage: no change\n")


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_name_stays_text(name):
    diff = everywhere(name)
    markdown = diff_markdown(diff)
    page = MarkdownIt().enable(["table", "strikethrough"]).render(markdown)
    plain = MarkdownIt().render(diff_markdown(everywhere("plain")))
    assert set(re.findall(r"<(\w+)", page)) == OUR_TAGS
    blocks = r"</?(?:h\d|li|ul|pre|strong)\b"
    assert re.findall(blocks, page) == re.findall(blocks, plain)
    shown = html.unescape(re.sub(r"<pre>.*?</pre>|<[^>]*>", "", page, flags=re.DOTALL)).replace("\u200b", "")
    assert f"Exposures: {' '.join(name.split())}\n" in shown

    without_labels = re.sub(r'"[\w #;./,+=?!-]*"', '""', diagram_of(markdown))
    assert without_labels == re.sub(r'"[^"]*"', '""', diagram_of(diff_markdown(everywhere("plain"))))
    assert len(diff_text(diff).split("\n\n")) == len(diff_text(everywhere("plain")).split("\n\n"))
    assert not re.search(r"\x1b|^\s*::", diff_text(diff), re.MULTILINE)


@pytest.mark.parametrize("name", ["plain", "😀@<" * 400], ids=["plain", "long"])
def test_a_large_diff_stays_within_the_limits_and_says_what_it_left_out(name):
    diff = everywhere(name, datasets=450 if name == "plain" else 40)
    markdown = diff_markdown(diff)
    diagram = diagram_of(markdown)
    assert len(markdown.encode()) <= 65_536
    assert len(diagram) <= 50_000
    assert 0 < diagram.count("->") <= 500
    assert markdown.startswith("## 🟣 Lineage: cannot tell\n")
    left_out = int(re.search(r"\*\*Left out\*\* to fit in a comment: (\d+) changes", markdown)[1])
    assert 0 < len(re.findall(r"^- \*\*", markdown, re.MULTILINE)) == len(diff.changes) - left_out
    assert re.search(r"It leaves out \d+ datasets and \d+ edges\.", markdown)
    assert re.search(r"- Left out: \d+ errors\.", markdown)


def test_the_diagram_falls_back_from_columns_to_datasets():
    columns = [f"c{number}" for number in range(70)]
    markdown = diff_markdown(diff_documents(chain("abc", columns), chain("abc", columns, "0")))
    assert diagram_of(markdown).startswith('flowchart LR\n  n0["b"]\n  n1["c"]\n  n0 --> n1\n')
    assert "The diagram shows datasets, as there are too many columns to draw.\n" in markdown


def test_a_long_list_breaks_between_names():
    names = [f"a_rather_long_name_{letter}" for letter in "abcdefghijkl"]
    text = diff_text(diff_documents(chain(names, "x"), chain(names, "x", "0")))
    assert max(map(len, text.splitlines())) <= 100
    assert set(re.findall(r"a_rather\S+", text.replace(",", ""))) >= set(names[1:])
