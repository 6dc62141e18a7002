# Every target sets up .venv first. Choose the interpreter with: make run PYTHON=python3.12
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
MUJOCO_GL ?= osmesa

# Node comes from a wheel in .venv, and only the targets that bundle or check the browser code use it.
WITH_NODE := PATH="$(CURDIR)/$(BIN):$(CURDIR)/node_modules/.bin:$$PATH"
NODE_READY := node_modules/.ready
WEB := rewards/ui/web
ESBUILD := $(WITH_NODE) esbuild $(WEB)/entries/*.js --bundle --format=esm --log-level=warning \
	--banner:js="// Generated from $(WEB)/entries by: make bundles"

# The extras that need no torch.
LIGHT_EXTRAS := minari,tensorboard,xlsx,dask,notebook
LOWEST := build/lower-bounds
LOWEST_TOOLS := pytest hypothesis box2d duckdb highway-env imageio mujoco polars psutil
# Where the libraries do the work: reading, storing, recording and Dask. For more: make lower-bounds ARGS=tests/audit
LOWEST_TESTS := tests/io tests/record tests/core/test_spec.py tests/core/test_storage.py tests/scale/test_dask.py \
	tests/present/test_stories.py tests/ui/test_uploads.py --ignore-glob='*export*'

# Most of what is installed is never imported, so Python compiles a module on its first use, and must keep the result.
unexport PYTHONDONTWRITEBYTECODE

# Each worker has a core, and so needs one thread.
IN_PARALLEL := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --dist=worksteal --quiet

LINTERS := lint-types lint-style lint-imports lint-web lint-bundles

.PHONY: run check test lint $(LINTERS) quick-tests lower-bounds format bundles samples docs accessibility bench

run: $(READY)  ## Open the dashboard. Pass arguments with ARGS="--port 8600 my_log.csv"
	$(BIN)/rewards $(ARGS)

check: $(NODE_READY)  ## Linters, and the tests that need no browser, model or training, less a few slow ones
	@$(MAKE) --no-print-directory --jobs $(LINTERS) quick-tests

# A browser test has a server and a browser of its own, so two run at a time. Their files go in order of name:
# by default those with the fewest tests go last, and the slow test_install.py would end the run alone.
test: lint  ## Linters, then every test, in Chromium too
	sh scripts/chromium.sh >/dev/null
ifdef ARGS
	$(BIN)/pytest $(ARGS)
else
	$(IN_PARALLEL) -m "not browser"
	$(IN_PARALLEL) tests/browser --numprocesses=2 --dist=loadfile --no-loadscope-reorder
endif

quick-tests: $(READY)
	$(IN_PARALLEL) --quick $(ARGS)

# uv, since pip can't pick the oldest version that a range allows. The test tools come last, and keep what is installed.
lower-bounds:  ## Test with the oldest versions that pyproject.toml allows, less the extras that need torch
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet --constraint constraints.txt uv
	$(LOWEST)/bin/uv pip install --python $(LOWEST) --resolution lowest-direct --editable ".[$(LIGHT_EXTRAS)]"
	$(LOWEST)/bin/uv pip install --python $(LOWEST) $(LOWEST_TOOLS)
	OMP_NUM_THREADS=1 $(LOWEST)/bin/pytest $(LOWEST_TESTS) --quiet $(ARGS)

lint: $(NODE_READY)
	@$(MAKE) --no-print-directory --jobs $(LINTERS)

lint-types: $(READY)
	$(BIN)/mypy

lint-style: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

lint-imports: $(READY)
	$(BIN)/lint-imports

lint-web: $(NODE_READY)
	$(WITH_NODE) eslint $(WEB)
	$(WITH_NODE) tsc

lint-bundles: $(NODE_READY)
	rm -rf build/bundles
	$(ESBUILD) --outdir=build/bundles
	@diff -rq build/bundles $(WEB)/bundles || { echo "The bundles are stale. Run: make bundles"; exit 1; }

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

bundles: $(NODE_READY)  ## Bundle the browser code again. Commit the result
	rm -rf $(WEB)/bundles
	$(ESBUILD) --outdir=$(WEB)/bundles

samples: $(READY)  ## Record sample_runs/ again
	$(BIN)/rewards simulate trading --seed 0 --overwrite -o sample_runs/trading
	$(BIN)/rewards simulate grid --seed 0 --overwrite -o sample_runs/grid
	$(BIN)/rewards measure scripts/text_sample/completions.csv --overwrite -o sample_runs/text \
		--note "This sample's texts are model-written, and its ESL flags are illustrative."
	@$(BIN)/python -c 'import ctypes.util, sys; sys.exit("$(MUJOCO_GL)" == "osmesa" and not ctypes.util.find_library("OSMesa"))' || \
		{ echo "The robot's pictures need OSMesa (apt install libosmesa6). Or name another of MuJoCo's renderers: make samples MUJOCO_GL=glfw"; exit 1; }
	MUJOCO_GL=$(MUJOCO_GL) $(BIN)/python -m scripts.robot_sample sample_runs/robot
	$(BIN)/python -m scripts.car_sample sample_runs/car

docs: $(READY)  ## Make the manual's pictures and generated tables again
	$(BIN)/python -m scripts.doc_tables
	$(BIN)/python -m scripts.screenshot
	$(BIN)/python -m scripts.animation

accessibility: $(NODE_READY)  ## Run axe-core on every page and on a report. For some: ARGS="tune-grid report-text"
	$(BIN)/python -m scripts.accessibility $(ARGS)

bench: $(READY)  ## Speed, as ratios measured side by side
	$(BIN)/python -m compileall -q rewards  # as an install does
	$(BIN)/python -m benchmarks $(ARGS)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Reward Desk needs Python 3.11 or newer. Name one: make $(MAKECMDGOALS) PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --no-compile --constraint constraints.txt --editable ".[dev,models,train,$(LIGHT_EXTRAS)]"
	touch $@

$(NODE_READY): package.json package-lock.json | $(READY)
	$(WITH_NODE) npm ci
	touch $@
