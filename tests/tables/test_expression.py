"""Layout, samples, gene names, scale and gaps of the expression table."""

import numpy as np
import pandas as pd
import pytest

from histomine_schemas.errors import InputError
from tests.tables.studies import PATIENTS, join, left_out, table


def genes(folder, expression, **options):
    found = join(folder, expression=expression, **options)[0].expression
    return dict(zip(found.genes, found.values.T.tolist(), strict=True))


def as_text(values):
    return pd.DataFrame(values, index=PATIENTS).add_prefix("G").to_csv()


@pytest.mark.parametrize(
    "expression",
    [
        "patient,TP53,BCR\nB,2,4\nA,1,3\n",
        "sample\tB\tA\nTP53\t2\t1\nBCR\t4\t3\n",
        "Hugo_Symbol\tEntrez_Gene_Id\tA\tB\nTP53\t7157\t1\t2\nBCR\t613\t3\t4\n",
        "gene_id\tgene_name\tgene_type\tA\tB\nN_unmapped\t\t\t9\t9\nENSG1\tTP53\tx\t1\t2\nENSG2\tBCR\tx\t3\t4\n",
        "A\tB\nTP53|7157\t1\t2\nBCR|613\t3\t4\n",
        "#1.2\n2\t3\nName\tDescription\tA\tB\tZ\nTP53\tna\t1\t2\t0\nBCR\tna\t3\t4\t0\n",
        "code,OS,OS.time,TP53,site,BCR\nA,1,500,1,x,3\nB,0,900,2,y,4\n",
    ],
)
def test_layouts_give_the_same_genes(tmp_path, expression):
    assert genes(tmp_path, expression, patients="AB") == {"TP53": [1, 2], "BCR": [3, 4]}


def test_ids_found_both_ways_need_the_layout_stated(tmp_path):
    expression = "id,1,2\n1,5,6\n2,7,8\n"
    with pytest.raises(InputError, match="--genes-in"):
        genes(tmp_path, expression, patients="12")
    assert genes(tmp_path, expression, patients="12", genes_in="rows") == {"1": [5, 6], "2": [7, 8]}
    with pytest.raises(InputError, match=r"is one of the patients.*column sample_id"):
        genes(tmp_path, expression)


@pytest.mark.parametrize("genes_in", ["rows", "columns"])
def test_barcodes_join_by_patient_without_normal_or_later_tumours(tmp_path, genes_in):
    samples = {
        "TCGA.AA.0001.01A.11R.A00Z.07": 1,
        "TCGA-AA-0001-01B": 3,
        "TCGA-AA-0001-11A": 30,
        "TCGA-AA-0001-06": 20,
        "TCGA-AA-0002-06A": 5,
        "TCGA-AA-0003-10": 30,
    }
    frame = pd.DataFrame({"TP53": samples, "ESR1": samples})
    if genes_in == "columns":
        frame["patient"] = [sample[:12] for sample in samples]
    patients = [f"TCGA-AA-000{number}" for number in (1, 2, 3)]
    study, ledger = join(
        tmp_path, expression=(frame.T if genes_in == "rows" else frame).to_csv(), patients=patients
    )
    assert (study.patients, study.expression.values.tolist()) == (patients[:2], [[2, 2], [5, 5]])
    assert left_out(ledger, "normal tissue") == ["TCGA-AA-0001-11A", "TCGA-AA-0003-10"]
    assert left_out(ledger, "later tumour") == ["TCGA-AA-0001-06"]
    assert left_out(ledger, "no expression") == ["TCGA-AA-0003"]


def test_sample_ids_reach_their_patient_through_the_clinical_table(tmp_path):
    clinical = "patient_id,sample_id,time,event\nA,s2,1,1\nB,s1,2,0\n"
    assert genes(tmp_path, "gene,s1,s2\nTP53,1,2\n", clinical=clinical) == {"TP53": [2, 1]}


def test_odd_gene_names_are_kept_apart_and_reported(tmp_path):
    rows = ["DUP,1", "DUP,2", ",3", ",", "1-Mar,5", "1-Mar,6", "MARCH1,7"]
    expression = "Hugo_Symbol,Entrez_Gene_Id,A\n" + "".join(
        f"{row},{value}\n" for value, row in enumerate(rows)
    )
    study, ledger = join(tmp_path, expression=expression)
    assert study.expression.genes == ["DUP#1", "DUP#2", "3", "unnamed", "1-Mar#1", "1-Mar#2", "MARCH1"]
    assert study.expression.values.tolist() == [list(range(7))]
    said = " ".join(ledger.choices)
    assert all(words in said for words in ("2 gene names with no symbol", "into dates", "more than once"))


