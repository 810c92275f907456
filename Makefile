PYTHON ?= python3
# PyPI's torch for Linux brings 4 GB of CUDA, which winnow never uses. Empty, this is not tried.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
BIN := .venv/bin

.PHONY: demo live test quick lint install

demo: install
	$(BIN)/winnow demo

live: install
	$(BIN)/python -m winnow.demo.live

# Tests start hundreds of processes. Where Python writes no bytecode, each would compile winnow anew.
test: lint
	$(BIN)/python -m compileall -q winnow
	$(BIN)/pytest

quick: install
	$(BIN)/pytest tests/money tests/timeline tests/valuation tests/api tests/models --ignore tests/models/test_every_model.py --ignore tests/models/test_own_models.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "winnow needs Python 3.11 or later. Name one with: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	scripts/install_cpu_torch $(BIN)/pip '$(TORCH_INDEX)' constraints.txt
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
