"""What users wrote against a release, or stored with it, keeps working. Only add to these fixtures."""

import inspect
import json
from enum import EnumType
from importlib import import_module
from pathlib import Path

import typer.main

import lineagekit
from lineagekit.cli.app import app
from tests.support.documents import dataset_of, extracted, inputs_of, names_of
from tests.support.servers.service import serving
from tests.support.tiers import need_module

FIXTURES = Path(__file__).parent / "fixtures"


def python_surface():
    for module in map(import_module, ("lineagekit", "lineagekit.quality", "lineagekit.casting")):
        for name in sorted(module.__all__):
            value = getattr(module, name)
            yield f"{module.__name__}.{name}{parameters(value)}"
            owners = [owner for owner in getattr(value, "__mro__", ()) if "lineagekit" in owner.__module__]
            members = {member for owner in owners for member in vars(owner) if not member.startswith("_")}
            for member in sorted(members - {"model_config"}):
                yield f"{module.__name__}.{name}.{member}{parameters(getattr(value, member, None))}"


def parameters(value):
    constructor = value if inspect.isroutine(value) else getattr(value, "__init__", None)
    if (
        not (inspect.isfunction(constructor) or inspect.ismethod(constructor))
        or not callable(value)
        or isinstance(value, EnumType)
    ):
        return ""
    signature = inspect.signature(value)
    bare = [
        given.replace(annotation=given.empty, default=given.empty if given.default is given.empty else ...)
        for given in signature.parameters.values()
    ]
    return str(inspect.Signature(bare)).replace("Ellipsis", "...")


def command_surface(command, path):
    flags = sorted(flag for parameter in command.params for flag in parameter.opts if flag.startswith("-"))
    yield " ".join([path, *flags])
    for name, inner in sorted(getattr(command, "commands", {}).items()):
        yield from command_surface(inner, f"{path} {name}")


def surface():
    return [*python_surface(), *command_surface(typer.main.get_command(app), "lineagekit")]


def routes(description):
    for path, methods in sorted(description["paths"].items()):
        for method, operation in sorted(methods.items()):
            names = sorted(each["name"] for each in operation.get("parameters", ()) if each["in"] == "query")
            yield " ".join([method.upper(), path, *names])


def test_the_public_surface_is_the_pinned_one():
    assert surface() == (FIXTURES / "surface.txt").read_text().splitlines()


def test_the_routes_are_the_pinned_ones(tmp_path):
    need_module("fastapi")
    with serving(tmp_path / "service.db") as service:
        described = list(routes(service.json("/openapi.json")))
    assert described == (FIXTURES / "routes.txt").read_text().splitlines()


def holds(current, saved):
    """Whether `current` has all that `saved` has. A later release may add keys."""
    if isinstance(saved, dict):
        return all(key in current and holds(current[key], value) for key, value in saved.items())
    if isinstance(saved, list):
        return len(current) == len(saved) and all(map(holds, current, saved))
    return current == saved


def test_a_version_1_document_opens_whole():
    path = FIXTURES / "v1/lineage.json"
    loaded = lineagekit.LineageDocument.load(path)
    assert holds(loaded.model_dump(mode="json"), json.loads(path.read_text()))


def test_version_1_settings_and_contracts_open_whole(cli):
    document = extracted(cli, FIXTURES / "v1/project", "--strict")
    assert (names_of(document), document["diagnostics"]) == (["big", "raw.orders", "scores", "totals"], [])
    assert inputs_of(document, "totals") | inputs_of(document, "scores") == {
        "total": ["big.amount"],
        "score": ["big.amount"],
    }
    saved = json.loads((FIXTURES / "v1/lineage.json").read_text())
    for name in names_of(saved):
        for key in ("catalog_name", "uri", "aliases", "owner", "tags", "description", "contract", "rules"):
            assert holds(dataset_of(document, name)[key], dataset_of(saved, name)[key]), (name, key)


def test_polars_steps_have_not_changed_since_a_version_1_document(cli):
    outcome = cli("diff", FIXTURES / "v1/polars.json", FIXTURES / "v1/polars", "--format", "json")
    assert json.loads(outcome.out)["verdict"] == "unchanged"