def scales():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(4, 3, 300), (4, 300)).astype(float)
    scores = rng.normal(size=counts.shape)
    scores[0, 0] = 900
    return {"counts": counts, "fpkm": counts / 500, "log": np.log2(counts + 1), "z-scores": scores}


@pytest.mark.parametrize("scale", scales())
def test_only_unlogged_values_are_logged_and_the_choice_is_recorded(tmp_path, scale):
    values, unlogged = scales()[scale], scale in ("counts", "fpkm")
    study, ledger = join(tmp_path, expression=as_text(values))
    np.testing.assert_allclose(study.expression.values, np.log2(values + 1) if unlogged else values)
    assert any("log2(x + 1)" in choice for choice in ledger.choices) == unlogged


def test_the_option_overrides_the_scale(tmp_path):
    assert genes(tmp_path, table(G="1023|0"), log_expression="no") == {"G": [1023, 0]}
    assert genes(tmp_path, table(G="3|0"), log_expression="yes") == {"G": [2, 0]}
    with pytest.raises(InputError, match="logged already"):
        genes(tmp_path, table(G="3|-2"), log_expression="yes")


def test_mixed_scales_are_refused(tmp_path):
    counts, _, log, scores = scales().values()
    with_age = np.column_stack([log[:, :30].clip(max=15), [50, 60, 70, 80]])
    for values in (with_age, np.hstack([scores, counts]), np.vstack([counts[:2], log[2:]])):
        with pytest.raises(InputError, match="--log-expression"):
            join(tmp_path, expression=as_text(values))


def test_sparse_genes_and_patients_go_and_other_gaps_get_the_median(tmp_path):
    full = dict.fromkeys(("F1", "F2", "F3"), "1|1|1|1|")
    study, ledger = join(tmp_path, expression=table(G="1|NA|2|9|", RARE="1|||1|", **full), patients="ABCDE")
    assert study.expression.values[:, 0].tolist() == [1, 2, 2, 9]
    assert (left_out(ledger, "missing in over"), left_out(ledger, "of genes missing")) == (["RARE"], ["E"])


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ("1|-inf", "`G` has an infinite value"),
        ("NA|NA", "no gene measured"),
        ("1|-1e200", "`G` reaches 1e.200"),
    ],
)
def test_values_that_cannot_be_used_are_refused(tmp_path, cells, cause):
    with pytest.raises(InputError, match=cause):
        join(tmp_path, expression=table(G=cells))


@pytest.mark.parametrize(
    ("expression", "clinical"),
    [
        (
            "gene,s1,s2,s3,s4\nG,1,9,8,2\n",
            "case_id,sample_id,sample_type,time,event\n"
            "A,s1,Primary Tumor,1,1\nA,s2,Solid Tissue Normal,1,1\n"
            "A,s3,Metastatic,1,1\nB,s4,Metastatic,2,0\n",
        ),
        ("patient,tissue_type,G\nA,tumour,1\nA,adjacent normal,9\nA,recurrence,8\nB,tumour,2\n", None),
        ("gene,A-T,A-N,B-T\nG,1,9,2\n", "patient,sample,time,event\nA,A-T,1,1\nA,A-N,1,1\nB,B-T,2,0\n"),
    ],
)
def test_unlike_samples_are_not_averaged_outside_tcga(tmp_path, expression, clinical):
    assert genes(tmp_path, expression, clinical=clinical) == {"G": [1, 2]}


def test_ids_that_r_has_rewritten_are_matched(tmp_path):
    assert genes(tmp_path, "gene,X1A,B.2\nG,1,2\n", patients=["1A", "B-2"]) == {"G": [1, 2]}


@pytest.mark.parametrize(
    "names", [("MOS", "SET", "AGER", "OS9"), ("a_rnaseq", "b_rnaseq", "c_rnaseq", "d_rnaseq")]
)
def test_clinical_columns_beside_the_genes_are_no_genes(tmp_path, names):
    facts = {"os_months": "1|2|3", "os_event": "1|0|1", "age": "50.5|61|72", "is_female": "0|1|1"}
    facts |= {"train": "1|1|0", "KI67": "10|30|5", "tumor_size": "1.5|2.5|3.5"}
    both = table(**facts, **dict.fromkeys(names, "0.5|-0.2|1.1"))
    assert tuple(genes(tmp_path, both, clinical=both)) == names
