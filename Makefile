# `make example` and `make test` set up .venv first. They need Python 3.11 or later, and ffmpeg.

PYTHON ?= python3
BIN := .venv/bin

.PHONY: example test lint

example: .venv/installed
	$(BIN)/snakemake all

test: lint
	$(BIN)/pytest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

# The same torch as the workflow's own environment.
.venv/installed: pyproject.toml envs/core.yaml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $$(grep -o ' torch==.*' envs/core.yaml) --editable '.[dev]'
	touch $@
