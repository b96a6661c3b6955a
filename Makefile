PYTHON ?= python3
VENV ?= .venv
PYTEST_ARGS ?=
STUDIES ?=
CPU_BACKENDS ?= dace:cpu gt:cpu_ifirst gt:cpu_kfirst
GPU_BACKENDS ?= dace:gpu gt:gpu

BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

.PHONY: install run docs test test-learning validate test-backends test-gpu lint

# Create the virtual environment, with Outpace installed from this checkout.
install: $(INSTALLED)

# Run a baroclinic wave and draw it.
run: install
	$(BIN)/outpace run examples/baroclinic_wave.yaml --overwrite
	$(BIN)/outpace plot output/baroclinic_wave --to baroclinic_wave.png

# The manual as a site, in site/. Any warning is an error.
docs: install
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

test: install
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal -m "not install" $(PYTEST_ARGS)

# The steps for PyTorch and JAX. Those libraries are large, so only this installs them.
test-learning: install
	$(BIN)/pip install --constraint constraints.txt --editable ".[jax,torch]"
	$(BIN)/pytest --long tests/gradients/test_wrappers.py -k "torch or jax" $(PYTEST_ARGS)

# The experiments of docs/validation.md and the long tests, or only the experiments named in STUDIES.
validate: install
	status=0; $(BIN)/python -m validation $(STUDIES) || status=1; \
	$(if $(STUDIES),,$(BIN)/pytest -n auto --maxprocesses 4 --long -m long $(PYTEST_ARGS) || status=1;) \
	exit $$status

# Runs pytest with the arguments $(2) on each backend of $(1), and notes in $$status if any fails.
on_each = for name in $(1); do $(BIN)/pytest --backend $$name $(2) $(PYTEST_ARGS) || status=1; done
WHOLE_MODEL := tests/backends/test_whole_model.py
CLIMATE := tests/physics/climate/test_whole_runs.py::test_a_stock_backend_gives_the_answers_of_simd
AGAINST_FORTRAN := tests/savepoints/test_savepoints.py \
	tests/driver/test_idealised_options.py::test_option_set_matches_the_fortran

# Takes hours at first. Kernels are cached as they are built, so it resumes where it was stopped.
test-backends: install
	status=0; \
	$(call on_each,$(CPU_BACKENDS),$(WHOLE_MODEL) $(AGAINST_FORTRAN) $(CLIMATE)); \
	$(call on_each,$(GPU_BACKENDS),$(WHOLE_MODEL) -k compiles); \
	exit $$status

# Needs a GPU, and for the stock backends nvcc.
test-gpu: install
	status=0; $(BIN)/pytest --long tests/backends/test_cuda*.py -k "not emulated" || status=1; \
	$(call on_each,$(GPU_BACKENDS),$(WHOLE_MODEL) $(AGAINST_FORTRAN)); exit $$status

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Outpace needs Python 3.11 or later: name one with make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --constraint constraints.txt --editable ".[cuda,dev,docs,eccodes,maps,mpi,spectra]"
	touch $@
