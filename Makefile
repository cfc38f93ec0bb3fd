PYTHON ?= python3
BIN := .venv/bin
PLAIN := .venv/installed-plain
INSTALLED := .venv/installed
RSCRIPT := .tools/r/bin/Rscript

.PHONY: install demo test lint format schemas workflow lock r bench calibration accuracy

install: $(INSTALLED)

include containers/containers.mk tests/workflow/workflow.mk

# The demo needs neither the checks' tools nor PyTorch, which takes gigabytes.
$(PLAIN): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --upgrade pip
	$(BIN)/pip install --quiet --constraint requirements.lock --editable .
	$(BIN)/python -m compileall -q tools schemas
	$(BIN)/python -m histomine.nuclei_desc.warm_up
	$(BIN)/python -m histomine.cond_test.warm_up
	touch $@

$(INSTALLED): $(PLAIN)
	$(BIN)/pip install --quiet --constraint requirements.lock --group dev --editable ".[neural]"
	touch $@

demo: $(PLAIN)
	$(BIN)/histomine demo -o demo

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --ignore tests/workflow

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/windows
	$(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

schemas: $(INSTALLED)
	$(BIN)/python -m histomine_schemas.json_schema schemas/json

workflow: $(INSTALLED)
	$(BIN)/python -m histomine.orchestration.workflow.modules nextflow

lock:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--group dev --extra neural pyproject.toml --output-file requirements.lock

# R is the independent reference of the tests and the peer of the benchmarks.
r: $(RSCRIPT)

$(RSCRIPT):
	micromamba create --quiet --yes --prefix $(CURDIR)/.tools/r --channel conda-forge \
		r-base r-survival r-glmnet r-jsonlite r-hdf5r r-nanoparquet

BENCHMARKS ?= slide_to_features neural codebook_fit gallery nuclei cohort_build association survival labels \
	cond_test report whole_study
CALIBRATIONS ?= survival labels association expression conditional codebook slide_consistency nuclei
ACCURACIES ?= survival labels tissue_types stain_shift

# Each module runs, and the target fails if any did.
each = failed=; for name in $(2); do echo "== $$name"; $(BIN)/python -m $(1).$$name || failed="$$failed $$name"; done; \
	[ -z "$$failed" ] || { echo "Failed:$$failed" >&2; exit 1; }

bench: $(INSTALLED) $(RSCRIPT)
	@$(call each,benchmarks,$(BENCHMARKS))

calibration: $(INSTALLED)
	@$(call each,calibration,$(CALIBRATIONS))

accuracy: $(INSTALLED)
	@$(call each,accuracy,$(ACCURACIES))
