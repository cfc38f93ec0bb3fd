import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import brier_score_loss, roc_auc_score

from histomine.label_model.classes import read_label
from histomine_schemas import labels
from histomine_schemas.kinds import validate
from tests.label_model.conftest import simulated, summary, table


def test_planted_labels_are_predicted_explained_and_corrected_together(fit):
    out = fit(*simulated(), "--label", "MUTATED", "subtype", "noise")
    mutated, subtype, noise = (found := summary(out)).labels
    assert (found.label, found.auroc, found.p) == ("mutated", mutated.auroc, 0.01)
    assert mutated.auroc_low < stats.norm.cdf(1.5 / 2**0.5) < mutated.auroc_high
    assert [each.name for each in mutated.classes] == ["Mutant"]
    assert mutated.classes[0].explanation.codewords[0].feature == "C02_freq"
    assert subtype.auroc == pytest.approx(np.mean([each.auroc for each in subtype.classes]))
    assert [each.features[0].feature for each in subtype.classes[1:]] == ["C03_freq", "C04_freq"]
    assert noise.p > 0.05
    assert list(noise.patients) == ["0", "1"]
    p, q = zip(*((each.p, each.q) for each in found.labels), strict=True)
    assert_allclose(q, stats.false_discovery_control(p))
    assert_allclose(table(out).groupby(["label", "patient_id"])["probability"].sum(), 1)
    assert {validate(path).tool for path in out.iterdir()} == {"label-model"}


def test_the_figures_equal_scikit_learns_on_the_given_folds(fit):
    image, clinical = simulated()
    fold = np.arange(len(image)) % 3
    out = fit(image, clinical | {"fold": list(map(str, fold))}, "--label", "mutated", "--fold-column", "fold")
    result, rows = summary(out).labels[0], table(out).query("`class` == 'Mutant'")
    own, probability = (rows["observed"] == "Mutant").to_numpy(), rows["probability"].to_numpy()
    areas = [roc_auc_score(own[fold == each], probability[fold == each]) for each in range(3)]
    pairs = [own[fold == each].sum() * (~own[fold == each]).sum() for each in range(3)]
    assert result.auroc == pytest.approx(np.average(areas, weights=pairs))
    assert result.brier == pytest.approx(brier_score_loss(own, probability))
    roc, groups = table(out, labels.RocHeader), table(out, labels.LabelCalibrationHeader)
    area = np.trapezoid(roc["true_positive_rate"], roc["false_positive_rate"])
    assert area == pytest.approx(result.auroc, abs=0.02)
    assert groups["patients"] @ groups["observed"] == pytest.approx(own.sum())
    assert groups["predicted"].between(groups["observed_low"], groups["observed_high"]).all()


def test_a_patients_own_label_never_reaches_their_probability(fit):
    image, clinical = simulated()
    before = table(fit(image, clinical, "--label", "mutated")).set_index("patient_id")["probability"]
    clinical["mutated"][0] = {"WT": "Mutant", "Mutant": "WT"}[clinical["mutated"][0]]
    after = table(fit(image, clinical, "--label", "mutated")).set_index("patient_id")["probability"]
    assert before["P00000"].tolist() == after["P00000"].tolist()
    assert before["P00001"].tolist() != after["P00001"].tolist()


def test_a_label_and_an_image_that_only_follow_the_hospital_are_no_finding(fit):
    random = np.random.default_rng(0)
    hospital = random.integers(0, 6, 240)
    image = random.normal(size=(240, 12)) + 2 * random.normal(size=(6, 12))[hospital]
    mutated = random.random(240) < np.where(hospital % 2, 0.8, 0.2)
    clinical = {"hospital": [f"H{each}" for each in hospital], "mutated": list(map(str, mutated))}
    within = summary(fit(image, clinical, "--label", "mutated"))
    pooled = summary(fit(image, clinical, "--label", "mutated", "--site", "none"))
    assert (within.site, within.sites) == ("hospital", 6)
    assert within.p > 0.05
    assert within.labels[0].auroc_low < 0.5 < 0.7 < pooled.auroc == within.labels[0].pooled.auroc


