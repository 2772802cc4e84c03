PYTHON ?= python3
BIN = .venv/bin
FLOORS = build/floors

.PHONY: demo test test-floors bench

demo: .venv/installed
	$(BIN)/reasoner < examples/retraction.txt

test: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2

# The same tests on the oldest versions that setup.cfg allows. Only Python 3.11 and 3.12 have wheels for them all.
test-floors: $(FLOORS)/installed
	$(FLOORS)/bin/python -m pytest -q -n 2

bench: .venv/installed-bench
	$(BIN)/python -m compileall -q kb reasoner
	$(BIN)/python -m benchmarks

.venv/installed: setup.cfg
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	$(BIN)/python -m compileall -q kb reasoner
	touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	touch $@

$(FLOORS)/installed: setup.cfg
	$(PYTHON) -m venv --clear $(FLOORS)
	sed -n 's/^ *\([A-Za-z0-9_-]*\)>=/\1==/p' setup.cfg > $(FLOORS)/constraints.txt
	$(FLOORS)/bin/pip install --quiet --disable-pip-version-check --constraint $(FLOORS)/constraints.txt --editable '.[test]'
	touch $@
