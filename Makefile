PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check
PACKAGES := proto referee clients/python/durak_client clients/cli ladder

.PHONY: demo setup test test-slow test-kits lint format stubs bench

demo: setup
	$(BIN)/durak tournament

setup: .venv/installed
	@$(BIN)/python -m compileall -q $(PACKAGES)

test: setup .venv/installed-dev
	$(BIN)/pytest -n 2 -m "not slow and not kits"

test-slow: setup .venv/installed-dev
	$(BIN)/pytest -n 2 -m slow

test-kits: setup .venv/installed-dev
	PATH="$(CURDIR)/$(BIN):$$PATH" pytest -n 2 -m kits

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed-dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

stubs: .venv/installed-dev
	PATH="$(CURDIR)/$(BIN):$$PATH" python -m grpc_tools.protoc -Iproto \
		--python_out=proto --grpc_python_out=proto \
		--mypy_out=quiet:proto --mypy_grpc_out=quiet:proto proto/durak_protocol/v1/*.proto

bench: setup .venv/installed-dev
	PYTHONPATH=tests $(BIN)/python tests/benchmarks/run.py $(ONLY)

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Durak Arena needs Python 3.11 or later: run make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) install --quiet -c constraints.txt -e .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(PIP) install --quiet -c constraints.txt -r requirements-dev.txt
	@touch $@
