"""Which Python files are steps, scripts and libraries, told without running any."""

import json
import tomllib

import pytest

from lineagekit.project.discovery import project_inventory
from lineagekit.project.formats.python.discovery.scripts import python_that_uses_polars, unlisted_python

PL = "import polars as pl\n"
COPY = 'pl.read_csv("a.csv").write_csv("b.csv")\n'
JOB = PL + COPY
LIBRARY = f"{PL}def run():\n    {COPY}"
CLASS = f"{PL}class Job:\n    def start(self):\n        {COPY}"
GUARD = 'if __name__ == "__main__":\n    '
STEPS = 'import lineagekit\n@lineagekit.dataset("a", inputs={})\ndef a(): ...\n'


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell.splitlines(True)} for cell in cells]})


def commands(root):
    return [script.command for script in python_that_uses_polars(root).scripts]


SCRIPTS = {
    "top level": JOB,
    "guard": LIBRARY + GUARD + "run()",
    "call": LIBRARY + "run()",
    "only reads": 'from polars import scan_parquet as scan\nprint(scan("a.parquet").collect())',
    "loop": f"{PL}for day in range(3):\n    with open('log') as log:\n        {COPY}",
    "object": CLASS + "job = Job()\njob.start()",
    "table of tasks": f"{LIBRARY}TASKS = [run]\n{GUARD}[task() for task in TASKS]",
    "helper": "from helpers import run\nrun()",
    "helper's module": f"import helpers as h\n{GUARD}h.run()",
    "star": "from helpers import *\nrun()",
    "windows": ("\ufeff" + JOB).replace("\n", "\r\n"),
    "long chain": PL + 'pl.scan_csv("a.csv")' + ".head()" * 400,
}
LIBRARIES = {
    "functions": LIBRARY,
    "registry": LIBRARY + "TASKS = {'run': run}\nregister(run)",
    "object": CLASS + "job = Job()",
    "guard with no data": LIBRARY + GUARD + "print(pl.__version__)",
    "pandas": PL + 'import pandas as pd\npd.read_csv("a.csv").to_csv("b.csv")',
    "arrow": PL + 'from pyarrow import csv\ncsv.write_csv(table, "b.csv")',
    "text": PL + f"'''\n{COPY}'''",
    "broken": JOB + "def (",
}


@pytest.mark.parametrize("code", SCRIPTS.values(), ids=SCRIPTS)
def test_a_script(project, code):
    assert commands(project({"job.py": code, "helpers.py": LIBRARY})) == ["job.py"]


@pytest.mark.parametrize("code", LIBRARIES.values(), ids=LIBRARIES)
def test_a_library(project, code):
    root = project({"code.py": code})
    found = python_that_uses_polars(root)
    assert (found.steps, found.scripts, found.libraries) == ([], [], [root / "code.py"])


def test_a_module_that_loads_a_table_for_others_is_a_library(project):
    files = {"rates.py": PL + 'RATES = pl.read_csv("r.csv")', "job.py": "from rates import RATES\n" + JOB}
    assert commands(project(files)) == ["job.py"]


def test_imports_that_go_round_in_a_circle_end(project):
    files = {"a.py": PL + "from b import f\nf()", "b.py": "from a.f import f\nfrom a import *"}
    assert commands(project(files)) == []


def test_steps(project):
    root = project(
        {
            "a.py": STEPS + GUARD + "import polars as pl; " + COPY,
            "b.py": 'from lineagekit import dataset as step\n@step("b", inputs={})\ndef b(): ...',
            "broken.py": STEPS + "def (",
            "other.py": PL + 'from other_tool import dataset\n@dataset("c")\ndef c(): ...',
            "quoted.py": f"'''\n{STEPS}'''",
        }
    )
    found = python_that_uses_polars(root)
    assert ([path.name for path in found.steps], found.scripts) == (["a.py", "b.py", "broken.py"], [])


def test_notebooks(project):
    files = {
        "my notes [1].ipynb": notebook(
            "%matplotlib inline\n!ls\n" + PL, "%%bash\nls -l *", "%%time\n" + COPY
        ),
        "idle.ipynb": notebook(LIBRARY),
        "broken.ipynb": "{",
        "odd.ipynb": '{"cells": [1]}',
    }
    assert commands(project(files)) == ["'my notes [[]1].ipynb'"]


