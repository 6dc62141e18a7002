# Every target sets up .venv first. Choose the interpreter with: make run PYTHON=python3.12
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test lint format samples docs bench

run: $(READY)  ## Open the dashboard. Pass arguments with ARGS="--port 8600 my_log.csv"
	$(BIN)/rewards $(ARGS)

test: lint  ## Linters, then every test, in Chromium too
	sh scripts/chromium.sh >/dev/null
	$(BIN)/pytest $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

samples: $(READY)  ## Record sample_runs/ again
	$(BIN)/rewards simulate trading --seed 0 --overwrite -o sample_runs/trading
	$(BIN)/rewards simulate grid --seed 0 --overwrite -o sample_runs/grid
	$(BIN)/rewards measure scripts/text_sample/completions.csv --overwrite -o sample_runs/text \
		--note "This sample's texts are model-written, and its ESL flags are illustrative."

docs: $(READY)  ## Make the README's pictures and the table of grid terms again
	$(BIN)/python -m scripts.grid_terms
	$(BIN)/python -m scripts.screenshot
	$(BIN)/python -m scripts.animation

bench: $(READY)  ## Speed, as ratios measured side by side
	$(BIN)/python -m compileall -q rewards  # as an install does
	$(BIN)/python -m benchmarks $(ARGS)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Reward Desk needs Python 3.11 or newer. Name one: make $(MAKECMDGOALS) PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[dev,models,minari,tensorboard,train,dask]"
	touch $@
