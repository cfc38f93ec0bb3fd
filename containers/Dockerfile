# The image of one tool, built from the repository's root:
#   docker build --file containers/Dockerfile --build-arg TOOL=wsi-prep .
# TOOL is a dependency group of pyproject.toml. All images share the layers of the stage `core`.
ARG BASE=docker.io/library/python:3.11-slim-bookworm


# The part of pyproject.toml that decides the libraries, so that other edits to it reinstall nothing.
FROM ${BASE} AS recipe
COPY requirements.lock pyproject.toml containers/install-group /recipe/
RUN sed -i -n '/^\[dependency-groups\]/,/^\[tool/p' /recipe/pyproject.toml


# The wheels that nobody publishes: one that lifelines needs, and on Arm mahotas. No image holds a compiler.
FROM ${BASE} AS wheels
ARG PIP_NO_INDEX=0
ARG PIP_FIND_LINKS=
COPY requirements.lock /
RUN unpublished=autograd-gamma && if [ "$(uname -m)" != x86_64 ]; then unpublished="$unpublished mahotas" \
        && apt-get update && apt-get install -y --no-install-recommends g++; fi \
    && python -m venv /build \
    && /build/bin/pip wheel --quiet --no-deps --constraint /requirements.lock --wheel-dir /wheels $unpublished


FROM ${BASE} AS core
# Nextflow needs ps. Slim images ship no bytecode, and a read-only container could keep none.
RUN command -v ps >/dev/null || { apt-get update && apt-get install -y --no-install-recommends procps \
        && rm -r /var/lib/apt/lists; }
RUN python -m compileall -qq -j 0 -x '/(tests?|site-packages|lib2to3|idlelib)/' \
        "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
    && python -m venv /opt/histomine
ENV PATH=/opt/histomine/bin:${PATH} LANG=C.UTF-8
ARG PIP_NO_INDEX=0
ARG PIP_FIND_LINKS=
COPY --from=recipe /recipe /opt/histomine/recipe
COPY --from=wheels /wheels /opt/histomine/recipe/wheels
RUN pip install --quiet --no-cache-dir --constraint /opt/histomine/recipe/requirements.lock --upgrade pip \
    && /opt/histomine/recipe/install-group core


FROM core AS code
ARG PIP_NO_INDEX=0
ARG PIP_FIND_LINKS=
COPY pyproject.toml README.md LICENSE /source/
COPY schemas/histomine_schemas /source/schemas/histomine_schemas
COPY tools /source/tools
RUN pip install --quiet --no-deps --no-warn-script-location --root /layer /source


FROM core
ARG PIP_NO_INDEX=0
ARG PIP_FIND_LINKS=
ARG TOOL=histomine
RUN /opt/histomine/recipe/install-group "${TOOL}" && pip uninstall --quiet --yes setuptools pip
COPY --from=code /layer/opt/histomine /opt/histomine
# numba's machine code is made for the baseline CPU, and read from a root that can't be written.
ENV NUMBA_CPU_NAME=generic NUMBA_CACHE_LOCATOR_CLASSES=histomine.shared.command.compiled.ReadOnlyLocator
# A tool's warm_up module makes the caches that it would otherwise make at its first start.
# The other tools' commands go, since their libraries are not here.
RUN package=$(echo "${TOOL}" | tr - _) \
    && if [ -n "$(find /opt/histomine -path "*/histomine/$package/warm_up.py")" ]; then \
        python -m "histomine.$package.warm_up"; fi \
    && grep -rl '^from histomine\..*\.cli import' /opt/histomine/bin | grep -Ev "/(histomine|${TOOL})$" | xargs rm
LABEL org.opencontainers.image.title="histomine: ${TOOL}" org.opencontainers.image.licenses=MIT
CMD ["bash"]