@pytest.mark.parametrize(
    ("path", "imports", "command"),
    [
        ("jobs/daily.py", "from . import common", "-m jobs.daily"),
        ("jobs/daily.py", "from jobs.common import x", "-m jobs.daily"),
        ("jobs/daily.py", "import common", "jobs/daily.py"),
        ("jobs/__main__.py", "from .common import x", "-m jobs"),
        ("src/shop/jobs/daily.py", "from ..common import x", "-m shop.jobs.daily"),
        ("src/shop/daily.py", "import shop.common", "-m shop.daily"),
        ("src/daily.py", "from src import common", "-m src.daily"),
    ],
)
def test_a_module_that_needs_its_package_is_run_by_name(project, path, imports, command):
    assert commands(project({path: f"{imports}\n{JOB}"})) == [command]


def test_work_is_followed_through_a_package(project):
    files = {
        "src/shop/__init__.py": "from .work import run",
        "src/shop/work.py": LIBRARY,
        "src/shop/__main__.py": "from . import work\nwork.run()",
        "bin/nightly.py": "import shop\nshop.run()",
    }
    assert commands(project(files)) == ["bin/nightly.py", "-m shop"]


def test_what_is_no_pipeline_is_passed_over(project):
    names = "tests/a.py test_a.py a_test.py conftest.py setup.py docs/source/conf.py build/lib/a.py"
    installed = ".git/a.py env/bin/a.py conda/lib/a.py node_modules/a.py"
    files = dict.fromkeys(f"{names} {installed} latest/job.py".split(), JOB)
    root = project(
        files | {"env/pyvenv.cfg": "", "conda/conda-meta/history": "", "huge.py": JOB + "#" * 2**20}
    )
    (root / "dangling.py").symlink_to("nowhere.py")
    assert commands(root) == ["latest/job.py"]


ARGPARSE = "import argparse\nparser = argparse.ArgumentParser()\n"
TYPER = "import typer\napp = typer.Typer()\n"
ARGUMENTS = [
    (
        ARGPARSE + "parser.add_argument('-d', '--day', required=True)\nparser.add_argument('path')",
        "--day DAY PATH",
    ),
    (ARGPARSE + "parser.add_argument('--day')\nparser.add_argument('paths', nargs='*')", ""),
    (ARGPARSE + "parser.add_subparsers().add_parser('load').add_argument('path')", "COMMAND"),
    (f"def options(p):\n    p.add_argument('path')\n{GUARD}options(parser)", "PATH"),
    ("def unused(p):\n    p.add_argument('path')", ""),
    (
        "import click\n@click.command()\n@click.argument('path')\n@click.argument('rest', nargs=-1)\n"
        "@click.option('--run-day', required=True)\n@click.option('--fast')\ndef main(**all): ...\nmain()",
        "PATH --run-day RUN_DAY",
    ),
    (
        TYPER + "@app.command()\ndef main(c: typer.Context, path: str, day: Annotated[str, typer.Option()], "
        "to: str = typer.Option(..., '--out'), n: int = typer.Option(1), m: int = 2): ...\napp()",
        "PATH --day DAY --out OUT",
    ),
    (TYPER + "@app.command()\ndef a(): ...\n@app.command()\ndef b(): ...\napp()", "COMMAND"),
    (f"import typer\ndef main(path: str): ...\n{GUARD}typer.run(main)", "PATH"),
]


@pytest.mark.parametrize(("code", "required"), ARGUMENTS)
def test_required_arguments(project, code, required):
    [script] = python_that_uses_polars(project({"job.py": f"{code}\n{JOB}"})).scripts
    assert " ".join(script.required) == required


def test_init_lists_scripts_and_runs_none(cli, project):
    root = project(
        {
            "job.py": "open('ran', 'w')\n" + JOB,
            "jobs/daily.py": "from . import common\n" + JOB,
            "day.py": ARGPARSE + "parser.add_argument('--day', required=True)\n" + JOB,
            "helpers.py": LIBRARY,
        }
    )
    said = cli("init", cwd=root).out
    assert "Found 3 scripts." in said and "Fill in the arguments" in said
    text = (root / "lineagekit.toml").read_text()
    assert tomllib.loads(text) == {"name": "project", "scripts": ["job.py", "-m jobs.daily"]}
    assert tomllib.loads(text.replace('# "day', '"day'))["scripts"][0] == "day.py --day DAY"
    assert not (root / "ran").exists()


def test_unlisted_files(project):
    files = dict.fromkeys(["listed.py", "jobs/new.py", "old/job.py"], JOB)
    root = project(files | {"steps.py": STEPS, "helpers.py": LIBRARY, "lineagekit.toml": 'exclude = ["old"]'})
    included = project_inventory(root).included
    assert unlisted_python(root, [root / "listed.py"], included) == ["jobs/new.py", "steps.py"]
