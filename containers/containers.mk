# `make containers` builds an image per tool, and `make sif` converts them for Apptainer.
# Set IMAGES to build fewer. The image named histomine plans a workflow run.

ENGINE ?= $(shell docker info >/dev/null 2>&1 && echo docker || echo podman)
REGISTRY ?= localhost/histomine
IMAGES ?= $(shell sed -n 's/^\([a-z-]*\) = "histomine\..*:main"$$/\1/p' pyproject.toml)
BUILD_FLAGS ?=
APPTAINER ?= apptainer
SIF_DIR ?= sif
SIF_FLAGS ?=

VERSION := $(shell sed -n 's/^__version__ = "\(.*\)"/\1/p' tools/histomine/__init__.py)
# The engine is sent these alone, so that no slide or result in the checkout is copied into a build.
CONTEXT := .cache/container-context
CONTEXT_FILES := pyproject.toml requirements.lock README.md LICENSE containers/install-group \
	schemas/histomine_schemas tools
BUILD = $(ENGINE) build $(BUILD_FLAGS) --file containers/Dockerfile

# Apptainer converts an uncompressed OCI folder four times as fast, and only Podman writes one.
IS_PODMAN = $(findstring podman,$(ENGINE))
SAVE_FLAGS = $(if $(IS_PODMAN),--quiet --format oci-dir --uncompressed)
SAVED_AS = $(if $(IS_PODMAN),oci,docker-archive)

.PHONY: containers sif container-core $(IMAGES:%=container-%) $(IMAGES:%=sif-%)

containers: $(IMAGES:%=container-%)

sif: $(IMAGES:%=sif-%)

# The stages that all images share come first, so that `make -j` builds them once.
container-core:
	rm -rf $(CONTEXT) && mkdir -p $(CONTEXT)
	tar -c --exclude __pycache__ $(CONTEXT_FILES) | tar -x -C $(CONTEXT)
	$(BUILD) --target code $(CONTEXT)

$(IMAGES:%=container-%): container-%: container-core
	$(BUILD) --build-arg TOOL=$* --tag $(REGISTRY)/$*:$(VERSION) $(CONTEXT)

# A hidden file beside each SIF names the image that it was made from.
$(IMAGES:%=sif-%): sif-%: container-%
	@mkdir -p "$(SIF_DIR)"
	@set -e; image=$(REGISTRY)/$*:$(VERSION); sif="$(SIF_DIR)/$*_$(VERSION).sif"; source="$(SIF_DIR)/.$*.id"; \
	id=$$($(ENGINE) image inspect --format '{{.Id}}' $$image); \
	if [ -f "$$sif" ] && grep -qsx "$$id" "$$source"; then exit; fi; \
	echo "Writing $$sif"; saved=$$(mktemp -d)/image; trap 'rm -r "$${saved%/*}"' EXIT; \
	$(ENGINE) save $(SAVE_FLAGS) --output "$$saved" $$image; \
	$(APPTAINER) --quiet build --force --disable-cache $(SIF_FLAGS) "$$sif" "$(SAVED_AS):$$saved"; \
	echo "$$id" > "$$source"
