"""The stand-in's entities, and what a write does to them."""

import html
import importlib
import re
from collections import Counter
from uuid import NAMESPACE_OID, uuid5

from lineagekit.model.wording import words

# collection: (entity type, field that holds the parent's FQN, type of the parent)
KINDS = {
    "services/databaseServices": ("databaseService", None, None),
    "services/storageServices": ("storageService", None, None),
    "services/pipelineServices": ("pipelineService", None, None),
    "databases": ("database", "service", "databaseService"),
    "databaseSchemas": ("databaseSchema", "database", "database"),
    "tables": ("table", "databaseSchema", "databaseSchema"),
    "containers": ("container", "service", "storageService"),
    "pipelines": ("pipeline", "service", "pipelineService"),
    "services/dashboardServices": ("dashboardService", None, None),
    "dashboards": ("dashboard", "service", "dashboardService"),
    "dataProducts": ("dataProduct", None, None),
    "teams": ("team", None, None),
    "users": ("user", None, None),
    "classifications": ("classification", None, None),
    "tags": ("tag", "classification", "classification"),
    "dataQuality/testDefinitions": ("testDefinition", None, None),
    "dataQuality/testSuites": ("testSuite", None, None),
    "dataQuality/testCases": ("testCase", None, None),
    "dataContracts": ("dataContract", None, None),
}
# name: parameters, of which `!` marks a required one
BUILT_IN_TESTS = {
    "tableRowCountToBeBetween": "minValue maxValue",
    "columnValuesToBeBetween": "minValue maxValue",
    "columnValuesToBeNotNull": "",
    "columnValuesToBeUnique": "",
    "columnValuesToBeInSet": "allowedValues! matchEnum",
    "columnValuesToMatchRegex": "regex!",
}
BUILT_IN_TAGS = {"PII": "None NonSensitive Sensitive", "Tier": "Tier1 Tier2 Tier3 Tier4 Tier5"}
TOPIC_TYPES = words(
    "RECORD NULL BOOLEAN INT LONG BYTES FLOAT DOUBLE TIMESTAMP TIMESTAMPZ TIME DATE STRING ARRAY MAP "
    "ENUM UNION FIXED ERROR UNKNOWN"
)
_NOT_IN_A_BODY = {"schema", "updatedBy", "id", "_type", "fullyQualifiedName", "deleted"}
_SDK_PACKAGES = {
    "Service$": "services",
    "^test": "tests",
    "^(classification|tag)$": "classification",
    "^(team|user)$": "teams",
}
_DESCRIBED = ("table", "container", "dashboard")


class RefusalError(Exception):
    """Carries a status and a message."""


def need(condition, message, status=400):
    if not condition:
        raise RefusalError(status, message)


def part(name):
    need(
        not re.search(r'::|[>"\x00-\x1f]', name), f"name must not hold ::, >, a quote or a control: {name!r}"
    )
    return f'"{name}"' if "." in name else name


def ref(entity):
    return {"type": entity["_type"], **{key: entity[key] for key in ("id", "name", "fullyQualifiedName")}}


def columns(holder, nested=False):
    top = holder.get("columns") or holder.get("children") or holder.get("dataModel", {}).get("columns", [])
    return top + [child for column in top for child in columns(column, True)] if nested else top


def keep_mappings(details, keep_from, keep_to):
    kept = [
        {**mapping, "fromColumns": list(filter(keep_from, mapping.get("fromColumns", [])))}
        for mapping in details.get("columnsLineage", [])
        if keep_to(mapping["toColumn"])
    ]
    details["columnsLineage"] = [mapping for mapping in kept if mapping["fromColumns"]]


