import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from tests.assoc_stats.cohorts import save_cohort
from tests.conftest import call
from tests.label_model.conftest import QUICK, simulated, summary, table


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder, (image, clinical) = tmp_path_factory.mktemp("fit"), simulated()
    cohort = save_cohort(folder / "c.h5", image, clinical=clinical)
    assert not call("label-model", "fit", cohort, "-o", folder, "--label", "mutated", "subtype", *QUICK)
    return folder / "model.json"


@pytest.fixture
def apply(cli, model, tmp_path):
    def run(image, clinical, *options, out=tmp_path / "out", status=0):
        ids = [f"N{row:04}" for row in range(len(image))]
        cohort = save_cohort(tmp_path / "new.h5", image, clinical=clinical, ids=ids)
        run.said = cli("label-model", "apply", model, cohort, "-o", out, *options, status=status).stderr
        return out

    return run


def test_a_new_cohort_is_scored_as_the_model_file_says_and_tested(apply, model):
    image, clinical = simulated(1, 600)
    out = apply(image, clinical, "--covariates", "age")
    (frozen,) = json.loads(model.read_text())["labels"][0]["classes"]
    terms = [
        term["sign"] * term["weight"] * (values.clip(term["low"], term["high"]) - term["mean"]) / term["sd"]
        for term in frozen["score"]["terms"]
        for values in [image[:, int(term["feature"][1:3]) - 1]]
    ]
    rows, result = table(out).query("`class` == 'Mutant'"), summary(out).labels[0]
    assert_allclose(
        rows["probability"], expit(frozen["intercept"] + frozen["slope"] * np.mean(terms, axis=0))
    )
    assert result.auroc == pytest.approx(roc_auc_score(rows["observed"] == "Mutant", rows["probability"]))
    assert result.p < 0.001
    assert result.brier < 0.75 * result.brier_without_model
    assert result.gain.gain_low > 0


def test_training_patients_are_known_under_other_ids_and_not_tested(apply, model):
    (image, clinical), (others, theirs) = simulated(), simulated(1, 90)
    assert summary(apply(image, clinical)).auroc is None
    assert "training patients" in apply.said
    out = apply(np.vstack([image, others]), {name: clinical[name] + theirs[name] for name in clinical})
    result = summary(out).labels[0]
    assert (result.training_patients, sum(result.patients.values())) == (150, 90)
    assert table(out).query("`class` == 'WT'")["held_out"].tolist() == [False] * 150 + [True] * 90
    assert "P00001" not in model.read_text()


def test_a_score_that_runs_the_wrong_way_is_no_success(apply):
    image, clinical = simulated(1)
    assert summary(apply(-image, clinical)).p > 0.99
    assert "mutated: no, the score runs the wrong way" in apply.said


def test_without_the_label_or_with_other_classes_there_are_probabilities_only(apply):
    image, clinical = simulated(1, 40)
    out = apply(image, {"mutated": clinical["noise"]})
    assert "`mutated` holds 0, 1 and 1.0" in summary(out).untested["mutated"]
    assert "no values of `subtype`" in summary(out).untested["subtype"]
    assert len(table(out)) == 40 * (2 + 3)


def test_a_class_that_the_new_cohort_lacks_leaves_the_others_tested(apply):
    image, clinical = simulated(1)
    out = apply(image, {"subtype": [each.replace("basal", "") for each in clinical["subtype"]]})
    assert [each.name for each in summary(out).labels[0].classes] == ["her2", "luminal"]


def test_a_fit_is_never_written_over_and_other_features_are_refused(apply, model):
    image, clinical = simulated(1)
    assert summary(apply(image, clinical, out=model.parent)).command == "fit"
    assert summary(model.parent / "applied").command == "apply"
    apply(image[:, :2], clinical, status=65)
    assert "lacks the model's features" in apply.said
