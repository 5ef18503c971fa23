"""Running the real dbt."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.tiers import need_module


def run_dbt(folder, *arguments):
    need_module("dbt")
    command = [Path(sys.executable).with_name("dbt"), "--quiet", "--no-version-check", *arguments]
    subprocess.run(command, cwd=folder, env=os.environ | {"DO_NOT_TRACK": "1"}, check=True)
