PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-model lint docs

demo: .venv/installed
	@$(BIN)/python fixtures/build_demo.py build/demo
	@$(BIN)/differential plan -C build/demo

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto -rs

test-model: .venv/installed-dev
	$(BIN)/python bench/real_model.py build/model

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/installed-dev
	$(BIN)/python -m tests.generated_docs

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@$(BIN)/python -m compileall -q differential
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@$(BIN)/python -m compileall -q differential
	@touch $@ .venv/installed