def test_an_image_that_only_shows_a_covariate_gains_nothing_over_it(fit):
    image, clinical = simulated(patients=300)
    real = summary(fit(image, clinical, "--label", "mutated", "--covariates", "age")).labels[0]
    assert real.gain.gain_low > 0
    assert real.gain.gain == pytest.approx(real.gain.with_image.auroc - real.gain.alone.auroc)
    image[:, 1] = np.array(clinical["age"], float) / 4 + image[:, 11]
    assert summary(fit(image, clinical, "--label", "mutated")).p < 0.05
    echo = summary(fit(image, clinical, "--label", "mutated", "--covariates", "age")).labels[0]
    assert echo.p > 0.05
    assert echo.gain.gain_low < 0


def test_a_feature_that_parts_the_classes_perfectly_gives_valid_files(fit):
    image, clinical = simulated(patients=60)
    image[:, 0] = np.array(clinical["mutated"]) == "Mutant"
    clinical["age"] = list(map(str, image[:, 0] + image[:, 11] / 100))
    for options in (), ("--covariates", "age"):
        out = fit(image, clinical, "--label", "mutated", *options)
        assert all(map(validate, out.iterdir()))
        assert summary(out).auroc > 0.99 or options


def test_missing_labels_are_counted_and_a_small_class_is_refused_with_a_remedy_that_works(fit):
    image, clinical = simulated()
    clinical["mutated"][:7] = ["", "", "Not tested", "equivocal", "Equivocal", "equivocal", "wt "]
    said = fit(image, clinical, "--label", "mutated", status=65)
    assert "too small to validate: `Equivocal` has 3" in said
    assert "--leave-out Equivocal" in said
    both = summary(fit(image, clinical, "--label", "mutated", "subtype", name="both"))
    assert (both.label, list(both.untested)) == ("subtype", ["mutated"])
    result = summary(fit(image, clinical, "--label", "mutated", "--leave-out", "Equivocal")).labels[0]
    assert result.left_out == {"": 2, "Not tested": 1, "Equivocal": 1, "equivocal": 2}
    assert sum(result.patients.values()) == 144


def test_labels_that_cannot_be_validated_are_refused_by_their_cause(fit):
    image, clinical = simulated()
    clinical |= {"copy": clinical["mutated"], "same": ["x"] * 150}

    def refused(label, *options, image=image):
        return fit(image, clinical, "--label", label, *options, status=65)

    assert "the site decides the label" in refused("mutated", "--site", "copy")
    assert "the covariates decide the label" in refused("mutated", "--covariates", "copy")
    assert "lies in one fold" in refused("subtype", "--fold-column", "subtype")
    assert "like a measurement" in refused("age")
    assert "only the class `x`" in refused("same")
    assert "no clinical column `mutatd`" in refused("mutatd")
    assert "no image feature varies" in refused("mutated", image=np.ones((150, 2)))


@pytest.mark.parametrize(
    "classes",
    ["0|1", "no|yes", "WT|mutant", "Negative|Positive", "MSS|MSI-H", "not amplified|amplified", "ER-|ER+"],
)
def test_the_score_is_of_the_class_that_has_the_trait_even_when_it_is_the_larger(classes):
    absent, present = classes.split("|")
    assert read_label("x", [absent, present, present], (), None).scored == [present]


def test_threads_change_no_byte(fit):
    options = "--label", "subtype", "--covariates", "age", "--threads"
    three, one = (fit(*simulated(), *options, count, name=f"{count}/fit") for count in (3, 1))
    assert all(path.read_bytes() == (three / path.name).read_bytes() for path in one.iterdir())


def test_a_useless_covariate_does_not_hide_the_gain(fit):
    image, clinical = simulated()
    mutated = np.array(clinical["mutated"]) == "Mutant"
    clinical["side"] = np.where(
        np.where(mutated, mutated.cumsum(), (~mutated).cumsum()) % 2, "a", "b"
    ).tolist()
    gain = summary(fit(image, clinical, "--label", "mutated", "--covariates", "side")).labels[0].gain
    assert gain.alone.auroc < 0.55 and gain.gain_low > 0.25
