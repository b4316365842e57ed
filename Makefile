PYTHON ?= python3
BIN := .venv/bin
ARGS ?=

.PHONY: run test install reproduce reproduce-gpu

run: .venv/installed
	$(BIN)/python -m lsld_lightning.train $(ARGS)

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

reproduce: .venv/installed
	$(BIN)/python -m lsld_lightning.reproduce hardware=cpu $(ARGS)

reproduce-gpu: .venv/installed
	$(BIN)/python -m lsld_lightning.reproduce hardware=gpu $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv; the first time takes a few minutes."
	$(BIN)/pip install --quiet -c constraints.txt -e .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	@touch $@ .venv/installed
