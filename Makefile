PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run test lint bench messages manual

install: .venv/.installed
	@$(BIN)/python -m compileall -q stockpot transformers pipelines editor
	@$(BIN)/python -m stockpot.languages.compiling

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("Stockpot needs Python 3.11 or newer." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

run: install
	@exec $(BIN)/stockpot serve --data data $(ARGS)

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python manage.py makemigrations --check --dry-run

bench: install
	$(BIN)/python -m benchmarks $(ARGS)

messages: install
	$(BIN)/python -m stockpot.languages

manual: install
	$(BIN)/python -m tests.manual.references
