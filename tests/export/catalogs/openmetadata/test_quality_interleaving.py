"""Pushes of changing rules and tags, between a person's edits."""

import random

import pytest

from tests.support.openmetadata.quality import TABLE, label, live_cases, set_column_tags, set_fields, tags_on

TAGS = ["Finance.Audited", "Finance.Gross", "Ops.Hot"]


def random_checks(rng):
    checks = [
        {"name": "rows", "kind": "row_count", "min": rng.randrange(2)},
        {"name": "filled", "kind": "not_null", "columns": [rng.choice("nm")]},
        {"name": "low", "kind": "range", "column": rng.choice("nm"), "min": rng.randrange(3)},
        {"name": "key", "kind": "unique", "columns": rng.choice([["n"], ["m"], ["n", "m"]])},
    ]
    return [check | {"severity": rng.choice(["fail", "fail", "warn"])} for check in rng.sample(checks, 3)]


@pytest.mark.parametrize("server", ["alone"], indirect=True)
@pytest.mark.parametrize("version", ["1.7.7", "1.8.12", "2.0.7"])
@pytest.mark.parametrize("seed", range(2))
def test_theirs_survive_and_ours_follow_the_project(server, push_contract, version, seed):
    rng = random.Random(f"{version} {seed}")
    confirmed, removed, described = set(), set(), set()
    for _ in range(8):
        checks, tags, prune = random_checks(rng), rng.sample(TAGS, 2), rng.random() < 0.6
        push_contract(*checks, n={"tags": tags}, prune=prune)
        cases, there, wanted = live_cases(server), tags_on(server)[1], set(tags) - removed | confirmed
        names = sorted(case["displayName"] for case in cases.values())
        rules = sorted(check["name"] for check in checks)
        assert (names, there) == (rules, wanted) if prune else set(rules) <= set(names) and wanted <= there
        assert not there & removed
        assert {cases[name]["description"] for name in described & cases.keys()} <= {"Mine"}

        described.add(name := rng.choice(sorted(cases)))
        set_fields(server, "dataQuality/testCases", cases[name], description="Mine")
        if (tag := rng.choice(tags)) in there - confirmed and rng.random() < 0.3:
            labels = [found for found in server.table(TABLE)["columns"][0]["tags"] if found["tagFQN"] != tag]
            rng.choice([confirmed, removed]).add(tag)
            set_column_tags(server, *labels, *[label(server, tag)] * (tag in confirmed))
