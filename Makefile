# `make example` and `make test` set up .venv first. They need Python 3.11 or later, and ffmpeg.

PYTHON ?= python3
BIN := .venv/bin

.PHONY: example test lint dag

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

# The picture of the example's rules. It needs Graphviz. Every rule leads to `all`, so that one is left out.
dag:
	snakemake all --rulegraph | sed -E '/^\s+0\[|-> 0$$/d; s/color = "[^"]+"/color="#0173b2"/; s/penwidth=2/penwidth=1/' \
		| tred | dot -Tpng -Gdpi=110 -Granksep=0.25 -o docs/dag.png

# The same torch as the workflow's own environment.
.venv/installed: pyproject.toml envs/core.yaml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $$(grep -o ' torch==.*' envs/core.yaml) --editable '.[dev]'
	touch $@
