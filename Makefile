# `make example` and `make test` set up .venv first. They need Python 3.11 or later, and ffmpeg.

PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: example test lint

example: .venv/installed
	snakemake --cores all all

test: lint
	pytest

lint: .venv/installed
	ruff check .
	ruff format --check .
	mypy
	snakefmt --check Snakefile rules
	snakemake --lint

# The same torch as the workflow's own environment.
.venv/installed: pyproject.toml envs/core.yaml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet $$(grep -o ' torch==.*' envs/core.yaml) --editable '.[dev]'
	touch $@