class Store:
    def __init__(self, version, judged):
        self.version, self.judged = version, judged
        self.release = tuple(map(int, version.split(".")[:2]))
        self.entities, self.edges, self.results, self.user = {}, {}, {}, "bot"
        self.largest_page = 1_000_000
        self._ids, self._made = {}, Counter()
        for name, parameters in BUILT_IN_TESTS.items():
            definition = {
                "name": name,
                "description": name,
                "entityType": "TABLE" if name.startswith("table") else "COLUMN",
                "testPlatforms": ["OpenMetadata"],
                "parameterDefinition": [
                    {"name": word.rstrip("!"), "required": word.endswith("!")} for word in parameters.split()
                ],
            }
            self._put("testDefinition", name, definition)
        for name, tags in BUILT_IN_TAGS.items():
            system = {"description": "Built in", "provider": "system"}
            parent = self._put("classification", name, {"name": name, "mutuallyExclusive": True, **system})
            for tag in tags.split():
                self._put("tag", f"{name}.{tag}", {"name": tag, "classification": ref(parent), **system})

    def validate(self, body, module, name):
        """Judge with the SDK's model but keep the raw body: the model rewrites names as it reads them."""
        if self.judged:
            model = getattr(importlib.import_module(f"metadata.generated.schema.{module}"), name)
            model.model_validate(body, extra="forbid")

    def by_id(self, kind, entity_id, deleted=False, required=True):
        entity = self.entities.get(entity_id)
        found = entity if entity and entity["_type"] == kind and entity["deleted"] <= deleted else None
        need(found or not required, f"{kind} instance not found", 404)
        return found

    def named(self, kind, fqn, deleted=False, required=True):
        return self.by_id(kind, self._ids.get((kind, fqn)), deleted, required)

    def contract_of(self, entity_id):
        return next((e for e in self.entities.values() if e.get("entity", {}).get("id") == entity_id), None)

    def contract_shown_for(self, entity_id):
        """Its own, else the approved one of its only data product."""
        entity = self.entities[entity_id]
        products = entity.get("dataProducts", []) if self.release >= (1, 12) else []
        theirs = self.contract_of(products[0]["id"]) if len(products) == 1 else None
        if self.contract_of(entity_id) or not theirs or theirs.get("entityStatus") != "Approved":
            return self.contract_of(entity_id)
        return theirs | {"inherited": True, "entity": ref(entity), "entityStatus": "Draft"}

    def write(self, method, kind, parent_field, parent_type, body):
        """PUT creates or replaces; POST only creates."""
        suite = body.pop("testSuite", None) if kind == "testCase" and self.release < (1, 8) else None
        need(self.release >= (1, 10) or "entityStatus" not in body, "Unrecognized field entityStatus")
        package = next((name for pattern, name in _SDK_PACKAGES.items() if re.search(pattern, kind)), "data")
        title = kind[0].upper() + kind[1:]
        if kind != "dataProduct":  # Only its name is modelled.
            self.validate(body, f"api.{package}.create{title}", f"Create{title}Request")
        need(0 < len(body["name"]) <= 256, "name size must be between 1 and 256")
        fqn = part(body["name"])
        if parent_field:
            fqn = f"{self._adopt(kind, parent_field, parent_type, body)}.{fqn}"
        elif kind == "testSuite":
            table = self.named("table", body["basicEntityReference"])
            body.update(basic=True, basicEntityReference=ref(table))
            fqn = f"{table['fullyQualifiedName']}.testSuite"
        elif kind == "testCase":
            fqn = f"{self._check_test_case(body, suite)}.{fqn}"
        elif kind == "dataContract":
            fqn = self._check_contract(method, body)
        old = self.named(kind, fqn, deleted=True, required=False)
        need(method == "PUT" or not old, "Entity already exists", 409)
        return (200 if old else 201), self.save(kind, fqn, old, body, put=True)

    def save(self, kind, fqn, old, new, put):
        _check_columns(columns(new), fqn)
        for holder in [new, *columns(new, True)]:
            self._check_tags(holder.get("tags", []))
        if kind in _DESCRIBED:
            self._check_owners(new.get("owners", []))
            for holder in [new, *columns(new, True)] if self.release >= (1, 13) else ():
                _sanitise(holder)
            if old and not put and _in_any_order(old) == _in_any_order(new):
                return new  # No change is recorded, so it is not stored.
            new["version"] = round(old["version"] + 0.1, 1) if old else 0.1
        if kind == "dataContract" and old and _looks_unchanged(old, new):
            return new  # It is answered, and not stored.
        if old and put:
            protected = ["description"] * (self.user != "human") + ["owners"] * (not new.get("owners"))
            _carry_over(old, new, protected)
        self._update_columns(old or {}, new, put)
        return self._put(kind, fqn, {**new, **({"id": old["id"]} if old else {}), "updatedBy": self.user})

    def _put(self, kind, fqn, entity):
        # Two catalogs that were filled alike hold the same ids.
        self._made[kind, fqn] += "id" not in entity
        fresh_id = uuid5(NAMESPACE_OID, f"{kind} {fqn} {self._made[kind, fqn]}")
        fresh = {"id": str(fresh_id)} | ({"tags": []} if "service" in entity else {})
        entity = fresh | entity | {"_type": kind, "fullyQualifiedName": fqn, "deleted": False}
        self.entities[entity["id"]], self._ids[kind, fqn] = entity, entity["id"]
        return entity

    def _adopt(self, kind, parent_field, parent_type, body):
        """Link `body` to its parent, and return the FQN under which its own goes."""
        parent = self.named(parent_type, body[parent_field])
        body.update({key: parent[key] for key in ("service", "database") if key in parent})
        body[parent_field] = ref(parent)
        if "parent" in body:
            inner = body["parent"]
            parent = self.named(kind, inner) if kind == "tag" else self.by_id(kind, inner["id"])
            body["parent"] = ref(parent)
        return parent["fullyQualifiedName"]

    def _update_columns(self, old, new, put):
        """A column that is left out, or sent with another type, loses its tags and everyone's lineage."""
        now = {column["fullyQualifiedName"]: column for column in columns(new, True)}
        for was in columns(old, True):
            name = was["fullyQualifiedName"]
            if name in now and all(
                was.get(key) == now[name].get(key) for key in ("dataType", "arrayDataType")
            ):
                if put:
                    _carry_over(was, now[name], ["description", "displayName"] * (self.user != "human"))
                continue
            if name in now and "description" in was:
                now[name].setdefault("description", was["description"])
            if self.release >= (1, 8):
                for edge in self.edges.values():
                    keep_mappings(edge, name.__ne__, name.__ne__)

    def _check_tags(self, labels):
        groups = [self.named("tag", label["tagFQN"])["classification"]["id"] for label in labels]
        for group in groups:
            exclusive = self.entities[group].get("mutuallyExclusive")
            need(not exclusive or groups.count(group) == 1, "Tag labels are mutually exclusive")

    def _check_owners(self, owners):
        found = [self.by_id(owner["type"], owner["id"]) for owner in owners]
        need(all(one.get("teamType", "Group") == "Group" for one in found), "Only a Group can own entities")
        need(len(found) < 2 or all(one["_type"] == "user" for one in found), "Only one team is allowed")

    def _check_test_case(self, body, suite_name):
        link = re.fullmatch(r"<#E::table::([^<>|]+?)(?:::columns::([^<>|]+))?>", body["entityLink"])
        need(link, "entityLink must be <#E::table::FQN> or <#E::table::FQN::columns::NAME>")
        table, definition = self.named("table", link[1]), self.named("testDefinition", body["testDefinition"])
        need(link[2] or definition["entityType"] == "TABLE", "A column test needs a column in its link")
        need(not link[2] or link[2] in [c["name"] for c in columns(table)], f"Invalid column name {link[2]}")
        given = {parameter["name"] for parameter in body.get("parameterValues", [])}
        declared = {p["name"]: p.get("required") for p in definition.get("parameterDefinition", [])}
        need(given <= set(declared), f"Parameters {sorted(given - set(declared))} are not defined")
        need(all(name in given for name in declared if declared[name]), "A required parameter is not passed")
        need(suite_name or self.release >= (1, 8), "[testSuite must not be null]")
        own = f"{link[1]}.testSuite"
        suite = self.named("testSuite", suite_name or own, required=bool(suite_name))
        suite = suite or self._put("testSuite", own, {"name": own, "basic": True})
        body.update(testDefinition=ref(definition), testSuite=ref(suite))
        return f"{link[1]}.{link[2]}" if link[2] else link[1]  # Even a column with a dot is not quoted.

    def _check_contract(self, method, body):
        for field in body.get("schema", []) if self.release == (1, 8) else ():
            is_of_a_topic = field["dataType"] in TOPIC_TYPES and not {
                "constraint",
                "precision",
                "dataLength",
            } & set(field)
            need(is_of_a_topic, f"Invalid request format: {field['name']} is not a Field")
        for test in body.get("qualityExpectations", []):
            self.by_id("testCase", test["id"])
        target = self.by_id(body["entity"]["type"], body["entity"]["id"])
        other = self.contract_of(target["id"])
        need(not other or (method, other["name"]) == ("PUT", body["name"]), "A data contract already exists")
        missing = {c["name"] for c in body.get("schema", [])} - {c["name"] for c in columns(target)}
        need(not missing, f"Schema validation failed. These fields do not exist: {sorted(missing)}")
        return f"{target['fullyQualifiedName']}.dataContract_{body['name']}"


