"""Our contract in the catalog follows its file, and keeps what people add to it."""

import re

import pytest

import lineagekit
from tests.support.openmetadata.guarded import RUN, guarded_document
from tests.support.openmetadata.quality import TABLE, files, set_fields
from tests.support.openmetadata.server import LIMITED_TOKEN
from tests.support.openmetadata.shop import MART

NEVER_NULL = {"required": True, "nullable": False}


def ours(server):
    return server.all("dataContract")[f"{TABLE}.dataContract_lineagekit"]


def test_it_follows_its_file_and_keeps_its_status(server, push_contract):
    push_contract(version="1.0.0")
    set_fields(server, "dataContracts", ours(server), entityStatus="Approved")
    push_contract(version="2.0.0")
    assert "Version: 2.0.0" in ours(server)["description"] and ours(server)["entityStatus"] == "Approved"
    assert "qualityExpectations" not in ours(server)


@pytest.mark.parametrize(
    ("change", "key", "value"),
    [(NEVER_NULL, "constraint", "NOT_NULL"), ({"description": "A count"}, "description", "A count")],
)
def test_a_change_that_keeps_the_names_and_types_arrives(server, push_contract, change, key, value):
    for n, expected in (({}, None), (change, value), ({}, None)):
        push_contract(n=n)
        assert ours(server)["schema"][0].get(key) == expected


def test_a_persons_description_stays_and_the_schema_still_arrives(server, push_contract):
    push_contract(description="Ours")
    theirs = f"Ask Ana. {ours(server)['description']}"
    set_fields(server, "dataContracts", ours(server), description=theirs)
    (note,) = push_contract(description="Ours, anew").notes
    assert "Someone has edited the description" in note and ours(server)["description"] == theirs
    push_contract(description="Ours, anew", n=NEVER_NULL)
    assert ours(server)["description"] == f"{theirs}\n- Revision of the schema: 2"
    assert ours(server)["schema"][0]["constraint"] == "NOT_NULL"


def test_a_description_that_the_server_cleans_is_still_ours(server, push_contract):
    def clean(request, serve):
        status, reply = serve()
        for contract in [reply or {}, *server.all("dataContract").values()]:
            if "description" in contract:
                contract["description"] = re.sub("<id>", "", contract["description"])
        return status, reply

    server.interfere = clean
    for text in ("One row an <id>.", "Two rows an <id>."):
        assert push_contract(description=text).notes == ()
    assert ours(server)["description"].startswith("Two rows an .")


def test_a_refused_change_names_the_permission(server, push_contract, project):
    push_contract()
    document = lineagekit.from_project(project(files(n=NEVER_NULL))).to_document()
    (failure,) = lineagekit.OpenMetadataCatalog(server.url, token=LIMITED_TOKEN).push(document).failures
    assert failure.endswith("Allow the bot `EditAll` on data contracts.")


def test_anothers_contract_is_left_alone(shop, catalog):
    table = {"id": shop.table(MART)["id"], "type": "table"}
    shop.curate("PUT", "dataContracts", body={"name": "theirs", "entity": table})
    report = catalog.push(guarded_document(), results=RUN)
    assert report.ok and "has the contract `theirs`" in report.notes[0]
    assert not [path for _, path in shop.writes() if "dataContracts" in path]


def test_an_inherited_contract_does_not_block_ours(server, push_contract):
    product = {
        "id": server.curate("POST", "dataProducts", body={"name": "sales"})["id"],
        "type": "dataProduct",
    }
    server.curate(
        "POST", "dataContracts", body={"name": "terms", "entity": product, "entityStatus": "Approved"}
    )
    table = server.add_table("wh", "db", "raw", "t", n="INT", m="INT")
    set_fields(server, "tables", table, dataProducts=[product])
    assert server.store.contract_shown_for(table["id"])["inherited"]
    assert push_contract().notes == ()
    assert server.store.contract_shown_for(table["id"]) == ours(server)


@pytest.mark.parametrize("version", ["1.8.12"])
def test_in_1_8_its_schema_holds_fields(server, push_contract):
    types = {
        "n": "integer",
        "s": "string(9)",
        "d": "decimal(9, 2)",
        "l": "list<string>",
        "r": "struct<a: int32>",
    }
    push_contract(schema=[{"name": name, "type": type_} | NEVER_NULL for name, type_ in types.items()])
    assert [field["dataType"] for field in ours(server)["schema"]] == [
        "LONG",
        "STRING",
        "UNKNOWN",
        "ARRAY",
        "RECORD",
    ]


def test_one_that_the_project_dropped_is_named_and_not_pruned(server, push_contract):
    push_contract()
    (note,) = push_contract(namespace="elsewhere", prune=True).notes
    assert f"no longer has the contract {TABLE}.dataContract_lineagekit" in note
    assert not ours(server)["deleted"]
