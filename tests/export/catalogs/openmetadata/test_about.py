"""Descriptions and owners: ours are kept current, and a person's are never touched."""

import html

import pytest

import lineagekit
from lineagekit.export.catalogs.openmetadata.client import OpenMetadataCatalog
from lineagekit.model.datasets import Exposure
from tests.export.catalogs.openmetadata.test_offline import replay
from tests.support.failures import PROJECT, edit
from tests.support.openmetadata.server import LIMITED_TOKEN
from tests.support.openmetadata.shop import MART, add_shop_tables, dataset_in, document_of


def saying(table=None, column=None, owner=None):
    document = document_of()
    mart = dataset_in(document, "mart.revenue")
    mart.description, mart.column("total").description, mart.owner = table, column, owner
    return document


def push(server, document, **options):
    """As a bot without `EditAll`. A second push must write nothing."""
    catalog = OpenMetadataCatalog(server.url, token=LIMITED_TOKEN)
    report = catalog.push(document, create_missing=True, **options)
    assert report.failures == ()
    server.received.clear()
    catalog.push(document, create_missing=True, **options)
    assert server.writes() == []
    return report


def descriptions(server):
    table = server.table(MART)
    return table.get("description"), table["columns"][1].get("description")


def owners(entity, server):
    return [server.store.entities[owner["id"]]["name"] for owner in entity.get("owners", [])]


def curate(server, path, value):
    server.curate("PATCH", "tables", "name", MART, body=[{"op": "add", "path": path, "value": value}])


@pytest.fixture(params=["a connector's", "ours"])
def tables(request, server):
    if request.param != "ours":
        add_shop_tables(server)


@pytest.fixture
def people(server):
    """References by name."""
    bodies = [
        ("team", {"name": "finance", "displayName": "Finance Team", "teamType": "Group"}),
        ("team", {"name": "emea", "teamType": "Division"}),
        ("user", {"name": "ann", "email": "a.n@example.com", "displayName": "Lee, Ann"}),
        ("user", {"name": "bo", "email": "bo@example.com", "displayName": "Twin"}),
        ("user", {"name": "cy", "email": "cy@example.com", "displayName": "Twin"}),
    ]
    made = [(type_, server.curate("POST", f"{type_}s", body=body)) for type_, body in bodies]
    return {found["name"]: {"id": found["id"], "type": type_} for type_, found in made}


@pytest.mark.parametrize("version", ["1.7.7", "1.8.12", "2.0.7"])
def test_descriptions_are_filled_in_changed_and_removed(server, tables):
    for said in [("Revenue", "Net"), ("Paid revenue", None), (None, "Gross"), (None, None)]:
        push(server, saying(*said))
        assert descriptions(server) == said


def test_a_persons_description_stays(server, tables):
    push(server, saying("Revenue", "Net"))
    curate(server, "/columns/1/description", "Curated")
    for said in [("Paid revenue", "Gross"), (None, None)]:
        push(server, saying(*said))
        assert descriptions(server) == (said[0], "Curated")


def test_the_same_words_by_a_person_are_not_ours(shop):
    curate(shop, "/description", "Revenue")
    push(shop, saying("Revenue"))
    push(shop, saying())
    assert descriptions(shop) == ("Revenue", None)


def test_a_description_written_since_the_plan_stays(shop, catalog):
    plan = catalog.plan(saying("Revenue", "Net"))
    curate(shop, "/description", "Curated")
    assert catalog.apply(plan).ok
    assert descriptions(shop) == ("Curated", "Net")


def test_a_column_that_moves_under_the_patch_gets_its_own_description_back(shop, catalog):
    def move_the_columns(request, serve):
        if request.method == "PATCH" and len(shop.writes()) == patched:
            email = {"dataType": "TEXT", "description": "Curated"}
            shop.add_table("wh", "db", "mart", "revenue", total="DOUBLE", email=email)
        return serve()

    curate(shop, "/columns/0/description", "Curated")
    catalog.push(saying())
    patched = len(shop.writes()) + 2
    shop.interfere = move_the_columns
    assert "columns changed" in catalog.push(saying(column="Net")).failures[0]
    assert [column.get("description") for column in shop.table(MART)["columns"]] == [None, "Curated"]


@pytest.mark.parametrize("version", ["1.12.0", "2.0.7"])
@pytest.mark.parametrize(
    "text",
    [
        'It\'s `a + b = c`, "net" of R&D @ 5% > 0',
        "array<int> where a<b <script>alert(1)</script> <#E::user::admin>",
        "&lt; is <, see ?a=1&copy=2\n\n- größe 大小 🙂",
    ],
)
def test_text_stays_text_and_is_known_again(server, tables, text):
    push(server, saying(text, text))
    assert [html.unescape(stored) for stored in descriptions(server)] == [text, text]
    assert "<s" not in str(descriptions(server)) and "<#" not in str(descriptions(server))
    push(server, saying())
    assert descriptions(server) == (None, None)


def test_descriptions_from_before_the_record_are_taken_over_unless_edited(server, catalog):
    document = saying("Revenue", "Net")
    dataset_in(document, "raw.orders").description = "Orders"
    replay(server, document)
    edit = {"op": "add", "path": "/description", "value": "Curated"}
    server.curate("PATCH", "tables", "name", "wh.db.raw.orders", body=[edit])
    document = saying("Paid revenue", "Net")
    dataset_in(document, "raw.orders").description = "All orders"
    push(server, document)
    assert descriptions(server) == ("Paid revenue", "Net")
    assert server.table("wh.db.raw.orders")["description"] == "Curated"
    push(server, saying())
    assert descriptions(server) == (None, None)


