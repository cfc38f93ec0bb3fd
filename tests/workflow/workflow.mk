# `make test-workflow` installs Podman, Apptainer, Slurm and two Nextflow engines, builds every image and
# runs tests/workflow/. It needs Debian 12, root and micromamba, and no image registry.

PLATFORM := $(CURDIR)/tests/workflow/platform
ENGINES := .tools/nextflow/25.04.4/installed .tools/nextflow/24.10.0/installed
TEST_APPTAINER := .tools/apptainer/bin/apptainer
WHEELHOUSE := $(CURDIR)/.tools/wheelhouse
TEST_BASE := localhost/histomine-test/base:3.11
DEBIAN_PACKAGES := podman buildah runc mmdebstrap slurmctld slurmd slurm-client munge maven procps
# The image with PyTorch takes 6 GB, and is run by Podman alone.
TEST_SIFS := $(patsubst %,sif-%,$(filter-out neural-desc,$(IMAGES)))
PYTEST_FLAGS ?=

.PHONY: test-workflow test-images test-base debian-packages

test-workflow test-images test-base: export CONTAINERS_CONF := $(PLATFORM)/containers.conf
test-images: export PATH := $(PATH):$(CURDIR)/$(dir $(TEST_APPTAINER))

test-workflow: test-images $(ENGINES)
	CI=true $(BIN)/pytest tests/workflow --durations 10 $(PYTEST_FLAGS)

test-images: test-base $(WHEELHOUSE)/installed $(TEST_APPTAINER)
	$(MAKE) --no-print-directory --silent --jobs 2 container-neural-desc $(TEST_SIFS) \
		ENGINE=podman REGISTRY=localhost/histomine-test SIF_DIR=.tools/sif \
		APPTAINER=$(TEST_APPTAINER) SIF_FLAGS="--mksquashfs-args '-comp lz4'" \
		BUILD_FLAGS="--quiet --pull=never --network none --build-arg BASE=$(TEST_BASE) \
		--build-arg PIP_NO_INDEX=1 --build-arg PIP_FIND_LINKS=/wheelhouse --volume $(WHEELHOUSE):/wheelhouse:ro"

# Debian's own Python stands in for the official image.
test-base: | debian-packages
	podman image exists $(TEST_BASE) || { \
		mmdebstrap --quiet --variant=essential --include=python3,python3-venv,procps,libstdc++6 \
			--customize-hook='ln -s python3 "$$1/usr/bin/python"' bookworm .tools/base.tar \
		&& podman import --quiet --change 'ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' \
			.tools/base.tar $(TEST_BASE) && rm .tools/base.tar; }

debian-packages:
	@mkdir -p .tools
	[ "$$(dpkg-query -W -f '$${db:Status-Status}\n' $(DEBIAN_PACKAGES) 2>&1 | sort -u)" = installed ] || { \
		apt-get update -qq && DEBIAN_FRONTEND=noninteractive \
		apt-get install -y -qq --no-install-recommends $(DEBIAN_PACKAGES) >/dev/null; }

$(WHEELHOUSE)/installed: requirements.lock pyproject.toml | $(INSTALLED)
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir $(WHEELHOUSE) --constraint requirements.lock autograd-gamma
	$(BIN)/pip download --quiet --dest $(WHEELHOUSE) --constraint requirements.lock --python-version 3.11 \
		--find-links $(WHEELHOUSE) --only-binary :all: $(IMAGES:%=--group %) pip hatchling
	touch $@

$(TEST_APPTAINER):
	micromamba create --quiet --yes --prefix $(CURDIR)/.tools/apptainer --channel conda-forge apptainer

$(ENGINES): .tools/nextflow/%/installed: | debian-packages
	mvn --quiet --batch-mode --file $(PLATFORM)/pom.xml dependency:copy-dependencies -Dnextflow.version=$*
	touch $@
