PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test bench

demo: .venv/installed
	$(BIN)/reasoner < examples/retraction.txt

test: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q -n 2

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
