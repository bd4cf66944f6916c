PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip

.PHONY: book full expected prompts test test-slow lint bench

book: $(VENV)/.book
	$(BIN)/pclip book

full: $(VENV)/.book
	$(BIN)/pclip full

expected:
	cp book/_build/html/results.csv data/expected.csv

prompts: $(VENV)/.book
	$(PIP) install --editable '.[transformers]'
	$(BIN)/python -m pclip.report.bundling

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

# On Linux, PyPI's torch brings several gigabytes of CUDA. Take the CPU build, unless there is an NVIDIA GPU or pip has
# an index of the user's own. If that fails, the next step takes PyPI's.
$(VENV)/.torch:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "pclip needs Python 3.11 or newer: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1 && ! $(PIP) config list | grep -q -E 'index[a-z-]*='; \
	then $(PIP) install torch torchvision --index-url https://download.pytorch.org/whl/cpu || true; fi
	touch $@

$(VENV)/.book: pyproject.toml | $(VENV)/.torch
	$(PIP) install --editable '.[book]'
	touch $@

$(VENV)/.installed: pyproject.toml | $(VENV)/.torch
	$(PIP) install --editable '.[book,course,dask,dev]'
	touch $(VENV)/.book $@
