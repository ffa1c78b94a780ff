PYTHON ?= python3
BIN := .venv/bin

.PHONY: lab test test-problems test-seeds lint bench

lab: .venv/has-course
	$(BIN)/vi-course lab $(ARGS)

# One BLAS thread each, since the tests already fill the cores. They start hundreds of processes,
# and the sandbox's can't keep what they compile. Reordering would leave the longest tests for last.
test: .venv/has-test
	$(BIN)/python -m compileall -q vi_helpers
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadscope --no-loadscope-reorder $(ARGS)

# `test` tries a few draws of each family of problems, and this tries 200.
test-problems: .venv/has-test
	DRAWS=200 OMP_NUM_THREADS=1 $(BIN)/pytest -n auto tests/chapters -k "every_family or _problems" $(ARGS)

# `test` gives each slow test of something random a seed or two, and this gives it all of them.
test-seeds: .venv/has-test
	SEEDS=10 OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadscope -rP $$(grep -rl --include='test_*.py' '^from seeds' tests) $(ARGS)

lint: .venv/has-dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx eslint
	$(BIN)/vi-course build --check

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(ARGS)

node_modules: package.json
	npm install --no-package-lock --no-audit --no-fund
	touch $@

.venv/has-course: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("The course needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/has-%: .venv/has-course
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
