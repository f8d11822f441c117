PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SUMMARY := build/bench/summary.md
# Not the wrong programs, the compiler's own output, or the sources of released packages.
SOURCES := bench examples kcc runtime golden/free golden/passes $(filter-out tests/format%,$(wildcard tests/*/)) \
	$(filter-out %.adjoint.k,$(wildcard golden/stages/*.k))
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: demo test test-windows lint bench golden support clean

demo: $(VENV)/.installed
	$(BIN)/kcc grad examples/pendulum.k -o build/pendulum.kmod
	$(BIN)/python examples/pendulum.py build/pendulum.kmod

test: lint
	$(BIN)/python -m pytest -n auto --dist worksteal -q

test-windows: $(VENV)/.installed
	tests/windows.sh $(VENV)

lint: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/kcc fmt --check $(SOURCES)
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

bench: $(VENV)/.bench
	rm -f $(SUMMARY)
	status=0; measure() { $(BIN)/python "$$@" --summary $(SUMMARY) || status=1; }; \
	measure bench/run.py; \
	$(BIN)/python bench/overheads.py --on auto --on cpu || status=1; \
	$(BIN)/python bench/frameworks.py || status=1; \
	$(BIN)/python bench/build_time.py || status=1; \
	$(BIN)/python bench/editor.py || status=1; \
	if command -v nvidia-smi >/dev/null; then $(BIN)/python bench/first_launch.py || status=1; fi; \
	if command -v nvidia-smi >/dev/null; then $(BIN)/python bench/c_launch.py || status=1; fi; \
	for file in bench/forms.k bench/naive.k; do \
		measure bench/forms.py --file $$file; \
		if command -v nvidia-smi >/dev/null; then measure bench/forms.py --file $$file --on cpu; fi; \
	done; \
	measure bench/autodiff.py; \
	measure bench/ml.py; \
	measure bench/matrices.py; \
	if command -v nvidia-smi >/dev/null; then measure bench/matrices.py --on cpu; fi; \
	if command -v nvidia-smi >/dev/null; then measure bench/decoder.py; fi; \
	measure bench/library.py; \
	if command -v nvidia-smi >/dev/null; then measure bench/library.py --on cpu; fi; \
	echo; cat $(SUMMARY); exit $$status

golden: $(VENV)/.tools
	KCC_REFRESH_GOLDEN=1 $(BIN)/python -m pytest -q tests/test_golden.py tests/opt/test_passes.py \
		tests/front/test_diagnostics.py tests/std/test_reference.py

support: $(VENV)/.tools
	$(BIN)/python runtime/build_support.py

clean:
	rm -rf $(VENV) build

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "kcc needs Python 3.11 or later, which $(PYTHON) is not: run make PYTHON=python3.12, say" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[cuda,vulkan,metal]'
	touch $@

$(VENV)/.tools: $(VENV)/.installed tests/install-tools.sh
	$(BIN)/python -m pip install -q -e '.[examples,lsp,test]'
	sh tests/install-tools.sh $(VENV)
	touch $@

$(VENV)/.bench: $(VENV)/.installed
	$(BIN)/python -m pip install -q -e '.[bench,lsp]'
	if command -v nvidia-smi >/dev/null; then $(BIN)/python -m pip install -q -e '.[bench-cuda]'; fi
	touch $@
