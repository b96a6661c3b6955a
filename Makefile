PYTHON ?= python3
VENV ?= .venv
PYTEST_ARGS ?=

BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: install run test lint

# Create the virtual environment, with Outpace installed from this checkout.
install: $(INSTALLED)

# Run a baroclinic wave and draw it.
run: install
	$(BIN)/outpace run examples/baroclinic_wave.yaml --overwrite
	$(BIN)/outpace plot output/baroclinic_wave --to baroclinic_wave.png

test: install
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal -m "not install" $(PYTEST_ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Outpace needs Python 3.11 or later: name one with make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --constraint constraints.txt --editable ".[dev,mpi]"
	touch $@
