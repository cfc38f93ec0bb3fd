"""Each image holds the libraries that its tool imports, and no others."""

import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import grimp
import pytest

from histomine import __version__
from tests.conftest import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
GROUPS = PROJECT["dependency-groups"]
COMMANDS = {name: entry.partition(":")[0] for name, entry in PROJECT["project"]["scripts"].items()}
# Libraries that a library loads without declaring them.
COMPANIONS = {"openslide-python": "openslide-bin", "tifffile": "imagecodecs"}


def name_of(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def members(group):
    found = set()
    for entry in GROUPS[group]:
        found |= {name_of(entry)} if isinstance(entry, str) else members(entry["include-group"])
    return found


@pytest.fixture(scope="module")
def imported_by():
    graph = grimp.build_graph(
        "histomine",
        "histomine_schemas",
        include_external_packages=True,
        exclude_type_checking_imports=True,
        cache_dir=None,
    )
    distributions = packages_distributions() | {"pydantic_core": ["pydantic"]}

    def libraries(command):
        package = COMMANDS[command].removesuffix(".cli")
        roots = {
            f"{package}.{name}" for name in ("cli", "warm_up", "stage", "study_commands")
        } & graph.modules
        modules = {module for root in roots for module in graph.find_upstream_modules(root)}
        foreign = {name for name in modules if not name.startswith("histomine")} - sys.stdlib_module_names
        names = {name_of(distributions[module][0]) for module in foreign}
        return names | {COMPANIONS[name] for name in names & COMPANIONS.keys()}

    return libraries


@pytest.mark.parametrize("command", COMMANDS)
def test_a_group_is_exactly_what_its_command_imports(command, imported_by):
    assert members(command) == imported_by(command)


def test_the_lock_pins_every_library_of_every_image():
    locked = {name_of(line) for line in (ROOT / "requirements.lock").read_text().splitlines()}
    project = PROJECT["project"]
    declared = set(map(name_of, project["dependencies"] + project["optional-dependencies"]["neural"]))
    assert set().union(*map(members, COMMANDS)) <= locked & declared


def test_make_builds_an_image_for_every_command():
    said = subprocess.check_output(["make", "--dry-run", "containers"], cwd=ROOT, text=True)
    assert set(re.findall(r"TOOL=(\S+)", said)) == set(COMMANDS)


@pytest.mark.parametrize("file", ["nextflow.config", "functions/images.nf"])
def test_the_workflow_asks_for_images_of_this_version(file):
    assert re.search(r"\bversion += '(.*)'", (ROOT / "nextflow" / file).read_text())[1] == __version__
