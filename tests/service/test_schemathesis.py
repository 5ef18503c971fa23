import os
import subprocess
import sys

import pytest

from tests.support.servers.service import run_of
from tests.support.tiers import need_module

pytestmark = pytest.mark.slow

EXAMPLES = os.environ.get("LINEAGEKIT_FUZZ_EXAMPLES", "10")


def test_schemathesis_finds_no_server_error(service, tmp_path):
    need_module("schemathesis")
    service.push_three()
    service.record(run_of("shop", ["PASS", "FAIL"]))
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json"]
    command += [
        "--header",
        f"Authorization: Bearer {service.token}",
        "--seed",
        "1",
        "--max-examples",
        EXAMPLES,
    ]
    command += ["--checks", "not_a_server_error,response_schema_conformance,content_type_conformance"]
    command += [
        "--phases",
        os.environ.get("LINEAGEKIT_FUZZ_PHASES", "fuzzing"),
        "--suppress-health-check",
        "all",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    operations = sum(map(len, service.json("/openapi.json")["paths"].values()))
    assert f"Tested: {operations}" in done.stdout
    # Whatever it managed to store must not break what everybody else sees.
    for path in ("/", "/checks?window=9999w", "/quality/checks", "/lineage/export?format=markdown"):
        assert service.get(path).status_code == 200
