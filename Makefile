PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint docs constraints

run: .venv/.installed
	$(BIN)/quoth serve examples --collection examples

test: lint
	sh tests/install-programs.sh
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed-dev
	$(BIN)/python -m tests.support.reference_pages

# Records what is installed. Version labels such as +cpu are cut, since they exist on one platform only.
constraints:
	$(BIN)/pip list --format=freeze --exclude quoth --exclude pip | sed 's/+.*//' > constraints.txt

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) install.py
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt
	$(PYTHON) install.py dev
	touch $@ .venv/.installed
