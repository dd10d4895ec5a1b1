PYTHON ?= python3
VENV := .venv
FRAMEWORKS ?= $(VENV)/frameworks
BIN := $(VENV)/bin

.PHONY: demo test lint zips stock frameworks benchmark browser

demo: $(VENV)/installed
	$(BIN)/numgrade demo

test: lint browser
	$(BIN)/numgrade build --check
	$(BIN)/numgrade verify
	$(BIN)/pytest -q -n auto --dist loadfile --no-loadscope-reorder

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

zips: $(VENV)/installed-dev
	$(BIN)/numgrade build
	$(BIN)/pytest -q tests/zips.py

stock: $(VENV)/installed-dev
	$(BIN)/pytest -q tests/stock.py

frameworks: $(VENV)/installed-dev $(FRAMEWORKS)/installed
	FRAMEWORKS_PYTHON=$(FRAMEWORKS)/bin/python $(BIN)/pytest -q tests/frameworks.py

$(FRAMEWORKS)/installed:
	$(PYTHON) -m venv $(FRAMEWORKS)
	$(FRAMEWORKS)/bin/pip install -q ipykernel jax torch==2.13.0
	touch $@

benchmark: $(VENV)/installed-dev
	$(BIN)/python -m benchmarks

# Without Chromium the tests of pages are skipped, or fail if CI is set.
browser:
	@command -v chromium >/dev/null || [ "$$(id -u)" != 0 ] || ! command -v apt-get >/dev/null \
		|| (apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y chromium)

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@
