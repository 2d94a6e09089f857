PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# Where the tests and benchmarks keep the embedding model.
MODELS ?= $(CURDIR)/.cache/models
JOBS ?= -n auto --dist worksteal
# The tests flush to disk all the time, so they use memory where it is roomy and can run programs.
SCRATCH ?= $(shell findmnt -bnO rw,nonoexec -o AVAIL /dev/shm 2>/dev/null | awk '$$1 > 2e9 { print "/dev/shm"; exit }')
TESTING = $(if $(SCRATCH),TMPDIR="$(SCRATCH)") LOREWELL_TEST_MODELS="$(MODELS)"
BENCHMARK = PYTHONPATH=tests LOREWELL_MODEL_DIR="$(MODELS)" $(BIN)/python
UV := .cache/uv/bin/uv
LOWEST := .cache/lowest
# What leans hardest on git, and then on each dependency.
GIT_TESTS := tests/systems tests/memory/changes/test_history.py tests/memory/changes/test_erasure.py \
	tests/memory/changes/test_health.py tests/memory/sync/test_syncing.py
DEPENDENCY_TESTS := tests/indexer/test_search.py tests/indexer/test_vectors.py \
	tests/indexer/test_index.py tests/indexer/test_pages.py tests/importers tests/mcp/test_server.py \
	tests/web/test_site.py tests/tui/test_library.py tests/cli/test_help.py tests/cli/test_fetch.py \
	tests/llm/test_providers.py tests/memory/settings tests/memory/validity/test_branches.py \
	tests/memory/validity/test_staleness.py tests/memory/sync/test_merging.py \
	tests/memory/sync/test_owners_git.py tests/memory/team/test_sharing.py tests/release/test_samples.py
SQLITE_TESTS := tests/memory/sessions/test_capture.py tests/memory/learning/test_fixes.py \
	tests/memory/core/test_state.py tests/memory/core/test_private_by_default.py tests/llm/test_jobs.py
OLD_SQLITE := .cache/sqlite-oldest/lib/libsqlite3.so.0

# The tests start thousands of processes, and each would compile the source anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-slow test-hosts test-browser test-systems test-resolve lint format model bench bench-smoke stress screenshot clean

run: $(READY)
	@$(BIN)/lorewell

test: model
	$(TESTING) $(BIN)/pytest -q $(JOBS) -m "not (slow or hosts or browser)" $(ARGS)

test-slow: model
	$(TESTING) $(BIN)/pytest -q $(JOBS) -m slow $(ARGS)

# Real agent hosts against a scripted model. Needs Linux and npm.
test-hosts: model
	LOREWELL_TEST_MODELS="$(MODELS)" $(BIN)/pytest -q -m hosts $(ARGS)

# Needs Chromium on the PATH.
test-browser: $(READY)
	$(BIN)/pytest -q -m browser $(ARGS)

# The lowest dependencies with the oldest git, then the newest git and the oldest SQLite. Needs micromamba.
test-systems: model $(LOWEST)/.ready .cache/git-oldest/bin/git .cache/git-newest/bin/git $(OLD_SQLITE)
	PATH="$(CURDIR)/.cache/git-oldest/bin:$$PATH" $(TESTING) \
		$(LOWEST)/bin/pytest -q $(JOBS) $(GIT_TESTS) $(DEPENDENCY_TESTS) $(ARGS)
	PATH="$(CURDIR)/.cache/git-newest/bin:$$PATH" $(TESTING) \
		$(BIN)/pytest -q $(JOBS) $(GIT_TESTS) $(ARGS)
	OLD_SQLITE="$(CURDIR)/$(OLD_SQLITE)" PYTHONPATH=tests $(TESTING) \
		$(BIN)/pytest -q $(JOBS) -p systems.old_sqlite -m "not slow" $(SQLITE_TESTS) $(ARGS)

# Whether each system and Python has wheels of every dependency.
test-resolve: $(UV)
	$(PYTHON) tests/systems/resolve.py $(UV)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python tests/layers.py

format: $(READY)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# Offline, the tests that need the model are skipped. With CI set they fail instead.
model: $(READY)
	-LOREWELL_HOME="$(CURDIR)/.cache/home" LOREWELL_MODEL_DIR="$(MODELS)" $(BIN)/lorewell model fetch

# NAME is a script in benchmarks/; see docs/benchmarks.md.
NAME ?= speed
bench: model
	$(BENCHMARK) benchmarks/$(NAME).py $(ARGS)

# That every benchmark still loads, and that those which need no data still run.
bench-smoke: model
	PYTHONPATH=tests:benchmarks $(BIN)/python -c "import $(shell ls benchmarks | sed -n 's/\.py$$//p' | paste -sd,)"
	$(BENCHMARK) benchmarks/waiting.py --pages 200 --runs 3
	$(BENCHMARK) benchmarks/quality.py benchmarks/sets
	$(BENCHMARK) benchmarks/contradictions.py
	$(BENCHMARK) benchmarks/redaction.py
	$(BENCHMARK) benchmarks/import_memory.py --megabytes 1

stress: model
	$(BENCHMARK) benchmarks/stress.py $(ARGS)

screenshot: $(READY)
	$(BIN)/python tests/tui/screenshot.py docs/screenshot.svg

clean:
	rm -rf .venv .cache dist

# An older pip writes launchers that import `re`, which is half of Python's start.
$(READY): pyproject.toml models.lock $(wildcard themes/*)
	@if command -v uv >/dev/null; then \
		uv venv --quiet --allow-existing --python "$(PYTHON)" .venv && \
		uv pip install --quiet --compile-bytecode --python .venv --reinstall-package lorewell -e ".[dev]"; \
	else \
		$(PYTHON) -m venv .venv && $(BIN)/python -m pip install --quiet "pip>=25.2" && \
		$(BIN)/python -m pip install --quiet -e ".[dev]"; \
	fi
	@touch $@

$(UV):
	$(PYTHON) -m venv .cache/uv && .cache/uv/bin/pip install --quiet "uv>=0.13,<1"

$(LOWEST)/.ready: pyproject.toml models.lock $(wildcard themes/*) | $(UV)
	$(UV) venv --quiet --clear --python "$(PYTHON)" $(LOWEST)
	$(UV) pip install --quiet --compile-bytecode --python $(LOWEST) --resolution lowest-direct -e ".[dev]"
	@touch $@

.cache/git-oldest/bin/git:
	micromamba create --quiet --yes --prefix "$(CURDIR)/.cache/git-oldest" -c conda-forge git=2.34

.cache/git-newest/bin/git:
	micromamba create --quiet --yes --prefix "$(CURDIR)/.cache/git-newest" -c conda-forge "git>=2.48"

$(OLD_SQLITE):
	micromamba create --quiet --yes --prefix "$(CURDIR)/.cache/sqlite-oldest" -c conda-forge sqlite=3.34
