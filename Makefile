PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= fast,duckdb,pandas,postgres,serve,test
# The other tiers need Postgres, Spark, browsers or dbt; `.ci/run` installs those and sets TIERS to nothing.
TIERS ?= not (postgres or spark or browser or sdk or dbt or slow)

.PHONY: demo test lint bench schema

demo: $(VENV)/.demo
	$(VENV)/bin/lineagekit build samples/shop --out samples/shop/lineage --strict
	$(VENV)/bin/lineagekit upstream report.revenue_by_country.revenue samples/shop

# A worker writes no bytecode, so without this each would compile the modules that only it imports.
test: $(VENV)/.test
	$(VENV)/bin/python -m compileall -q lineagekit
	$(VENV)/bin/python -m pytest -n 2 --dist loadfile -m "$(TIERS)"

lint: $(VENV)/.dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

bench: $(VENV)/.dev
	$(VENV)/bin/python -m benchmarks $(if $(CASES),--cases $(CASES))

schema: $(VENV)/.demo
	$(VENV)/bin/python -c "import json, lineagekit; print(json.dumps(lineagekit.LineageDocument.model_json_schema(), indent=1))" > docs/lineage.schema.json

$(VENV)/bin/uv:
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install --quiet uv

$(VENV)/.demo: EXTRAS = fast
$(VENV)/.dev: EXTRAS := $(EXTRAS),spark,dev
$(VENV)/.demo $(VENV)/.test $(VENV)/.dev: pyproject.toml | $(VENV)/bin/uv
	$(VENV)/bin/uv pip install --quiet --compile-bytecode --python $(VENV) --editable ".[$(EXTRAS)]"
	touch $@
