PYTHON ?= python3
# The URL of an index of torch's CPU builds, which spares Linux a large download. See docs/install.md.
TORCH_INDEX ?=
BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
VENV := .venv/$(BIN)
PEERS := .venv-benchmarks/$(BIN)
# A run is never overwritten, so a second quickstart gets the time in its name.
RUN := runs/quickstart$(if $(wildcard runs/quickstart),$(shell $(PYTHON) -c "import time; print(time.strftime('-%Y%m%d-%H%M%S'))"))
PYTEST := OMP_NUM_THREADS=1 $(VENV)/python -m pytest -q -n 2 --dist worksteal

.PHONY: quickstart test test-slow test-all lint docs benchmark

quickstart: .venv/ready
	$(VENV)/rj train quickstart --out $(RUN)
	$(VENV)/rj eval $(RUN) greedy club expert

test: .venv/ready-dev
	$(PYTEST)

# These also need Node, GCC, Clang, Mono, Chromium and Firefox.
test-slow: .venv/ready-extras node_modules/ready
	$(PYTEST) -m slow

test-all: test test-slow

lint: .venv/ready-extras node_modules/ready docs
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/mypy
	$(VENV)/lint-imports
	npm run --silent lint

docs: .venv/ready-docs
	$(VENV)/mkdocs build
	@echo "Open build/manual/index.html in a browser."

benchmark: .venv/ready-dev .venv-benchmarks/ready
	$(PEERS)/python benchmarks/peers.py docs/images/speed.png
	$(PEERS)/python benchmarks/in_jax.py
	$(VENV)/python benchmarks/training.py docs/images/learning.png
	for name in td scaling solver bots workers other_rules; do $(VENV)/python benchmarks/$$name.py || exit; done

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) tools/make_venv.py .venv
ifneq ($(TORCH_INDEX),)
	$(VENV)/python -m pip install -c constraints.txt --no-deps --index-url "$(TORCH_INDEX)" torch
endif
	$(VENV)/python -m pip install -c constraints.txt -e .
	touch $@

.venv/ready-dev: .venv/ready
	$(VENV)/python -m pip install -c constraints.txt -e ".[dev]"
	touch $@

.venv/ready-docs: .venv/ready
	$(VENV)/python -m pip install -c constraints.txt -e ".[docs]"
	touch $@

.venv/ready-extras: .venv/ready-dev .venv/ready-docs
	$(VENV)/python -m pip install -c constraints.txt -e ".[c,examples,jax,minari,openspiel,ray]"
	touch $@

.venv-benchmarks/ready: benchmarks/requirements.txt constraints.txt
	$(PYTHON) tools/make_venv.py .venv-benchmarks
	$(PEERS)/python -m pip install -c constraints.txt -r benchmarks/requirements.txt
	$(PEERS)/python -m pip install --no-deps -e .
	touch $@

node_modules/ready: package.json
	npm install --no-package-lock --no-audit --no-fund
	touch $@
