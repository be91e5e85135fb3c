# Each target does its own set-up. PYTHON must be 3.11 or newer.
PYTHON ?= python3
BIN := .venv/bin
FIRST_ANSWER := from centerwise.analysis.warming import warm_first_answer; warm_first_answer()

.PHONY: run test lint requirements

run: .venv/installed
	$(BIN)/centerwise serve $(ARGS)

test: .venv/installed-dev
	@sh .ci/install-programs test
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins the newest versions that pyproject.toml allows, keeping those already pinned.
requirements: .venv/installed-dev
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-annotate --custom-compile-command "make requirements" pyproject.toml -o requirements.txt
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-annotate --custom-compile-command "make requirements" pyproject.toml --extra dev -c requirements.txt -o requirements-dev.txt

$(BIN)/pip:
	@[ "$(PYTHON)" != python3 ] || sh .ci/install-programs python
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Centerwise needs Python 3.11 or newer: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

# The libraries are compiled on one core, and on another the kernels that a first answer would wait for.
.venv/installed: requirements.txt pyproject.toml | $(BIN)/pip
	@echo "Installing Centerwise's libraries into .venv. This takes about a minute, once."
	$(BIN)/pip install -q --no-compile -r requirements.txt -e .
	@echo "Compiling the numerical code for this computer."
	@$(BIN)/python -m compileall -qq -x '/tests/' .venv/lib & $(BIN)/python -c '$(FIRST_ANSWER)' && wait
	@touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/pip install -q -r requirements-dev.txt
	@touch $@
