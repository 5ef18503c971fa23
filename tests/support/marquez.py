"""What Marquez makes of events: the rules of its `OpenLineageDao`, its classes of names and its tables."""

import json
import re
from collections import defaultdict

_NAMESPACE = re.compile(r"[a-zA-Z0-9:;=/_.@+-]{1,1024}")


class Marquez:
    """Takes events one by one, and asserts that it could store and list all that they name."""

    def __init__(self, events=()):
        self.links = set()
        """The namespace, dataset and field of an input, with those of an output."""
        self.fields = defaultdict(list)
        self.facets = defaultdict(dict)
        """Those of each dataset's current version."""
        self._listed = defaultdict(set)
        for event in events:
            self.take(event)

    def take(self, event):
        assert r"\u0000" not in json.dumps(event).replace(r"\\", "")
        assert _is_name(event["job"]["name"])  # It mends a job's namespace by itself.
        read = set()
        for dataset in event["inputs"]:
            read |= self._store(dataset)
        for dataset in event["outputs"]:
            self._listed.pop(_identity(dataset), None)
            self.facets.pop(_identity(dataset), None)
            written = self._store(dataset)
            if "run" in event:
                self.links |= {(a, b) for a, b in stated_links([event]) if a in read and b in written}

    def _store(self, dataset):
        identity, facets = _identity(dataset), dataset["facets"] | dataset.get("inputFacets", {})
        self.facets[identity] |= facets
        for other in facets.get("symlinks", {}).get("identifiers", ()):
            _identity(other)
        for field in facets.get("schema", {}).get("fields", ()):
            assert _is_name(field["name"]) and len(field["name"]) <= 255
            row = field["name"], field.get("type")
            if row not in self.fields[identity] or "type" not in field:
                self.fields[identity].append(row)
            self._listed[identity].add((*identity, field["name"]))
        return self._listed[identity]


def stated_links(events):
    return {
        ((source["namespace"], source["name"], source["field"]), (output["namespace"], output["name"], name))
        for event in events
        for output in event["outputs"]
        for name, field in output["facets"].get("columnLineage", {}).get("fields", {}).items()
        for source in field["inputFields"]
    }


def _is_name(text):
    """Its `NodeId` must match `.*`, in which Java takes no line break."""
    return text.strip() and not re.search("[\n\r\x85\u2028\u2029]", text)


def _identity(named):
    assert _NAMESPACE.fullmatch(named["namespace"]) and _is_name(named["name"])
    return named["namespace"], named["name"]
