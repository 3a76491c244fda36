# `make example`, `make quick` and `make test` set up .venv first. They need only Python 3.11 or later.

PYTHON ?= python3
BIN := .venv/bin

# A worker takes a whole file, whose tests share their fixtures, in the order that tests/conftest.py gives.
PYTEST := $(BIN)/pytest --numprocesses auto --dist loadfile --no-loadscope-reorder
CORE := $(addprefix tests/unit/, grammar training matching test_oracles.py test_scoring.py test_trees.py test_study.py \
	test_layers.py corpus/test_harvest.py corpus/test_dataset.py)

# Every job starts a Python of its own, which would otherwise compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: example quick test pytest lint dag ffmpeg

example: ffmpeg
	$(BIN)/snakemake all
	@echo "The page is results/example/report.html"

quick: ffmpeg
	$(PYTEST) $(CORE)

test: ffmpeg
	$(MAKE) --jobs 2 pytest lint

pytest: ffmpeg
	$(PYTEST)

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

# Into .venv, unless the machine has one.
ffmpeg: .venv/installed
	$(BIN)/vidgram install ffmpeg

# The same torch as the workflow's own environment.
.venv/installed: pyproject.toml envs/core.yaml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet $$(grep -o ' torch==.*' envs/core.yaml) --editable '.[dev]'
	touch $@
