# Each target sets up what it needs in .venv. Pass options with ARGS, as in
#   make test ARGS="tests/cli"     make demo ARGS="--model openai:gpt-4o-mini"
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# The newest Python for which every dependency has wheels.
SECOND_PYTHON ?= python3.14
SECOND := $(VENV)/second
SECOND_TESTS := compatibility langchain_adapter llamaindex_adapter mcp_server tools \
	openai_agents_adapter pydantic_ai_adapter \
	dashboard/test_guard.py dashboard/test_routes.py cli/test_everyday.py \
	engine/test_async.py engine/test_verbs.py namespaces/test_sessions.py

.PHONY: demo test test-slow test-all faults lint docs record-api install-second test-second

demo: $(VENV)/installed-all
	$(BIN)/python cookbook/demo.py $(ARGS)

test: $(VENV)/installed-dev
	$(BIN)/python -m pytest -n 2 -m "not slow" $(ARGS)

# What `make test` leaves out: faults, PostgreSQL, a browser, a Chroma server and torch.
test-slow: $(VENV)/installed-dev
	$(BIN)/python -m pytest -n 2 -m slow $(ARGS)

test-all: $(VENV)/installed-dev
	$(BIN)/python -m pytest -n 2 $(ARGS)

# `make test-slow` runs a subset of these. FAULTS_SEED=1 draws other kills, damage and calls.
faults: $(VENV)/installed-dev
	FAULTS=full $(BIN)/python -m pytest -n 2 -raP tests/faults $(ARGS)

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/installed-dev
	$(BIN)/python docs/generate.py

record-api: $(VENV)/installed-dev
	$(BIN)/python -m tests.compatibility.snapshot $(ARGS)

# The second Python, with the lowest version of each framework that pyproject.toml allows.
test-second: install-second
	$(SECOND)/bin/python -m pytest -n 2 $(SECOND_TESTS:%=tests/%) $(ARGS)

install-second: $(SECOND)/installed

# Packages are copied, since NLTK, which LlamaIndex uses, refuses hard-linked data files.
$(SECOND)/installed: pyproject.toml .ci/lowest_frameworks.py
	$(SECOND_PYTHON) -m venv --clear $(SECOND)
	$(SECOND)/bin/python .ci/lowest_frameworks.py >$(SECOND)/pins.txt
	$(SECOND)/bin/python -m pip install --quiet uv
	$(SECOND)/bin/python -m uv pip install --quiet --link-mode copy --editable ".[all]" -r $(SECOND)/pins.txt \
		httpx2 hypothesis langchain-tests pytest pytest-asyncio pytest-xdist
	@touch $@

$(VENV)/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@touch $@

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)
