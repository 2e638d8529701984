# `make demo` and `make test` set everything up in .venv, with the extras that suit the driver and
# the GPU. CUDA=cu12 or CUDA=cu13 overrides the choice of CuPy.
PYTHON ?= python3
GPU := $(shell $(PYTHON) -I cuda_oxide_py/driver/cuda/machine.py)
CUDA ?= $(or $(firstword $(GPU)),cu12)
BIN := .venv/bin

comma := ,
EXTRAS := $(CUDA)$(if $(filter tile,$(GPU)),$(comma)tile),test
READY := .venv/ready-$(subst $(comma),-,$(EXTRAS))
COMPILED := $(shell find cuda_oxide_py -name '*.pyx' -o -name '*.pxd')

.PHONY: demo test lint stubs bench soak mutate sanitize wheel install-check clean

demo: $(READY)
	$(BIN)/python examples/inter_kernel.py

test: $(READY)
	$(BIN)/python -m pytest -n auto --maxprocesses 8

bench: $(READY)
	$(BIN)/python -m benchmarks

soak: $(READY)
	$(BIN)/python -m tests.stress.soak --submissions $(if $(GPU),1000000,100000)

mutate sanitize: $(READY)
	$(BIN)/python -m tests.stress.$@

# auditwheel gives the wheel the oldest manylinux tag that it fits, or refuses it.
wheel: .venv/lint-tools
	rm -rf build/wheel
	$(BIN)/python -m build --outdir build/wheel
	PATH="$(CURDIR)/$(BIN):$$PATH" auditwheel repair --wheel-dir dist build/wheel/*.whl

install-check: $(READY) .venv/lint-tools
	$(BIN)/python tests/check_install.py

lint: $(READY) .venv/lint-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $(COMPILED)
	$(BIN)/python scripts/generate_stubs.py --check
	$(BIN)/mypy

stubs: .venv/lint-tools
	$(BIN)/python scripts/generate_stubs.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

# The two CuPy builds install the same files, so the other one has to go first.
$(READY): pyproject.toml setup.py $(COMPILED) | $(BIN)/python
	$(if $(filter-out .venv/ready-$(CUDA)-%,$(wildcard .venv/ready-*)),$(BIN)/python -m pip uninstall -qy cupy-cuda12x cupy-cuda13x)
	@echo 'Installing the extras $(EXTRAS), and compiling $(words $(filter %.pyx,$(COMPILED))) modules. That takes a few minutes.'
	$(BIN)/python -m pip install --progress-bar off --editable '.[$(EXTRAS)]'
	rm -f .venv/ready-* && touch $@

.venv/lint-tools: Makefile | $(BIN)/python
	$(BIN)/python -m pip install -q ruff mypy cython-lint build auditwheel patchelf 'stubgen-pyx==0.3.*'
	touch $@

clean:
	rm -rf .venv build dist *.egg-info
	find cuda_oxide_py -name '*.so' -delete
