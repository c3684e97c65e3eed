PYTHON ?= python3
BIN := .venv/bin
UV := $(or $(shell command -v uv),.tools/uv/bin/uv)
READY := .venv/.ready
HOSTS := .tools/hosts
HERMES := .tools/hermes
POSTGRES := .tools/postgres
WINDOWS := .tools/windows/python

# Tests start many processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: bundles coverage demo docs reference test test-browser test-hosts test-postgres test-upgrade test-wheels test-windows lint format constraints

demo: $(READY)
	$(BIN)/hindbrain demo

test: $(READY)
	PYTHONWARNDEFAULTENCODING=1 $(BIN)/pytest -q -n auto --maxprocesses 4 $(TEST_OPTIONS)

coverage: TEST_OPTIONS := --cov
coverage: test

test-browser: $(READY)
	$(BIN)/pytest -q tests/browser

test-hosts: $(READY) $(HOSTS)/.ready $(HERMES)/.ready
	PATH="$(abspath $(dir $(UV))):$$PATH" $(BIN)/pytest -q -n 2 tests/real_hosts

test-postgres: $(READY) $(if $(HINDBRAIN_TEST_POSTGRES),,$(POSTGRES)/bin/initdb)
	$(BIN)/pytest -q -m postgres

test-upgrade: $(READY)
	$(BIN)/pytest -q tests/upgrade

test-wheels: $(READY)
	$(BIN)/python tools/check_wheels.py $(UV)

test-windows: $(READY) $(WINDOWS)/bcryptprimitives.dll
	$(UV) pip install -q --python .venv --python-platform x86_64-pc-windows-msvc --python-version 3.11 \
		--target $(WINDOWS)/Lib/site-packages --compile-bytecode -c constraints.txt --reinstall-package hindbrain \
		'.[postgres]' hypothesis pytest pytest-snapshot pytest-xdist
	cache=$$($(BIN)/python tools/fetch_model.py) && \
		HF_HUB_CACHE="Z:$$cache" tools/wine_python.sh -m pytest -q -n 2 @tests/windows/suite.txt

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix-only -q .
	$(BIN)/ruff format -q .

docs: $(READY)
	$(BIN)/mkdocs build --strict

reference: $(READY)
	$(BIN)/python tools/make_reference.py

bundles: $(READY)
	$(BIN)/python tools/make_bundles.py

constraints: | $(UV)
	$(UV) pip compile -q --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev --group docs -o constraints.txt pyproject.toml

$(READY): pyproject.toml constraints.txt | $(UV)
	$(UV) venv -q --allow-existing --python $(PYTHON) .venv
	$(UV) pip install -q --python .venv --compile-bytecode -c constraints.txt --group dev --group docs -e '.[postgres]'
	touch $@

$(HOSTS)/.ready: tests/real_hosts/package.json
	mkdir -p $(HOSTS)
	cp $< $(HOSTS)
	cd $(HOSTS) && npm install --no-package-lock --no-audit --no-fund --loglevel=error
	touch $@

$(HERMES)/.ready: tests/real_hosts/requirements.txt | $(UV)
	$(UV) venv -q --allow-existing --python '>=3.11,<3.14' $(HERMES)
	$(UV) pip install -q --python $(HERMES) --compile-bytecode -r $<
	touch $@

$(POSTGRES)/bin/initdb:
	@command -v micromamba >/dev/null || { echo "Install micromamba, which fetches PostgreSQL, or set" \
		"HINDBRAIN_TEST_POSTGRES to a superuser's URL on a server that has pgvector." >&2; exit 1; }
	micromamba create -q -y -p $(abspath $(POSTGRES)) --override-channels -c conda-forge postgresql=18 'pgvector>=0.8'

# Python 3.12 calls functions that Wine 8 lacks.
$(WINDOWS)/python.exe:
	CONDA_OVERRIDE_WIN=10 micromamba create -q -y -p $(abspath $(WINDOWS)) --platform win-64 --override-channels \
		-c conda-forge python=3.11

$(WINDOWS)/bcryptprimitives.dll: tools/wine_random.c | $(WINDOWS)/python.exe
	x86_64-w64-mingw32-gcc -shared -o $@ $< -ladvapi32

.tools/uv/bin/uv:
	$(PYTHON) tools/fetch_uv.py .tools/uv
