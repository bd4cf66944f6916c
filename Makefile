PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: book expected test test-slow lint bench

book: $(VENV)/.installed
	$(BIN)/pclip book

expected:
	cp book/_build/html/results.csv data/expected.csv

test: $(VENV)/.installed
	$(BIN)/pytest

test-slow: $(VENV)/.installed
	$(BIN)/pytest -m slow

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/.installed
	$(BIN)/python benchmarks/encoders.py

$(VENV)/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "pclip needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --editable '.[book,course,dask,dev]'
	touch $@
