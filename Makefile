PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
LOWEST := .venv-lowest
# Without npm, the tests that need these packages are skipped.
NPM_MANIFESTS := $(if $(shell command -v npm),$(wildcard tests/package.json examples/*/package.json))
NPM_PACKAGES := $(NPM_MANIFESTS:package.json=node_modules/.installed)

.PHONY: site serve check npm-packages test test-lowest test-wine lint reference falsification record bench bench-finishing

site: $(VENV)/.has-mcp
	$(BIN)/mkdocs build --strict

serve: $(VENV)/.has-mcp
	$(BIN)/mkdocs serve

check: lint $(NPM_PACKAGES)
	$(BIN)/pytest -n auto --dist loadfile -m 'not slow'

npm-packages: $(NPM_PACKAGES)

test: $(VENV)/.has-test $(NPM_PACKAGES) .venv-mcp1/.installed
	$(BIN)/pytest -n auto --dist loadfile

# Tests that use each dependency and web framework, at the lowest version that pyproject.toml declares. Needs Python 3.11.
# tests.txt leaves out the slowest, and those for what the old frameworks lack.
test-lowest: $(LOWEST)/.installed
	$(LOWEST)/bin/python -m pytest -q -p no:cacheprovider @tests/lowest/tests.txt

# Needs Wine and micromamba, and installs the rest into .wine/.
# portable.txt leaves out tests that need a Unix program or module, a symbolic link, or a library that Wine 8 cannot load.
test-wine:
	PYTHON=$(PYTHON) tests/windows/under-wine -m pytest tests/windows tests/run/test_cases.py -k windows
	PYTHON=$(PYTHON) tests/windows/under-wine -m pytest @tests/windows/portable.txt

lint: $(VENV)/.has-test $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: $(VENV)/.has-test
	PYTHONPATH=tests $(BIN)/python -m manual.reference

falsification: $(VENV)/.has-test $(NPM_PACKAGES)
	PYTHONPATH=tests $(BIN)/python -m falsification.counts $(CATALOGS)

record: $(VENV)/.has-mcp
	$(BIN)/refusals verify --record
	$(BIN)/refusals verify --record --catalog plugin/refusals/own_catalog
	PATH="$(CURDIR)/.tools/bin:$$PATH" $(BIN)/refusals verify --record --catalog examples/meilisearch/catalog
	$(BIN)/refusals generate typescript --output examples/vendor-node/errors.ts

bench: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks

bench-finishing: $(VENV)/.has-mcp
	PATH="$(CURDIR)/.tools/bin:$$PATH" $(BIN)/python -m benchmarks.finishing

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

# One stamp for each extra, so that a target installs only what it needs, and only once.
$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@

# Version 1 of the MCP SDK cannot share an environment with version 2.
.venv-mcp1/.installed: | $(BIN)/python
	$(PYTHON) -m venv --without-pip $(@D)
	$(BIN)/python -m pip --python $(@D)/bin/python install --quiet --no-compile 'mcp<2'
	touch $@

# Not the whole test extra: some of its packages need later versions.
$(LOWEST)/.installed: pyproject.toml tests/lowest/constraints.py
	$(PYTHON) -m venv --clear $(LOWEST)
	$(PYTHON) tests/lowest/constraints.py >$(LOWEST)/constraints.txt
	$(LOWEST)/bin/python -m pip install --quiet --no-compile --constraint $(LOWEST)/constraints.txt --editable '.[mcp]' \
		beautifulsoup4 django django-filter djangorestframework fastapi flask hypothesis playwright pytest pytest-xdist
	touch $@

%/node_modules/.installed: %/package.json
	npm install --prefix $* --include=dev --no-package-lock --no-audit --no-fund --loglevel=error
	touch $@
