"""Expression as public archives and counting programs give it. Each file holds TP53 = 1, 2 and BCR = 3, 4."""

import gzip

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from histomine_schemas.errors import InputError
from tests.tables.studies import join, left_out, save

EXPECTED = {"TP53": [1, 2], "BCR": [3, 4]}
GEO = """!Series_title|"A study, with ""quotes"" and a stray "

!Sample_title|"A"|"B"|"C"
!Sample_geo_accession|"GSM1"|"GSM2"|"GSM3"
!Sample_characteristics_ch1|"tissue: tumor"|"age: 50"|"tissue: adjacent normal"
!Sample_characteristics_ch1|"age: 60"|"tissue: tumor"|""
!series_matrix_table_begin
"ID_REF"|"GSM1"|"GSM2"|"GSM3"
"TP53"|1|2|9
"BCR"|3|4|null
!series_matrix_table_end
""".replace("|", "\t")
FEATURECOUNTS = """# Program:featureCounts v2.0.6; Command:"featureCounts" "-o" "counts.txt"
Geneid Chr Start End Strand Length {} {}
TP53 17;17 1;9 5;12 -;- 9 1 2
BCR 22 1 5 + 5 3 4
"""
TABLES = {
    "gct 1.2": "#1.2\n2 3\nName Description A B C\nTP53 0 1 2 9\nBCR 0 3 4 9\n",
    "gct 1.3": "#1.3\n2 3 2 2\nid text size A B C\nage na na 50 60 70\ntissue na na tumor tumor normal\n"
    "TP53 x 7 1 2 9\nBCR y 8 3 4 9\n",
    "firehose": "Hybridization_REF A B\ngene_id normalized_count normalized_count\n"
    "TP53|7157 1 2\nBCR|613 3 4\n",
    "firehose, three measures": "Hybridization_REF A A A B B B\ngene_id"
    + " raw_count scaled_estimate transcript_id" * 2
    + "\nTP53|7157 1 1e-6 uc1 2 2e-6 uc1\nBCR|613 3 3e-6 uc2 4 4e-6 uc2\n",
    "featureCounts": FEATURECOUNTS.format("aligned/A.bam", "/x/B_Aligned.sortedByCoord.out.bam"),
    "featureCounts, by folder": FEATURECOUNTS.format("star/A/Aligned.out.bam", "C:\\x\\B.markdup.sorted.bam"),
}


def genes(folder, expression, patients="ABC"):
    found = join(folder, expression=expression, patients=patients, log_expression="no")[0].expression
    return dict(zip(found.genes, found.values.T.tolist(), strict=True))


@pytest.mark.parametrize("name", TABLES)
def test_a_table_in_its_wrapping(tmp_path, name):
    assert genes(tmp_path, TABLES[name].replace(" ", "\t"), "ABC" if name == "gct 1.3" else "AB") == EXPECTED


@pytest.mark.parametrize("patients", ["ABC", ["GSM1", "GSM2", "GSM3"]])
def test_geo_samples_match_by_accession_or_title_without_normal_tissue(tmp_path, patients):
    assert genes(tmp_path, gzip.compress(GEO.encode()), patients) == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GEO[: GEO.index('"BCR"')], "cut short"),
        (GEO[: GEO.index('"TP53"')] + "!series_matrix_table_end\n", "supplementary files"),
        ("#1.3\nid\tA\nTP53\t1\n", "does not give its size"),
    ],
)
def test_a_download_without_its_table_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        genes(tmp_path, content)


@pytest.mark.parametrize("matrix", [np.array, sparse.csr_matrix])
def test_anndata(tmp_path, matrix):
    obs = pd.DataFrame({"patient": list("ABA"), "sample_type": ["tumor", "tumor", "normal"]}, list("xyz"))
    var = pd.DataFrame({"gene_name": list(EXPECTED)}, ["ENSG1", "ENSG2"])
    anndata.AnnData(matrix([[1.0, 3], [2, 4], [9, 9]]), obs, var).write_h5ad(tmp_path / "e.h5ad")
    assert genes(tmp_path, tmp_path / "e.h5ad") == EXPECTED


def test_other_hdf5_is_refused(tmp_path):
    h5py.File(tmp_path / "e.h5", "w").close()
    with pytest.raises(InputError, match="without AnnData's X"):
        genes(tmp_path, tmp_path / "e.h5")


