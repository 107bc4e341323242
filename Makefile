# Each target sets up what it needs: Python packages in .venv, and R, if it is missing, in .renv.
PYTHON ?= python3
BIN := .venv/bin
WITH_R := sh tools/with-r.sh
# The tests differ much in length, so an idle worker takes some from a busy one.
PARALLEL := -n auto --dist worksteal

.PHONY: example test test-slow test-exports test-oldest lint docs docs-examples validate mutation check-r bench

example: .venv/.core
	$(BIN)/hdlssstat example

# The tests run on every core already, so more BLAS threads would only compete with them.
test: .venv/.dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest $(PARALLEL) -m 'not slow and not exports'

test-slow: .venv/.dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest $(PARALLEL) -m slow

# Exported tests, run by R and recalculated by LibreOffice, whose soffice must be on the path.
test-exports: .venv/.dev
	OPENBLAS_NUM_THREADS=1 $(WITH_R) $(BIN)/pytest -m exports

# Both sets of tests, with each direct dependency at the lowest version that pyproject.toml allows.
test-oldest:
	$(PYTHON) -m venv --clear build/oldest
	build/oldest/bin/pip install --quiet uv
	build/oldest/bin/uv pip install --quiet --python build/oldest --resolution lowest-direct -e '.[dev]'
	SCIPY_ARRAY_API=1 OPENBLAS_NUM_THREADS=1 build/oldest/bin/pytest $(PARALLEL) -m 'not exports' -W default

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.dev
	$(BIN)/mkdocs build --strict

docs-examples: .venv/.dev
	$(BIN)/python tools/docs_examples.py

validate:
	$(WITH_R) python -m hdlssstat validate --out build/validation

# For example: make mutation OPTIONS="--seed 2 --workers 4 methods/nsc.py"
mutation: .venv/.dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m tools.mutation $(OPTIONS)

check-r:
	$(WITH_R) bash r/check.sh

bench:
	$(WITH_R) python -m pytest benchmarks -W default --benchmark-min-rounds=3 --benchmark-max-time=4

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.core
