# Each target sets up what it needs: Python packages in .venv, and R, if it is missing, in .renv.
PYTHON ?= python3
BIN := .venv/bin
WITH_R := sh tools/with-r.sh

.PHONY: example test lint docs validate check-r bench

example: .venv/.core
	$(BIN)/hdlssstat example

# The tests run on every core already, so more BLAS threads would only compete with them.
test: .venv/.dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.dev
	$(BIN)/mkdocs build --strict

validate:
	$(WITH_R) python -m hdlssstat validate --out build/validation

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
