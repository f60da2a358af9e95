PYTHON ?= python3
# Three workers suit two cores, because many tests wait for other processes.
WORKERS ?= 3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check
PACKAGES := proto referee clients/python/durak_client clients/cli ladder

.PHONY: demo setup test test-slow test-kits test-interpreted lint format stubs docs bench

demo: setup
	$(BIN)/durak tournament

setup: .venv/installed
	@$(BIN)/python hatch_build.py
	@$(BIN)/python -m compileall -q $(PACKAGES)

TESTS := test test-slow test-kits test-interpreted
# numpy's idle threads would spin on the cores that the other tests need.
$(TESTS): export OPENBLAS_NUM_THREADS = 1
# Without bytecode, every worker and every bot would compile its imports again.
$(TESTS): export PYTHONDONTWRITEBYTECODE =
# A file's tests run in one worker, so they share its fixtures. tests/conftest.py orders the files.
PYTEST = $(BIN)/pytest -n $(WORKERS) --dist loadfile --no-loadscope-reorder

test: setup .venv/installed-dev
	$(PYTEST) -m "not slow and not kits"

test-slow: setup .venv/installed-dev
	$(PYTEST) -m slow

test-kits: setup .venv/installed-dev
	PATH="$(CURDIR)/$(BIN):$$PATH" pytest -n $(WORKERS) --dist loadgroup -m kits

# These tests run on a copy without binaries, so that the checkout itself stays compiled.
# Tests of a bot's strength are left out: they take long, and do not depend on the form.
COPY := build/interpreted
test-interpreted: export PYTHONPATH = $(CURDIR)/$(COPY)/referee:$(CURDIR)/$(COPY)/clients/python
test-interpreted: .venv/installed-dev
	rm -rf $(COPY) && mkdir -p $(COPY)
	tar -cf - --exclude='*.so' referee clients/python/durak_client | tar -xf - -C $(COPY)
	$(BIN)/durak --version | grep -F '(interpreted)'
	$(PYTEST) -m "not slow and not kits" -k "not outscores and not brute_force" \
		$(COPY)/referee/durak_rules tests/rules tests/client tests/referee/test_wire*.py \
		tests/released/test_released.py::test_a_tournament_ends_with_the_same_games_and_standings

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

stubs: .venv/installed-dev
	PATH="$(CURDIR)/$(BIN):$$PATH" python -m grpc_tools.protoc -Iproto \
		--python_out=proto --grpc_python_out=proto \
		--mypy_out=quiet:proto --mypy_grpc_out=quiet:proto proto/durak_protocol/v1/*.proto

docs: setup .venv/installed-dev
	$(BIN)/python tests/command_reference.py

bench: setup .venv/installed-dev
	PYTHONPATH=tests $(BIN)/python tests/benchmarks/run.py $(ONLY)

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Durak Arena needs Python 3.11 or later: run make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) install --quiet -c constraints.txt cython hatchling
	@echo "Installing. The first compile takes a minute or two on two cores; DURAK_INTERPRETED=1 skips it."
	$(PIP) install --quiet -c constraints.txt --no-build-isolation -e .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(PIP) install --quiet -c constraints.txt -r requirements-dev.txt
	@touch $@
