# Each target sets up what it needs in .venv. Pass options with ARGS, as in
#   make test ARGS="tests/cli"     make demo ARGS="--model openai:gpt-4o-mini"
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test faults lint

demo: $(VENV)/installed-all
	$(BIN)/python cookbook/demo.py $(ARGS)

test: $(VENV)/installed-dev
	$(BIN)/python -m pytest -n 2 $(ARGS)

# `make test` runs a subset of these. FAULTS_SEED=1 draws other kills, damage and calls.
faults: $(VENV)/installed-dev
	FAULTS=full $(BIN)/python -m pytest -n 2 -raP tests/faults $(ARGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)
