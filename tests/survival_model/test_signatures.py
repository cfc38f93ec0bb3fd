from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from histomine.shared.signatures import load_signature, mean_expression
from histomine_schemas.cohort import Block
from histomine_schemas.errors import InputError, UsageError

SOURCE = Path("cohort.h5")


@pytest.mark.parametrize(
    "text",
    [
        "G0\nG1\nG2",
        "\ufeffG0\r\nG1 \r\n\r\nG2\r\n",
        "g2, g1;G0,G0",
        "G0\tG1\u00a0G2",
        '"Gene Symbol",\n"G0",\n"G1",\n"G2",\n',
        "# proliferation\nHugo_Symbol\nG0 # the first\nG1\nG2",
        "1. G0\n2) G1\n- G2",
    ],
)
def test_a_gene_list_is_read_as_people_type_it(cohort, genes, text):
    made = cohort()
    genes.write_bytes(text.encode())
    signature = load_signature(made, SOURCE, genes, None)
    assert (signature.genes, signature.notes) == (["G0", "G1", "G2"], [])
    assert_allclose(signature.values, made.expression.values[:, :3].mean(axis=1))


def test_genes_that_the_cohort_lacks_are_named(cohort, genes):
    genes.write_text("G0 G1 1-Mar")
    assert load_signature(cohort(), SOURCE, genes, None).notes == [
        "The signature uses 2 of its 3 genes; the cohort lacks 1-Mar."
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"# nothing\n", "no genes"),
        (b"G0 TP53 ESR1", "lacks most"),
        (b"G0,0.4\nG1,-1", "weight"),
        (b"G0\n-G1", "direction"),
        ("G0".encode("utf-16"), "UTF-8"),
    ],
)
def test_an_ambiguous_or_foreign_list_is_refused(cohort, genes, content, cause):
    genes.write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load_signature(cohort(), SOURCE, genes, None)


def test_a_ready_column_is_clinical_or_a_gene_and_holds_numbers(cohort, genes):
    made = cohort()
    assert_allclose(load_signature(made, SOURCE, None, "g4").values, made.expression.values[:, 4])
    assert load_signature(made, SOURCE, None, "RISK").name == "risk"
    with pytest.raises(InputError, match="holds text"):
        load_signature(made, SOURCE, None, "stage")
    with pytest.raises(UsageError):
        load_signature(made, SOURCE, genes, "risk")


def test_ensembl_ids_match_whatever_their_version():
    expression = Block(np.eye(3), ["ENSG00000141510.16", "ENSG00000091831.22", "AC004556.1"])
    signature = mean_expression("s", ["ENSG00000141510", "ENSG00000091831.9", "AC004556.2"], expression)
    assert (signature.genes, signature.missing_genes) == (expression.names[:2], ["AC004556.2"])
