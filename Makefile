PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# Where the tests and benchmarks keep the embedding model.
MODELS ?= $(CURDIR)/.cache/models

# The tests start thousands of processes, and each would compile the source anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-hosts test-browser lint format model bench stress screenshot clean

run: $(READY)
	@$(BIN)/lorewell

test: model
	LOREWELL_TEST_MODELS="$(MODELS)" $(BIN)/pytest -q -n 2 $(ARGS)

# Real agent hosts against a scripted model. Needs Linux and npm.
test-hosts: model
	LOREWELL_TEST_MODELS="$(MODELS)" $(BIN)/pytest -q -m hosts $(ARGS)

# Needs Chromium on the PATH.
test-browser: $(READY)
	$(BIN)/pytest -q -m browser $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# Offline, the tests that need the model are skipped. With CI set they fail instead.
model: $(READY)
	-LOREWELL_HOME="$(CURDIR)/.cache/home" LOREWELL_MODEL_DIR="$(MODELS)" $(BIN)/lorewell model fetch

# DATA is a folder of retrieval sets; see docs/benchmarks.md.
bench: model
	LOREWELL_MODEL_DIR="$(MODELS)" $(BIN)/python tests/benchmarks/speed.py $(ARGS)
	$(if $(DATA),LOREWELL_MODEL_DIR="$(MODELS)" $(BIN)/python tests/benchmarks/quality.py "$(DATA)")

stress: model
	LOREWELL_MODEL_DIR="$(MODELS)" $(BIN)/python tests/benchmarks/stress.py $(ARGS)

screenshot: $(READY)
	$(BIN)/python tests/tui/screenshot.py docs/screenshot.svg

clean:
	rm -rf .venv .cache dist

$(READY): pyproject.toml models.lock $(wildcard themes/*)
	@if command -v uv >/dev/null; then \
		uv venv --quiet --allow-existing --python "$(PYTHON)" .venv && \
		uv pip install --quiet --compile-bytecode --python .venv --reinstall-package lorewell -e ".[dev]"; \
	else \
		$(PYTHON) -m venv .venv && $(BIN)/python -m pip install --quiet -e ".[dev]"; \
	fi
	@touch $@
