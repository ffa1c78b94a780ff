PYTHON ?= python3
BIN := .venv/bin

# One BLAS thread each, since the tests already fill the cores. Reordering would leave the longest
# tests for last.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadscope --no-loadscope-reorder

.PHONY: lab book quick test test-long test-book test-colab compiled lint bench

lab: .venv/has-course
	$(BIN)/vi-course lab $(ARGS)

book: .venv/has-book
	$(BIN)/vi-course book --out build/book $(ARGS)
	$(BIN)/python -m http.server --bind 127.0.0.1 --directory build/book

quick: compiled
	$(PYTEST) -m "not slow and not long and not book" tests $(ARGS)

test: compiled
	$(PYTEST) -m "not long and not book" $(ARGS)

test-long: compiled
	ALL_SEEDS=1 $(PYTEST) -m "(long or seeded) and not book" $(ARGS)

test-book: compiled node_modules
	$(BIN)/vi-course book --out build/test-site/course --term tests/book/term/term.toml
	$(PYTEST) -m book tests $(ARGS)

test-colab: .venv/has-test .venv-colab/has-course
	OMP_NUM_THREADS=1 $(BIN)/pytest tests/on_colab.py -m "not long" $(ARGS)

# The tests start hundreds of processes, and those in the sandbox can't keep what they compile.
compiled: .venv/has-test
	$(BIN)/python -m compileall -q vi_helpers

lint: .venv/has-dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx eslint
	$(BIN)/vi-course build --check

bench: .venv/has-bench .venv/has-book
	$(BIN)/python -m benchmarks $(ARGS)

node_modules: package.json
	npm install --no-package-lock --no-audit --no-fund
	touch $@

.venv/has-course: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("The course needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv-colab/has-course: pyproject.toml tests/colab-requirements.txt
	$(PYTHON) -m venv --clear .venv-colab
	.venv-colab/bin/python -m pip install --quiet --no-compile -r tests/colab-requirements.txt
	.venv-colab/bin/python -m pip install --quiet --no-compile --editable .
	touch $@

.venv/has-%: .venv/has-course
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
