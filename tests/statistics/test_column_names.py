import pytest

from histomine.shared.statistics.column_names import names_an_outcome

OUTCOMES = "OS OS.time PFI DFS_STATUS vital_status Status os_event dss_cr pfi_time_1 _TIME_TO_EVENT _OS_IND"
OUTCOMES += (
    " days_to_death daysToLastFollowup survival_months censorship futime time dead bcr_status OSMonths"
)
OUTCOMES += " cause_of_death recurrence last_contact_days_to new_tumor_event_type"
OTHERS = "MOS OS9 BCR TTR EFS DSS1 BCR-ABL1 survivin er_status gender diagnosis progesterone age_years"
OTHERS += " dead_cell_count cell_death_area mitotic_events C01_freq bcr_patient_barcode year_of_diagnosis 12"


@pytest.mark.parametrize("name", OUTCOMES.split())
def test_outcomes_are_known_by_name(name):
    assert names_an_outcome(name)


@pytest.mark.parametrize("name", OTHERS.split())
def test_genes_features_and_other_clinical_columns_are_not_outcomes(name):
    assert not names_an_outcome(name)


def test_vital_tumour_is_no_vital_status():
    assert [names_an_outcome(name) for name in ("vital_tumor_area", "vital")] == [False, True]
