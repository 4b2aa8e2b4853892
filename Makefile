# `make demo` needs only Python 3.10 or newer. `make test` also sets up PyTorch and a real ComfyUI, under .host.
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint bench workflows installs

demo: .venv/.base
	$(BIN)/vmg make "$$($(BIN)/vmg fetch dancer.avi)" --bpm 112 --seconds 45 -o out/demo.mp4 --report out/demo.json

test: .venv/.dev
	$(BIN)/python -m pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/.dev
	$(BIN)/python -m benchmarks $(ONLY)

# Exports workflows/api from the templates, through the real editor.
workflows: .venv/.dev
	$(BIN)/python tests/editor.py

# Tries the registry's archive, the wheel and a git install. PYTHONS may name other interpreters for the last two.
installs: .venv/.dev
	$(BIN)/python tests/installs.py $(PYTHONS)

.venv/.base: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/vmg fetch
	touch $@

.venv/.dev: .venv/.base tests/host.py
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	$(BIN)/python tests/host.py
	touch $@
