"""Names stay text, and the page runs under a strict policy and in a sandbox.

Every tab also fails its test if the page requests anything or logs an error: see `opened`.
"""

import pytest

from lineagekit.export.explorer import explorer_page, explorer_policy, notebook_html
from lineagekit.model.datasets import Column, ColumnName, Dataset, Exposure, Formula, Operand, Project, Tag
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.document import LineageDocument
from lineagekit.model.inputs import Input
from lineagekit.model.quality.contracts import ContractField, ContractTerms
from lineagekit.model.quality.results import CheckResult
from lineagekit.model.quality.rules import Rule

pytestmark = pytest.mark.browser

NAMES = [
    "</script><script>alert(1)</script><!--<script>",
    "\"'><img src=x onerror=alert(1)>",
    "a|b`c\nd\u2028{{ 7 * 7 }} ${e} &amp; #f=1&g %41 + \\",
    "__proto__",
    "名前 🙂 " + "long" * 60,
]


def everywhere(text):
    formula = Formula(text, text, (Operand(f"t.{text}", (), (ColumnName("other", text),)),), text, text, 1)
    column = Column(
        text,
        inputs=(Input("source", text, "transformation"),),
        expression=text,
        description=text,
        description_from=text,
        tags=(Tag(text, (text,)),),
        masked=(Tag(text, (text,)),),
        formulas=(formula,),
    )
    dataset = Dataset(
        text,
        uri=text,
        file=text,
        columns=[column],
        row_fingerprint="0",
        conditions=(formula,),
        description=text,
        owner=text,
        tags=(text,),
        contract=ContractTerms(text, version=text, fields=(ContractField(text),)),
        rules=(Rule(text, text, (text,), {text: text}),),
        results=(CheckResult(text, text, (text,), "fail", "FAIL", text, observed=float("nan")),),
    )
    return LineageDocument(
        format_version=1,
        project=Project(text),
        datasets=[Dataset("source", columns=[Column(text)]), dataset],
        exposures=[Exposure(text, text, text, "javascript:alert(1)", text, (text,))],
        diagnostics=[Diagnostic("error", text, text, text, 1, text)],
    )


@pytest.mark.parametrize("text", NAMES, ids=["script", "attribute", "punctuation", "prototype", "long"])
def test_names_stay_text(explore, text):
    tab = explore(explorer_page(everywhere(text), links=[(text, "/")], projects={text: text}))
    steps = [
        (".card.exposure .head", {"exposure": text}),
        (".card.table[data-tone] .head", {"dataset": text}),
        (".card[data-tone] .row", {"dataset": text, "column": text}),
    ]
    for target, selection in steps:
        tab.page.locator(target).click()
        assert (tab.selection, tab.panel.locator("h1").text_content()) == (selection, text)
        assert tab.page.locator("img, a[href^=javascript], body script").count() == 2, (
            "the data and our script"
        )
        assert tab.collisions() == []
    tab.page.reload()
    assert tab.panel.locator("pre").text_content() == text
    assert tab.page.locator("nav a").text_content() == text


def test_the_policy_allows_nothing_from_outside_and_no_other_script(explore, shop):
    assert explorer_policy().startswith("default-src 'none'; script-src 'sha256-")
    assert "unsafe" not in explorer_policy()
    tab = explore(shop)
    policy = tab.page.locator("meta[http-equiv=Content-Security-Policy]").get_attribute("content")
    assert (policy, len(tab.cards)) == (explorer_policy(), 6)


def test_in_a_notebook_it_traces_but_cannot_reach_the_page_around_it(explore):
    text = NAMES[1]
    tab = explore(f"<!doctype html><meta charset=utf-8>{notebook_html(everywhere(text))}")
    frame = tab.page.frame_locator("iframe")
    frame.locator(".card[data-tone] .row").click()
    frame.get_by_label("Switch between light and dark").click()
    assert frame.locator("#panel pre").text_content() == text
    assert tab.selection == {}
    assert tab.page.frames[1].evaluate("origin") == "null"
