"""Every image does its tool's real work with nothing but its working folder."""

import json
import os
import shutil
import subprocess

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from histomine import __version__
from tests.containers.test_dependency_groups import COMMANDS, members
from tests.workflow.conftest import files_under
from tests.workflow.engine import REGISTRY, ROOT, SIFS

RESTRICTED = [
    *("--rm", "--pull=never", "--network=none", "--read-only", "--read-only-tmpfs=false"),
    *("--user=1234:1234", "--env=HOME=/nonexistent", "--cap-drop=all", "--memory=1g"),
    "--env=OPENBLAS_CORETYPE",
]
# The command line, and the file of `histomine run` that it must reproduce.
JOBS = {
    "histomine": ("validate in/cohort.h5 in/slides/S001.features.parquet", None),
    "wsi-prep": ("study/slides/S001.tif --slide-id S001 -o", "slides/S001.prep.h5"),
    "gabor-desc": ("in/slides/S001.prep.h5 -o", "slides/S001.desc.h5"),
    "codebook-fit": ("in/slides/*.desc.h5 -k 6 -o", "codebook.h5"),
    "codebook-recode": (
        "in/slides/S001.desc.h5 --codebook in/codebook.h5 --slide-id S001 -o",
        "slides/S001.features.parquet",
    ),
    "nuclei-desc": (
        "study/slides/S001.tif --prep in/slides/S001.prep.h5 --slide-id S001 --tiles 1 -o",
        "slides/S001.nuclei.parquet",
    ),
    "cohort-build": (
        "--features in/slides/*.parquet --clinical study/clinical.csv --expression study/expression.csv "
        "--slides study/slides.csv -o",
        "cohort.h5",
    ),
    "assoc-stats": (
        "in/cohort.h5 --signature study/signature.txt --gene-sets study/pathways.gmt "
        "--scores in/survival/scores.parquet -o",
        "assoc",
    ),
    "survival-model": ("fit in/cohort.h5 --signature study/signature.txt --permutations 99 -o", "survival"),
    "label-model": ("fit in/cohort.h5 --label mutation --permutations 99 -o", "labels"),
    "gallery-cut": (
        "study/slides/S001.tif --prep in/slides/S001.prep.h5 --map in/slides/S001.map.h5 "
        "--codebook in/codebook.h5 --study-size 32 -o",
        "slides/S001.gallery.h5",
    ),
    "cond-test": ("in/cohort.h5 --test genes -o", "conditional/genes.parquet"),
    "cohort-report": ("in -o", "report.html"),
}
# What Python had to compile, since the image held no valid bytecode for it.
WATCH_COMPILER = """
import sys
from importlib.machinery import SourceFileLoader

def watched(loader, source, path, *, original=SourceFileLoader.source_to_code, **options):
    print("compiled", path, file=sys.stderr)
    return original(loader, source, path, **options)

SourceFileLoader.source_to_code = watched
"""
INSTALLED = """
import importlib.metadata, json
print(json.dumps({d.name: [d.version, d.requires or []] for d in importlib.metadata.distributions()}))
"""


def in_image(tool, *command, options=()):
    image = f"{REGISTRY}/{tool}:{__version__}"
    done = subprocess.run(
        ["podman", "run", *RESTRICTED, *options, image, *command], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def contents(path):
    return (
        {name: (path / name).read_bytes() for name in files_under(path)}
        if path.is_dir()
        else path.read_bytes()
    )


@pytest.mark.parametrize("tool", sorted(COMMANDS.keys() - {"neural-desc"}))  # which test_neural.py runs
def test_a_restricted_container_gives_the_same_bytes_and_compiles_nothing(tool, study, reference, tmp_path):
    shutil.copytree(study, tmp_path / "study")
    shutil.copytree(reference, tmp_path / "in")
    (tmp_path / "watch").mkdir()
    (tmp_path / "watch" / "sitecustomize.py").write_text(WATCH_COMPILER)
    for name in (".", "study", "in"):
        os.chown(tmp_path / name, 1234, 1234)
    arguments, output = JOBS[tool]
    options = [f"--volume={tmp_path}:/job", "--workdir=/job", "--env=PYTHONPATH=/job/watch"]
    done = in_image(
        tool, "bash", "-c", f"{tool} {arguments} {f'out/{output}' if output else ''}", options=options
    )
    assert "compil" not in done.stderr.lower()
    assert "cache" not in done.stderr.lower()
    if output:
        assert contents(tmp_path / "out" / output) == contents(reference / output)


@pytest.mark.parametrize("tool", COMMANDS)
def test_an_image_holds_its_locked_libraries_and_what_they_need_and_no_more(tool):

    def applying(lines, extra=""):
        setting = python_3_11 | {"extra": extra}
        return [each for each in map(Requirement, lines) if not each.marker or each.marker.evaluate(setting)]

    python_3_11 = {"python_version": "3.11", "python_full_version": "3.11.0"}
    found = json.loads(in_image(tool, "python", "-c", INSTALLED).stdout)
    installed = {canonicalize_name(name): facts for name, facts in found.items() if name != "histomine"}
    # PyTorch asks for setuptools to build extensions, which no tool does.
    needed, pending = {("setuptools", "")}, {(name, "") for name in members(tool)}
    while pending:
        name, extra = pending.pop()
        needed.add((name, extra))
        wanted = applying(installed[name][1], extra)
        pending |= {
            (canonicalize_name(each.name), part) for each in wanted for part in ("", *each.extras)
        } - needed
    assert installed.keys() == {name for name, _ in needed} - {"setuptools"}
    locked = {
        each.name: each.specifier for each in applying((ROOT / "requirements.lock").read_text().splitlines())
    }
    assert {name for name, (version, _) in installed.items() if version not in locked.get(name, [])} == set()


def test_an_image_offers_no_other_tool():
    assert set(in_image("gabor-desc", "ls", "/opt/histomine/bin").stdout.split()) & set(COMMANDS) == {
        "gabor-desc",
        "histomine",
    }


def test_every_image_has_its_sif_file():
    assert {path.name for path in SIFS.glob("*.sif")} >= {f"{tool}_{__version__}.sif" for tool in JOBS}
