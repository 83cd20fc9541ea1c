PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: serve install test lint constraints

# Flags for `leafwise serve` go in ARGS: make serve ARGS="--port 9000"
serve: .venv/.service
	@exec $(BIN)/leafwise serve $(ARGS)

install: .venv/.development

test: .venv/.development
	$(BIN)/pytest $(ARGS)

lint: .venv/.development node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

# Pins the newest versions that pyproject.toml allows.
constraints:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --upgrade \
		--no-header --no-annotate --quiet --output-file constraints.txt

node_modules/.package-lock.json: package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund

# The target is pip, which comes last: a .venv that was left half made is made again.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "Leafwise needs Python 3.11 to 3.14. Name one: make PYTHON=python3.12")'
	@$(PYTHON) -c 'import sys, importlib.util as u; sys.exit(not u.find_spec("ensurepip") and "This Python cannot make a virtual environment. On Debian or Ubuntu: sudo apt install python%d.%d-venv" % sys.version_info[:2])'
	$(PYTHON) -m venv --clear .venv

.venv/.service: pyproject.toml constraints.txt $(BIN)/pip
	$(PIP) --editable '.[heic,gis,s3,plots]'
	@touch $@

.venv/.development: pyproject.toml constraints.txt $(BIN)/pip
	$(PIP) --editable '.[heic,gis,s3,plots,dev]'
	@touch .venv/.service $@
