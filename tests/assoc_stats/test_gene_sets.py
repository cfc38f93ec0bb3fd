import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from histomine.assoc_stats.gene_sets import match_gene_sets, read_gmt
from histomine.shared.command.provenance import provenance
from histomine_schemas.identity import identify
from histomine_schemas.parquet import write_table
from histomine_schemas.survival_tables import ScoresHeader
from tests.assoc_stats.cohorts import save_cohort, summary, table

PATIENTS, GENES = 90, 60
SYMBOLS = [f"G{row}" for row in range(GENES)]
ENSEMBL = [f"ENSG{row:011}" for row in range(GENES)]


def write_gmt(path, names):
    sets = {"planted": [*names[:20], "ABSENT"], "tight": names[20:40], "noise": names[40:], "tiny": names[:2]}
    path.write_text("".join("\t".join([name, "about", *genes]) + "\n" for name, genes in sets.items()))
    return path


@pytest.fixture
def study():
    """The first feature moves twenty genes a little. Twenty others move together, with no feature."""
    random = np.random.default_rng(0)
    image, expression = random.normal(size=(PATIENTS, 6)), random.normal(size=(PATIENTS, GENES))
    expression[:, :20] += 0.25 * image[:, :1]
    expression[:, 20:40] += 3 * random.normal(size=(PATIENTS, 1))
    expression[0, 3] = 1e4
    return image, expression


@pytest.fixture
def run(cli, study, tmp_path):
    def run(genes, gmt, *options, status=0):
        cohort = save_cohort(tmp_path / "c.h5", *study, genes=genes)
        options = "-o", tmp_path / "out", "--gene-sets", gmt, "--permutations", 19, *options
        said = cli("assoc-stats", cohort, *options, status=status).stderr
        return said if status else pd.DataFrame(table(tmp_path / "out", "gene_sets"))

    return run


def test_a_planted_pathway_is_found_and_correlated_genes_make_no_other(run, study, tmp_path):
    tests = run(SYMBOLS, write_gmt(tmp_path / "s.gmt", SYMBOLS))
    found = tests.loc[tests["q"] < 0.05, ["feature", "gene_set", "genes_found", "genes_listed"]]
    assert found.to_numpy().tolist() == [["C01_freq", "planted", 20, 21]]
    assert summary(tmp_path / "out").gene_sets.untested == {"tiny": (2, 2)}

    def scores(values):
        return stats.norm.ppf((stats.rankdata(values, axis=0) - 0.375) / (PATIENTS + 0.25))

    expected = stats.pearsonr(scores(study[0][:, 0]), scores(scores(study[1][:, :20]).mean(axis=1)))
    assert_allclose(tests.loc[0, ["r", "p"]].tolist(), expected, rtol=1e-4)
    assert len(tests) == 6 * 3
    assert_allclose(tests["q"], stats.false_discovery_control(tests["p"]))


def test_ids_match_whatever_their_version_and_case_or_through_a_map(run, tmp_path):
    expected = run(SYMBOLS, write_gmt(tmp_path / "s.gmt", SYMBOLS))
    versioned = [f"{name}.{row % 12}" for row, name in enumerate(ENSEMBL)]
    pd.DataFrame({"Gene name": SYMBOLS, "type": "coding", "Gene stable ID": ENSEMBL}).to_csv(
        tmp_path / "biomart.tsv", sep="\t", index=False
    )
    pd.DataFrame({"a": versioned, "b": SYMBOLS}).to_csv(tmp_path / "bare.csv", header=False, index=False)
    for genes, listed, *options in [
        (versioned, ENSEMBL),
        (ENSEMBL, versioned),
        (SYMBOLS, [name.lower() for name in SYMBOLS]),
        (versioned, SYMBOLS, "--gene-map", tmp_path / "biomart.tsv"),
        (SYMBOLS, ENSEMBL, "--gene-map", tmp_path / "bare.csv"),
    ]:
        pd.testing.assert_frame_equal(run(genes, write_gmt(tmp_path / "s.gmt", listed), *options), expected)


def test_a_file_as_a_spreadsheet_or_enrichr_saves_it_reads_the_same(tmp_path):
    (tmp_path / "a.gmt").write_text("one, two\tx\tA\tB\nb\tx\tC\n")
    (tmp_path / "b.gmt").write_bytes(
        '\ufeffb\t\tC,1.0\t\t\r\n\r\n"one, two"\tx\tB \tA\tA\r\nb\ty\tC'.encode()
    )
    assert (
        read_gmt(tmp_path / "a.gmt") == read_gmt(tmp_path / "b.gmt") == {"one, two": {"a", "b"}, "b": {"c"}}
    )


def test_repeated_genes_and_set_names_stay_apart(tmp_path):
    (tmp_path / "s.gmt").write_text("s\t\tA\tB\ns\t\tB\n")
    sets = match_gene_sets(tmp_path / "s.gmt", None, ["A#1", "A#2", "ENSG1|B"])
    assert [(each.name, each.found, each.rows) for each in sets] == [("s#1", 2, [0, 1, 2]), ("s#2", 1, [2])]


def test_sets_that_cannot_be_used_are_refused_with_the_likely_cause(run, tmp_path):
    gmt, other = write_gmt(tmp_path / "s.gmt", SYMBOLS), tmp_path / "other.gmt"
    said = run(ENSEMBL, gmt, status=65)
    assert all(words in said for words in ("it uses symbols", "the cohort Ensembl ids", "--gene-map"))
    assert "Entrez ids" in run(SYMBOLS, write_gmt(other, list(map(str, range(GENES)))), status=65)
    assert "another species" in run([f"CG{row}" for row in range(GENES)], gmt, status=65)
    assert "--min-set-genes 20" in run(SYMBOLS, gmt, "--min-set-genes", 30, status=65)
    other.write_text("id,name\nx,G1\n")
    assert "no column of the cohort's" in run(ENSEMBL, gmt, "--gene-map", other, status=65)
    assert "holds no gene set" in run(SYMBOLS, other, status=65)
    other.write_bytes(gzip.compress(gmt.read_bytes()))
    assert "unpack it" in run(SYMBOLS, other, status=65)
    assert not (tmp_path / "out").exists()


def test_the_image_score_is_a_family_of_its_own_and_must_be_of_this_cohort(run, study, tmp_path):
    gmt, scores = write_gmt(tmp_path / "s.gmt", SYMBOLS), tmp_path / "scores.parquet"
    made_from = [identify(save_cohort(tmp_path / "c.h5", *study, genes=SYMBOLS))]
    columns = {"patient_id": [f"P{row:05}" for row in range(PATIENTS)][:9:-1], "image": study[0][:9:-1, 0]}
    columns["image_high"] = columns["image"] > 0
    write_table(scores, ScoresHeader(**provenance("test", {}, made_from)), columns)
    tests = run(SYMBOLS, gmt, "--scores", scores, "--max-pairs", 4)
    assert tests["feature"].tolist()[:4] == ["image_score"] * 3 + ["C01_freq"]
    assert (len(tests), tests["gene_set"][0]) == (3 + 4, "planted")
    assert tests["q"][0] == pytest.approx(3 * tests["p"][0])
    assert summary(tmp_path / "out").gene_sets.scored_patients == PATIENTS - 10
    assert "was not made from" in run([*SYMBOLS[:-1], "OTHER"], gmt, "--scores", scores, status=65)
