"""The demo as users run it, and the manual's commands on its results."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from histomine.orchestration.demo.cohort import _tissue_shares
from histomine.orchestration.demo.textures import Tissue
from histomine_schemas.cohort import read_cohort
from histomine_schemas.document import read_document
from histomine_schemas.labels import LabelSummary
from histomine_schemas.survival import read_survival_summary
from tests.test_manual import PAGES


def commands(page):
    return re.findall(r"^```sh\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    results = tmp_path_factory.mktemp("demo") / "results"
    done = subprocess.run(["histomine", "demo", "-o", results], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    (results.parent / "printed.txt").write_text(done.stderr)
    yield results
    shutil.rmtree(results)


def test_the_planted_pattern_is_found(demo):
    summary = read_survival_summary(demo / "survival/summary.json")
    assert summary.image_score.p < 0.01
    assert summary.image_score.c_index > 0.62
    assert summary.added_value.p < 0.01
    cohort, strongest = read_cohort(demo / "cohort.h5"), summary.features[0]
    immunity = np.random.default_rng(0).standard_normal(100)
    share = [_tissue_shares(value, np.random.default_rng(0))[Tissue.IMMUNE] for value in immunity]
    feature = cohort.image.values[:, cohort.image.names.index(strongest.feature)]
    assert -strongest.sign * np.corrcoef(feature, share)[0, 1] > 0.7


def test_the_planted_gene_adds_to_the_image_and_the_others_do_not(demo):
    genes = pd.read_parquet(demo / "conditional/genes.parquet").set_index("variable")
    assert genes.q["RISK1"] < 0.001
    assert genes.ci_low["RISK1"] < -0.55 < genes.ci_high["RISK1"]
    assert genes.filter(regex="NULL|IMM", axis=0).q.min() > 0.05
    assert genes.filter(like="IMM", axis=0).unconditional_p.max() < 0.01


def test_the_planted_label_and_pathway_are_found_and_the_others_are_not(demo):
    labels = {each.label: each for each in read_document(demo / "labels/summary.json", LabelSummary).labels}
    assert labels["mutation"].q < 0.01 < 0.05 < labels["coin"].q
    sets = pd.read_parquet(demo / "assoc/gene_sets.parquet").groupby("gene_set").q.min()
    assert sets["IMMUNE_RESPONSE"] < 0.001
    assert sets.filter(like="NULL").min() > 0.05


def test_null_genes_track_neither_outcome_nor_image(demo):
    cox = pd.read_parquet(demo / "survival/cox.parquet").set_index("feature").filter(like="NULL", axis=0)
    assert cox.q.min() > 0.05
    pairs = pd.read_parquet(demo / "assoc/correlations.parquet")
    assert set(pairs.gene) == {"IMM1", "IMM2"}


def test_the_run_ends_with_its_findings_and_their_place(demo):
    lines = (demo.parent / "printed.txt").read_text().splitlines()
    assert any(line.startswith("The image predicts the outcome: yes") for line in lines)
    assert lines[-1] == f"Report: {demo / 'report.html'}"


def test_every_result_validates(demo, cli):
    files = [file for suffix in ("h5", "parquet", "json") for file in demo.rglob(f"*.{suffix}")]
    files = [file for file in files if ".ledger" not in file.parts]
    assert len(files) > 600
    cli("histomine", "validate", *files)


def test_the_demo_does_not_write_over_a_template_that_was_edited(demo, tmp_path, cli):
    shutil.copytree(demo / "input", tmp_path / "input", ignore=shutil.ignore_patterns("slides"))
    (tmp_path / "input/clinical.csv").write_text("mine")
    assert "clinical.csv: has been changed" in cli("histomine", "demo", "-o", tmp_path, status=74).stderr


def test_the_demo_does_not_write_over_a_users_folder(tmp_path, cli):
    (tmp_path / "cohort.h5").write_text("mine")
    assert "choose a new folder" in cli("histomine", "demo", "-o", tmp_path, status=74).stderr
    assert [file.name for file in tmp_path.iterdir()] == ["cohort.h5"]


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.stem)
def test_the_manuals_commands_run(demo, tmp_path, page):
    (tmp_path / "input").symlink_to(demo / "input")
    (tmp_path / "results").symlink_to(demo)
    script = "\n".join(commands(page))
    done = subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