def gdc_download(folder, type_columns, tumour, normal):
    sheet = ["\t".join(["File ID", "File Name", "Data Type", "Case ID", "Sample ID", *type_columns])]
    samples = [("A", tumour, 1), ("B, B", tumour, 2), ("A", normal, 9), ("C", tumour, None)]
    for number, (case, kind, count) in enumerate(samples):
        name = f"n{number}.rna_seq.augmented_star_gene_counts.tsv"
        sheet.append(
            "\t".join([f"id{number}", name, "Gene Expression Quantification", case, f"s{number}", *kind])
        )
        if count:
            (folder / f"id{number}").mkdir(parents=True)
            rows = "gene_id,gene_name,gene_type,unstranded,tpm_unstranded\nN_unmapped,,,7,\n"
            rows += f"E1.1,TP53,p,{count},0.5\nE2.1,BCR,p,{count + 2},0.5\nE2.1_PAR_Y,BCR,p,0,0\n"
            save(folder / f"id{number}" / name, "# gene-model: GENCODE v36\n" + rows.replace(",", "\t"))
    return save(folder / "gdc_sample_sheet.2025-05-22.tsv", "\n".join(sheet))


@pytest.mark.parametrize(
    "types",
    [
        (["Sample Type"], ["Primary Tumor"], ["Solid Tissue Normal"]),
        (["Tissue Type", "Tumor Descriptor"], ["Tumor", "Primary"], ["Normal", "Not Applicable"]),
    ],
)
def test_a_gdc_download_is_given_by_its_folder_and_not_its_sheet(tmp_path, types):
    sheet = gdc_download(tmp_path / "gdc", *types)
    with pytest.raises(InputError, match="GDC sample sheet; give its folder"):
        genes(tmp_path, sheet)
    assert genes(tmp_path, sheet.parent) == EXPECTED
    account = join(tmp_path, expression=sheet.parent)[1]
    assert (left_out(account, "normal tissue"), len(left_out(account, "not downloaded"))) == (["s2"], 1)


def test_a_gdc_download_that_is_not_whole_is_refused(tmp_path):
    sheet = gdc_download(tmp_path / "gdc", [], [], [])
    (counts,) = sheet.parent.glob("id1/*")
    counts.write_text("".join(counts.read_text().splitlines(keepends=True)[:-1]))
    with pytest.raises(InputError, match="cut short"):
        genes(tmp_path, sheet.parent)
    sheet = sheet.rename(tmp_path / "elsewhere.tsv")
    with pytest.raises(InputError, match="put one in it"):
        genes(tmp_path, tmp_path / "gdc")


def test_a_row_for_each_patient_and_gene_is_not_averaged_into_one_gene(tmp_path):
    with pytest.raises(InputError, match="each pair of `patient` and `gene`; pivot"):
        join(tmp_path, expression="patient,gene,value\nA,TP53,1\nA,MYC,2\nB,TP53,3\nB,MYC,4\n")


def test_symbols_in_the_description_stand_for_ensembl_ids(tmp_path):
    text = "#1.2\n1\t2\nName\tDescription\tA.hisat2.bam\tB.htseq.counts\nENSG01\tTP53\t1.5\t2.5\n"
    study, _ = join(tmp_path, expression=text)
    assert (study.patients, study.expression.genes) == (["A", "B"], ["TP53"])


def test_titles_tell_a_geo_patients_tumour_from_their_normal_tissue(tmp_path):
    lines = [
        "!Sample_title|Tumor from A|Normal mucosa from A",
        "!Sample_geo_accession|GSM1|GSM2",
        "!Sample_characteristics_ch1|individual: A|individual: A",
        "!series_matrix_table_begin\nID_REF|GSM1|GSM2\n1_at|8.5|2.5\n!series_matrix_table_end\n",
    ]
    study, _ = join(tmp_path, expression="\n".join(lines).replace("|", "\t"))
    assert study.expression.values.tolist() == [[8.5]]


def test_a_first_gene_of_whole_counts_is_no_id_when_the_ids_come_later(tmp_path):
    text = "G1,G2,G3,G4,G5,patient_id,G6\n1,2,3,4,5,A,6\n2,3,4,5,6,B,7\n"
    assert len(join(tmp_path, expression=text)[0].expression.genes) == 6
