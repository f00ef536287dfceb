PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PEERS := .cache/bench
OLDEST := .venv-oldest
TASK_TESTS := tests/records tests/engine/test_inlining.py tests/engine/test_shuffle.py \
	tests/engine/test_against_mrjob.py -k "not mrjobs_example"

.PHONY: demo test test-cluster test-oldest lint bench

demo: $(VENV)/.installed
	$(BIN)/mrtools run wordcount streaming_jobs/samples/ferry.txt

test: $(VENV)/.installed-test
	$(BIN)/python -m pytest -q -n auto

test-cluster: $(VENV)/.installed-test
	tests/cluster/with-hadoop $(BIN)/python -m pytest -q tests/cluster

# What a task does, on a Python that cannot install mrtools. Needs MRTOOLS_TEST_OLDEST_PYTHON.
test-oldest: $(OLDEST)/.installed
	$(OLDEST)/bin/python -m pytest -q -n auto $(TASK_TESTS)

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# docs/benchmarks.md says what it needs. SUITES="engine streaming" runs only those.
bench: $(VENV)/.installed-bench $(PEERS)/.installed
	$(BIN)/python -m benchmarks $(SUITES)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	$(BIN)/python -m compileall -q mrtools streaming_jobs
	touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@

$(OLDEST)/.installed:
	"$${MRTOOLS_TEST_OLDEST_PYTHON:?set it to a Python 3.9}" -m venv $(OLDEST)
	$(OLDEST)/bin/python -m pip install -q mrjob==0.7.4 cloudpickle msgspec numpy hypothesis pytest-xdist
	touch $@

# Apart from mrtools: mrjob changes its behaviour when it can import PySpark or ujson.
$(PEERS)/.installed: $(VENV)/.installed
	$(BIN)/python -m venv $(PEERS)/peers
	$(PEERS)/peers/bin/python -m pip install -q "dask[bag]" madoop pyspark
	$(BIN)/python -m pip install -q --upgrade --target $(PEERS)/ujson ujson
	touch $@
