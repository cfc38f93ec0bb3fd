import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from histomine_schemas.kinds import validate
from tests.assoc_stats.cohorts import save_cohort, summary, table

PATIENTS = 80


@pytest.fixture
def study():
    """Codewords 1 to 3 and genes 0 to 2 follow one factor, as does the grade."""
    random = np.random.default_rng(0)
    factor = random.normal(size=PATIENTS)
    image, expression = random.normal(size=(PATIENTS, 12)), random.normal(size=(PATIENTS, 600))
    image[:, :3] += 1.5 * factor[:, None]
    expression[:, :3] += 3 * factor[:, None]
    image[:, -1], expression[:, -1] = 0.1, 7
    clinical = {
        "grade": np.where(factor > 0.3, "G3", random.choice(["G1", "Grade 2"], PATIENTS)).tolist(),
        "sex": random.choice(["F", "M"], PATIENTS).tolist(),
        "os_event": random.choice(["0", "1"], PATIENTS).tolist(),
        "ward": random.choice(["A", "B", "C"], PATIENTS).tolist(),
        "score": ["", *map(str, factor[1:])],
    }
    return image, expression, clinical


@pytest.fixture
def cohort(study, tmp_path):
    return save_cohort(tmp_path / "cohort.h5", *study)


def test_planted_associations_are_found_and_no_others(cli, cohort, study, tmp_path):
    out = tmp_path / "out"
    cli("assoc-stats", cohort, "-o", out)
    pairs, tests, sums = (table(out, name) for name in ("correlations", "ttests", "sums"))
    planted = {f"C0{index}_freq" for index in (1, 2, 3)}
    assert (set(pairs["feature"]), set(pairs["gene"])) == (planted, {"G0", "G1", "G2"})
    assert pairs["robust_q"].max() < 0.001
    assert set(tests["feature"][tests["robust_q"] < 0.01]) == planted
    assert set(tests["feature"][tests["status"] == "constant"]) == {"C12_freq"}
    assert sums["feature"][0] == "C01+C02+C03"
    expected = stats.pearsonr(study[0][:, :3].sum(axis=1), study[1][:, int(sums["gene"][0][1:])])
    assert_allclose([sums["r"][0], sums["p"][0]], expected)
    assert sums["r"][0] > pairs["r"][0]
    assert [each.variable for each in summary(out).comparisons] == ["grade", "sex"]
    assert {validate(path).tool for path in out.iterdir()} == {"assoc-stats"}


def test_a_signature_comes_from_a_list_or_a_column(cli, cohort, study, tmp_path):
    (tmp_path / "genes.txt").write_text("G0\nG1\n")
    image, expression, clinical = study
    cases = [
        ("--signature", tmp_path / "genes.txt", image[:, 0], expression[:, :2].mean(axis=1)),
        ("--signature-column", "SCORE", image[1:, 0], np.array(clinical["score"][1:], float)),
    ]
    for flag, value, feature, score in cases:
        cli("assoc-stats", cohort, "-o", tmp_path / "out", flag, value)
        tests = table(tmp_path / "out", "signature")
        row = tests["feature"].tolist().index("C01_freq")
        assert_allclose([tests["r"][row], tests["p"][row]], stats.pearsonr(feature, score))


def test_named_groups_replace_the_found_ones_but_not_the_grade(cli, cohort, tmp_path):
    cli("assoc-stats", cohort, "-o", tmp_path / "out", "--groups", "OS_event")
    assert [each.variable for each in summary(tmp_path / "out").comparisons] == ["grade", "os_event"]


def test_the_heat_map_is_kept_when_no_pair_passes(cli, cohort, study, tmp_path):
    cli("assoc-stats", cohort, "-o", tmp_path / "out", "--min-r", 0.99)
    assert not len(table(tmp_path / "out", "correlations")["r"])
    grid = table(tmp_path / "out", "heatmap")
    assert set(grid["gene"][grid["robust_q"] < 0.001]) == {"G0", "G1", "G2"} < set(grid["gene"])
    for feature, gene, r in zip(grid["feature"], grid["gene"], grid["r"], strict=True):
        assert_allclose(r, np.corrcoef(study[0][:, int(feature[1:3]) - 1], study[1][:, int(gene[1:])])[0, 1])


def test_the_row_limit_is_stated(cli, cohort, tmp_path):
    said = cli("assoc-stats", cohort, "-o", tmp_path / "out", "--max-pairs", 4).stderr
    assert "Of 9 passing pairs, the strongest 4 are listed" in said
    assert len(table(tmp_path / "out", "correlations")["r"]) == 4


def test_threads_change_no_byte(cli, cohort, tmp_path):
    for threads in (3, 1):
        cli("assoc-stats", cohort, "-o", tmp_path / str(threads), "--threads", threads)
    for path in (tmp_path / "1").iterdir():
        assert path.read_bytes() == (tmp_path / "3" / path.name).read_bytes()


def test_a_run_without_expression_leaves_no_table_of_an_earlier_one(cli, cohort, study, tmp_path):
    cli("assoc-stats", cohort, "-o", tmp_path / "out")
    cli("assoc-stats", save_cohort(cohort, study[0], clinical=study[2]), "-o", tmp_path / "out")
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"summary.json", "ttests.parquet"}


@pytest.mark.parametrize(("patients", "width"), [(5, 1), (9, 3), (10, 1), (25, 2), (25, 60)])
def test_tiny_cohorts_whose_genes_copy_the_features_give_valid_files(cli, tmp_path, patients, width):
    values = np.random.default_rng(0).normal(size=(patients, width))
    cli("assoc-stats", save_cohort(tmp_path / "c.h5", values, values), "-o", tmp_path / "out")
    assert all(validate(path) for path in (tmp_path / "out").iterdir())
    assert (summary(tmp_path / "out").cca is None) == (patients < 10)


def test_refusals_name_the_cause_and_write_nothing(refusal, cohort, study, tmp_path):
    out = tmp_path / "out"
    assert "`ward` does not make two groups" in refusal("assoc-stats", cohort, "-o", out, "--groups", "ward")
    assert "no clinical column `sx`" in refusal("assoc-stats", cohort, "-o", out, "--groups", "sx")
    assert "has 3 patients" in refusal("assoc-stats", save_cohort(cohort, study[0][:3]), "-o", out)
    assert "no image feature" in refusal("assoc-stats", save_cohort(cohort, np.ones((9, 2))), "-o", out)
    assert not out.exists()
