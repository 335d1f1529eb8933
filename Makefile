PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/base-installed
	$(BIN)/python -m pipelines.label_batch --input samples/tweets.jsonl --output labeled/demo --overwrite
	$(BIN)/python -m pipelines.report labeled/demo --output report.html

test: lint
	$(BIN)/python -m pytest -n 2 --dist loadfile

lint: .venv/all-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base-installed: setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/all-installed: setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[gcp,aws,dask,train,dev]"
	touch $@ .venv/base-installed
