"""The stand-in as a server, and a curator's way of filling and reading it."""

import json
import threading
from urllib.parse import parse_qsl, unquote, urlsplit

from jsonpatch import JsonPatchException, JsonPointerException

from tests.support.openmetadata.routes import NO_ROUTE, route
from tests.support.openmetadata.store import RefusalError, Store, need, part
from tests.support.servers.web import LocalServer

TOKEN = "secret-bot-token"
LIMITED_TOKEN = "secret-token-without-edit-all"
_USERS = {f"Bearer {TOKEN}": "bot", f"Bearer {LIMITED_TOKEN}": "limited"}

_BAD_BODY = (ValueError, TypeError, KeyError, JsonPatchException, JsonPointerException)


class StandIn(LocalServer):
    """`interfere(request, serve)` may answer in its place, as a proxy or a fault would."""

    def __init__(self, version="2.0.7", judged=False):
        super().__init__(lambda request: self.interfere(request, lambda: self._serve(request)))
        self.root, self.url = self.url, f"{self.url}/api"
        self.store = Store(version, judged)
        self.interfere = lambda request, serve: serve()
        self._lock = threading.Lock()

    def _serve(self, request):
        with self._lock:
            try:
                status, reply = self._answer(request)
            except RefusalError as refusal:
                status, reply = refusal.args[0], dict(zip(("code", "message"), refusal.args, strict=True))
            except _BAD_BODY as error:
                status, reply = 400, {"code": 400, "message": f"{type(error).__name__}: {error}"}
            return status, json.loads(json.dumps(reply))

    def _answer(self, request):
        url = urlsplit(request.path)
        if not url.path.startswith("/api/"):
            return 200, "<html>The web UI answers every address outside /api</html>"
        path = [unquote(piece) for piece in url.path.split("/")[2:]]
        known = _USERS.get(request.headers["Authorization"])
        need(
            known or path == ["v1", "system", "version"], "Not Authorized! Token not present or invalid", 401
        )
        wanted = "application/json-patch+json" if request.method == "PATCH" else "application/json"
        need(not request.body or request.headers.get_content_type() == wanted, "Unsupported Media Type", 415)
        need(path[0] == "v1" and path[1:], *NO_ROUTE)
        body = json.loads(
            request.body or "{}", object_hook=lambda o: {k: o[k] for k in o if o[k] is not None}
        )
        self.store.user = known
        return route(self.store, request.method, path[1:], dict(parse_qsl(url.query)), body)

    def writes(self):
        return [(request.method, request.path) for request in self.received if request.method != "GET"]

    def curate(self, method, *path, body=None):
        """Call the API as a person. It is not counted among the requests."""
        with self._lock:
            self.store.user = "human"
            return route(self.store, method, "/".join(path).split("/"), {}, body)[1]

    def add_table(self, /, *parts, **columns):
        """`add_table("wh", "db", "raw", "orders", id="INT")`, with its parents, as a connector would."""
        service, database, schema, table = parts
        above = [".".join(map(part, parts[:depth])) for depth in (1, 2, 3)]
        self.curate("PUT", "services/databaseServices", body={"name": service, "serviceType": "Postgres"})
        self.curate("PUT", "databases", body={"name": database, "service": above[0]})
        self.curate("PUT", "databaseSchemas", body={"name": schema, "database": above[1]})
        listed = [
            {"name": name, **(type_ if isinstance(type_, dict) else {"dataType": type_})}
            for name, type_ in columns.items()
        ]
        return self.curate(
            "PUT", "tables", body={"name": table, "databaseSchema": above[2], "columns": listed}
        )

    def add_edge(self, source, target, /, **details):
        ends = {"fromEntity": source, "toEntity": target}
        edge = {key: {"id": self.table(fqn)["id"], "type": "table"} for key, fqn in ends.items()}
        self.curate("PUT", "lineage", body={"edge": {**edge, "lineageDetails": details}})

    def table(self, fqn):
        return self.store.named("table", fqn)

    def all(self, kind):
        return {e["fullyQualifiedName"]: e for e in self.store.entities.values() if e["_type"] == kind}

    def edges(self):
        """The details of each edge by the FQNs of its ends, but for the record and those between services."""
        names = {key: entity["fullyQualifiedName"] for key, entity in self.store.entities.items()}
        return {
            (names[source], names[target]): found
            for (source, target), found in self.store.edges.items()
            if found["source"] != "ChildAssets" and self.store.entities[source]["_type"] != "pipeline"
        }

    def mappings(self):
        """Every source column's FQN with that of a column that it feeds."""
        found = (mapping for details in self.edges().values() for mapping in details["columnsLineage"])
        return {(source, mapping["toColumn"]) for mapping in found for source in mapping["fromColumns"]}
