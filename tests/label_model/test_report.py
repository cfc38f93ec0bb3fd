"""The report's sections on labels and pathways."""

import numpy as np
import pytest

from histomine.cohort_report.blocks import Chart
from histomine.cohort_report.results import read_results
from histomine.cohort_report.sections import association, labels, pathways
from tests.assoc_stats.cohorts import save_cohort
from tests.conftest import call
from tests.label_model.conftest import QUICK, simulated, summary

AWKWARD = "<b>$\\frac{a$ & =1"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("results")
    for seed, folder in enumerate([root, root / "validation"]):
        image, clinical = simulated(seed, 240)
        clinical["mutated"] = [each.replace("Mutant", AWKWARD) for each in clinical["mutated"]]
        clinical["hospital"] = list("abc" * 80)
        genes = np.random.default_rng(9).normal(size=(240, 12)) + np.outer(image[:, 1], np.arange(12) < 6)
        save_cohort(folder / "cohort.h5", -image if seed else image, genes, clinical)
    gmt = root / "sets.gmt"
    gmt.write_text(f"{AWKWARD}\t\tG0\tG1\tG2\tG3\tG4\nother\t\tG6\tG7\tG8\tG9\tG10\ntiny\t\tG1\n")
    cohort, age = root / "cohort.h5", ("--covariates", "age")
    names = "--label", "noise", "mutated", "hospital"
    assert not call("assoc-stats", cohort, "-o", root / "assoc", "--gene-sets", gmt, *age, *QUICK[:2])
    assert not call("label-model", "fit", cohort, "-o", root / "labels", *names, *age, *QUICK)
    applied = root / "labels/model.json", root / "validation/cohort.h5", "-o", root / "validation/labels"
    assert not call("label-model", "apply", *applied)
    return root


def test_label_findings_match_the_numbers_and_name_their_adjustment(root):
    fitted, applied = labels.sections(read_results(root))
    assert [(each.claim, each.headline) for each in fitted.findings[:2]] == [
        ("The slides predict mutated beyond age.", True),
        ("No evidence that the slides predict noise beyond age.", False),
    ]
    assert f"AUROC {summary(root / 'labels').labels[1].auroc:.2f}" in fitted.findings[0].evidence
    assert "the site decides" in fitted.cautions[0]
    assert fitted.findings[2].claim == "Adding the slides improves the prediction of mutated by age."
    fact = fitted.facts[0]
    assert (fact.feature, fact.significant) == ("C02_freq", False)
    assert fact.text.startswith(f"The score for “{AWKWARD}” rises with its share")
    assert "The score runs the wrong way for mutated in the validation cohort." in [
        each.claim for each in applied.findings
    ]
    assert (
        b"&lt;b&gt;$\\frac{a$ &amp; =1" in [each for each in fitted.blocks if isinstance(each, Chart)][1].svg
    )


def test_an_uncertain_gain_does_not_overturn_the_test(root):
    fit = summary(root / "labels")
    gain = fit.labels[1].gain.model_copy(update={"gain_low": -0.01})
    assert labels._finding(fit.labels[1].model_copy(update={"gain": gain}), fit, True).significant
    assert not labels._gain_finding("mutated", gain).significant


def test_pathways_and_genes_name_their_adjustment(root):
    (sets,), (genes,) = (module.sections(read_results(root)) for module in (pathways, association))
    assert sets.findings[0].claim == "Pathways go with image features beyond age."
    assert sets.findings[0].evidence.startswith(
        f"1 of 2 gene sets at q < 0.05; the strongest is {AWKWARD} with C02"
    )
    assert sets.blocks[-1].frame.to_numpy().tolist() == [["tiny", 1, 1]]
    assert genes.findings[0].claim == "Image features track gene expression beyond age."
    assert any("within 3 sites (from hospital) and given age" in sentence for sentence, _ in genes.methods)
