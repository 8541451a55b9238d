# Every target sets up .venv by itself. The README has the same commands without make.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed
# Notebooks start "python" from the path, so the environment has to come first on it.
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: book pdf test lab quick lint unit site-test wheel-test seeds clean

book: $(READY)
	$(BIN)/jupyter-book build . --warningiserror --keep-going
	@echo "The book is at $(CURDIR)/_build/html/index.html"

# It needs XeLaTeX: see docs/publishing.md.
pdf: $(READY)
	@command -v xelatex >/dev/null && command -v latexmk >/dev/null || \
		{ echo "The PDF needs xelatex and latexmk. See docs/publishing.md."; exit 1; }
	LATEXMKOPTS="-silent -halt-on-error" $(BIN)/jupyter-book build . --warningiserror --keep-going --builder pdflatex
	@echo "The book is at $(CURDIR)/_build/latex/rbm-tutor.pdf"

test: unit
	RBM_TUTOR_TRY_WIDGETS=1 $(BIN)/pytest --nbval-lax --nbval-current-env book/*.ipynb

lab: $(READY)
	$(BIN)/jupyter lab book

quick: lint unit

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	@if command -v actionlint >/dev/null; then echo actionlint; actionlint .github/workflows/*.yml; \
	else echo "The workflows were not checked: actionlint is not installed."; fi

unit: $(READY)
	$(BIN)/pytest

site-test: book
	$(BIN)/pytest -m site tests/lab
	$(BIN)/pytest -m site tests/site

wheel-test: $(READY)
	$(BIN)/python scripts/check_wheel.py

seeds: $(READY)
	$(BIN)/python scripts/run_chapters.py

clean:
	rm -rf _build

# With CPU_ONLY=1, torch comes from PyTorch's own index, without the CUDA libraries. The pip
# that comes with Python 3.11 rejects packages there for the spelling of their names.
$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(if $(CPU_ONLY),$(BIN)/python -m pip install --upgrade pip)
	$(if $(CPU_ONLY),$(BIN)/pip install torch torchvision --index-url https://download.pytorch.org/whl/cpu)
	$(BIN)/pip install -e ".[book,dev]"
	touch $@
