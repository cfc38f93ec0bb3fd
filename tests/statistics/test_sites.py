from pathlib import Path

import numpy as np
import pytest

from histomine.shared.statistics.sites import BARCODES, find_sites
from histomine_schemas.cohort import Block, Cohort, CohortHeader
from histomine_schemas.errors import InputError

PLAIN = [f"P{number}" for number in range(8)]
TCGA = [f"TCGA-{site}-000{number}" for number, site in enumerate(["05"] * 4 + ["A2"] * 3 + ["ZZ"])]
TWO = list("aaaabbbb")
SITES = "site|Site ID|SITEID|TISSUE_SOURCE_SITE|tss|Hospital|referring hospital|Centre|"
SITES += "medicalCenter|institution_code|batch|RNA_batch|seqbatch|scanner|study_site|lab"
OTHERS = "tumor_site|primary_site|ICD_O_3_SITE|site_of_resection_or_biopsy|metastatic site|"
OTHERS += "tumor_tissue_site|tissue_site|hospital_stay|in_hospital_death|Center_X|lab_result"


def sites(ids=PLAIN, requested=None, **clinical):
    header = CohortHeader(tool="test", tool_version="0", parameters={}, inputs=[])
    cohort = Cohort(header, ids, Block(np.zeros((8, 1)), ["f"]), clinical=clinical)
    return find_sites(cohort, requested, Path("cohort.h5"))


def test_barcodes_give_the_source_site_and_a_lone_patient_is_kept():
    found = sites(TCGA)
    assert (found.names, found.codes.tolist()) == (["05", "A2", "ZZ"], [0, 0, 0, 0, 1, 1, 1, 2])
    assert "TCGA barcodes" in found.sentence
    assert "1 site of one patient" in found.sentence


@pytest.mark.parametrize("name", SITES.split("|"))
def test_a_column_named_like_a_hospital_or_batch_is_taken(name):
    assert sites(**{name: TWO}).columns == [name]


@pytest.mark.parametrize("name", OTHERS.split("|"))
def test_anatomy_and_facts_about_the_patient_are_not_sites(name):
    assert sites(**{name: TWO}) is None


def test_content_can_contradict_the_name():
    assert sites(site=["Left colon"] * 4 + ["rectum"] * 4) is None
    assert sites(hospital_number=[str(4000 + number) for number in range(8)]) is None
    assert sites(lab=["1.5", "2.5"] * 4) is None
    assert sites(site=["Lung Centre North"] * 4 + ["Breast Hospital"] * 4)


def test_hospital_and_batch_are_crossed_and_a_restatement_is_passed_over():
    assert sites(batch=list("12121212"), hospital=TWO).names == ["a / 1", "a / 2", "b / 1", "b / 2"]
    assert sites(TCGA, batch=list("11221111"), hospital=TWO).columns == [BARCODES, "batch"]


def test_empty_cells_are_one_site_and_spelling_makes_no_other():
    assert sites(site=["West", "west", "West", "West", "", "", "", "East"]).names == [
        "West",
        "unknown",
        "East",
    ]


def test_the_request_overrides_the_default():
    assert sites(TCGA, "None", site=TWO) is None
    assert sites(TCGA, "WARD", site=TWO, ward=list("xyxyxyxy")).column == "ward"
    assert sites(site=["a"] * 8) is None
    with pytest.raises(InputError, match="no clinical column"):
        sites(requested="ward")