def test_what_could_not_be_read_removes_nothing(server, project, people):
    contract = PROJECT["people.yaml"].replace("tags: [pii]", "description: Mail")
    root = project(PROJECT | {"people.yaml": f"{contract}\ndescription: People\nowner: ann"})
    push(server, lineagekit.from_project(root).to_document())
    edit(root, {"people.yaml": "name: ["})
    push(server, lineagekit.from_project(root).to_document())
    table, copied = server.table("wh.db.raw.people"), server.table("wh.db.main.mails")
    assert (table["description"], owners(table, server)) == ("People", ["ann"])
    assert [found["columns"][0]["description"] for found in (table, copied)] == ["Mail", "Mail"]


@pytest.mark.parametrize(
    ("label", "expected", "note"),
    [
        ("Finance", ["finance"], None),
        ("finance team", ["finance"], None),
        ("@ann", ["ann"], None),
        ("Lee, Ann", ["ann"], None),
        ("A.N@example.com, bo", ["ann", "bo"], None),
        ("ann, nobody", ["ann"], "`nobody` is left out: the catalog has no such user"),
        ("finance, ann", ["finance"], "only the first is set"),
        ("emea", [], "team of the type Group"),
        ("Twin", [], "several teams or users"),
    ],
)
def test_an_owner_is_found_by_name_email_or_display_name(shop, people, label, expected, note):
    report = push(shop, saying(owner=label))
    assert owners(shop.table(MART), shop) == expected
    assert [note in text for text in report.notes] == [True] * bool(note)


@pytest.mark.parametrize("version", ["1.7.7", "2.0.7"])
def test_owners_are_changed_and_removed_until_a_person_sets_them(server, tables, people):
    for label, expected in [("ann", ["ann"]), ("finance", ["finance"]), (None, []), ("bo", ["bo"])]:
        push(server, saying(owner=label))
        assert owners(server.table(MART), server) == expected
    curate(server, "/owners/-", people["cy"])
    for label in ("ann", None):
        push(server, saying(owner=label))
        assert owners(server.table(MART), server) == ["bo", "cy"]


def test_an_inherited_owner_is_none_of_the_tables_own(shop, people):
    curate(shop, "/owners", [people["cy"] | {"inherited": True}])
    push(shop, saying(owner="ann"))
    assert owners(shop.table(MART), shop) == ["ann"]


@pytest.mark.parametrize("status", [403, 501])
@pytest.mark.parametrize(
    ("refused", "notes"),
    [("PATCH /api/v1/tables", ["`EditDescription`", "`EditOwners`"]), ("GET /api/v1/users", ["be listed"])],
)
def test_a_refusal_is_a_note_and_loses_nothing(shop, catalog, people, status, refused, notes):
    push(shop, saying("Revenue", owner="ann"))
    shop.interfere = lambda request, serve: (
        (status, {"message": "No"}) if f"{request.method} {request.path}".startswith(refused) else serve()
    )
    report = catalog.push(saying("Paid revenue", owner="bo"))
    assert report.ok and all(part in note for part, note in zip(notes, report.notes, strict=True))
    assert owners(shop.table(MART), shop) == ["ann"]
    shop.interfere = lambda request, serve: serve()
    push(shop, saying("Net revenue", owner="cy"))
    assert (descriptions(shop)[0], owners(shop.table(MART), shop)) == ("Net revenue", ["cy"])


def test_each_can_be_skipped(server, tables, people):
    push(server, saying("Revenue", "Net", "ann"), skip=["descriptions"])
    assert (descriptions(server), owners(server.table(MART), server)) == ((None, None), ["ann"])
    push(server, saying("Revenue", "Net"), skip=["owners"])
    assert (descriptions(server), owners(server.table(MART), server)) == (("Revenue", "Net"), ["ann"])


def test_a_dashboard_gets_its_exposures_description_and_owner(shop, people):
    document = document_of()
    for text, label in [("Weekly", "ann"), ("Daily", "finance"), (None, None)]:
        document.exposures = [Exposure("sales", owner=label, description=text, reads=("mart.revenue",))]
        push(shop, document)
        (dashboard,) = shop.all("dashboard").values()
        assert (dashboard.get("description"), owners(dashboard, shop)) == (text, [label] * bool(label))


def test_a_container_and_its_columns_are_described(server):
    document = document_of("COPY (SELECT id FROM raw.orders) TO 'out.csv'", dialect="duckdb")
    push(server, document)
    file = dataset_in(document, "out.csv")
    file.description, file.columns[0].description = "Export", "Key"
    push(server, document)
    (container,) = server.all("container").values()
    assert (container["description"], container["dataModel"]["columns"][0]["description"]) == (
        "Export",
        "Key",
    )


def test_a_push_of_some_files_removes_nothing(shop, people):
    push(shop, saying("Revenue", "Net", "ann"))
    part = document_of("CREATE TABLE mart.top AS SELECT total FROM mart.revenue", None)
    push(shop, part)
    assert (descriptions(shop), owners(shop.table(MART), shop)) == (("Revenue", "Net"), ["ann"])
    push(shop, part, prune=True)
    assert (descriptions(shop), owners(shop.table(MART), shop)) == ((None, None), [])