def _sanitise(holder):
    """What is like an HTML tag goes, and signs become entities."""
    if "description" in holder:
        text = html.escape(html.unescape(re.sub(r"<[A-Za-z/!][^>]*>?", "", holder["description"])), False)
        holder["description"] = re.sub(r"[`'\"@=+]", lambda sign: f"&#{ord(sign[0])};", text)


def _in_any_order(entity):
    rest = {key: value for key, value in entity.items() if key not in ("columns", "dataModel")}
    return rest, sorted(columns(entity), key=lambda column: column["name"])


def _looks_unchanged(old, new):
    """Of a contract's columns, the server compares only the names and types."""
    before, after = (
        {
            (column["name"].lower(), column["dataType"], column.get("arrayDataType"))
            for column in side.get("schema", [])
        }
        for side in (old, new)
    )
    given = new.keys() - {"schema", "updatedBy"}
    return before == after and all(
        old.get(key) == new.get(key) for key in given | old.keys() - _NOT_IN_A_BODY
    )


def _check_columns(siblings, prefix):
    need(len({column["name"] for column in siblings}) == len(siblings), "A column name is repeated")
    for column in siblings:
        kind = column["dataType"]
        sized = kind in ("CHAR", "VARCHAR", "BINARY", "VARBINARY")
        need(not sized or "dataLength" in column, "dataLength must not be null")
        need(kind != "ARRAY" or "arrayDataType" in column, "arrayDataType must not be null")
        need(kind != "STRUCT" or "children" in column, "children must not be null")
        need(column.get("scale", -1) <= column.get("precision", -1), "scale needs a precision as large")
        column.update(fullyQualifiedName=f"{prefix}.{part(column['name'])}", tags=column.get("tags", []))
        _check_columns(column.get("children", []), column["fullyQualifiedName"])


def _carry_over(old, new, protected):
    """What survives a PUT: tags are merged, and the `protected` fields keep a value that is set."""
    new.update({key: old[key] for key in protected if old.get(key)})
    if kept := old.get("tags"):
        names = {label["tagFQN"] for label in kept}
        new["tags"] = kept + [label for label in new.get("tags", []) if label["tagFQN"] not in names]
