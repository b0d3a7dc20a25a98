PYTHON ?= python3
# A folder that holds BSDS500 in bsds500/, for the benchmarks.
DATA ?= ../shared/data
BIN := .venv/bin
# The ends of the supported range: that of requires-python, and the last that Numba supports.
PYTHON_oldest := $(shell sed -n 's/^requires-python = ">=\(.*\)"/\1/p' pyproject.toml)
PYTHON_newest := 3.15
IN_PARALLEL := -n auto --maxprocesses 4 --dist loadfile
INSTALL_WHEELS = $(BIN)/uv pip install --quiet --python $(@D) --upgrade --only-binary :all: \
	--editable '.[all]' --group test
# What leans most on other libraries.
TESTS ?= tests/io tests/distributed

.PHONY: demo test test-bounds test-plain test-oldest test-newest lint docs pictures bench

demo: .venv/.base
	$(BIN)/regionkit segment src/regionkit/data/coffee.jpg \
		-o coffee.labels.tif -o coffee.html --overlay coffee.overlay.png

test: .venv/.test
	$(BIN)/pytest $(IN_PARALLEL)

test-bounds: .venv/.test
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest $(IN_PARALLEL) -q

# Uncompiled, only small inputs are quick. The docstrings have those, but training is never quick.
test-plain: .venv/.test
	NUMBA_DISABLE_JIT=1 $(BIN)/pytest -q -W error::RuntimeWarning src tests/core \
		--ignore tests/core/test_threads.py --ignore src/regionkit/train

test-oldest test-newest: test-%: .venv-%/.test
	.venv-$*/bin/pytest $(IN_PARALLEL) -q $(TESTS)

lint: .venv/.test .venv/.lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python .ci/check_imports.py

docs: .venv/.docs
	$(BIN)/sphinx-build --fail-on-warning --fresh-env docs build/docs

pictures: .venv/.test .venv/.bench
	$(BIN)/python -m docs.draw_pictures

# fast-slic builds from source, against the NumPy and Cython installed before it.
bench: .venv/.test .venv/.bench
	$(BIN)/pip install --quiet --no-build-isolation fast-slic
	$(BIN)/python -m benchmarks $(DATA) $(TOPICS)

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'pip>=25.1'
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/.%: .venv/.base
	$(BIN)/pip install --quiet --editable '.[all]' --group $*
	touch $@

# Each dependency at exactly the lower bound that pyproject.toml declares.
.venv-oldest/.test: .venv/.environments
	$(BIN)/uv venv --quiet --allow-existing --python $(PYTHON_oldest) $(@D)
	$(BIN)/uv pip compile --quiet --python $(@D) pyproject.toml --all-extras --no-deps \
		--resolution lowest-direct > $(@D)/bounds.txt
	$(INSTALL_WHEELS) --constraints $(@D)/bounds.txt
	touch $@

.venv-newest/.test: .venv/.environments
	$(BIN)/uv venv --quiet --allow-existing --python $(PYTHON_newest) $(@D)
	$(INSTALL_WHEELS)
	touch $@
