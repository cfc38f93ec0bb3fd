"""Several rows of one patient: visits, diagnoses and samples."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from histomine_schemas.errors import InputError
from tests.tables.studies import join, left_out


def read(folder, text, **options):
    study, account = join(folder, clinical=text, **options)
    clinical = study.clinical
    values = {patient: dict(zip(clinical.names, row, strict=True)) for patient, row in clinical.rows.items()}
    return clinical.endpoints[0].by_patient, values, account


VISITS = [
    "A,Dead,,240,1",
    "B,Alive,400,,0",
    "B,Dead,,1530,3",
    "C,Alive,400,,1",
    "C,Alive,1740,,2",
    "D,Alive,9,,",
]


@given(st.permutations(VISITS))
def test_visits_in_any_order_give_the_death_or_the_last_contact_and_baseline_values(tmp_path_factory, rows):
    text = "\n".join(["patient_id,vital_status,last_contact_days_to,death_days_to,ecog", *rows])
    outcomes, values, account = read(tmp_path_factory.getbasetemp(), text)
    assert outcomes == {"A": (240, True), "B": (1530, True), "C": (1740, False), "D": (9, False)}
    assert [values[patient]["ecog"] for patient in "ABCD"] == ["1", "0", "1", ""]
    assert values["B"]["vital_status"] == "Dead"
    assert not account.exclusions


@pytest.mark.parametrize(("event", "time"), [("relapse", 10), ("dead", 20)])
def test_a_relapse_counts_from_its_first_row_and_a_death_from_its_last(tmp_path, event, time):
    outcomes, _, _ = read(tmp_path, f"id,days,{event}\nA,10,1\nA,20,1\nB,5,0\n")
    assert outcomes["A"] == (time, True)


def test_a_death_is_never_censored_for_lacking_a_time_or_preceding_a_visit(tmp_path):
    text = "id,os_days,os_event\nA,10,0\nA,,1\nB,10,1\nB,20,0\nC,5,1\nD,5,0\n"
    outcomes, _, account = read(tmp_path, text)
    assert list(outcomes) == ["C", "D"]
    assert (left_out(account, "no follow-up"), left_out(account, "disagree")) == (["A"], ["B"])
    assert account.cautions == ["B: seen alive after their death by `os_event`, and left out."]


def test_dated_visits_count_from_the_start_in_the_first_row(tmp_path):
    text = (
        "id,surgery,last_seen,dead\nA,2020-01-01,2020-01-05,0\nA,,2020-01-21,1\nB,2020-01-01,2020-01-03,0\n"
    )
    assert read(tmp_path, text)[0] == {"A": (20, True), "B": (2, False)}


@pytest.mark.parametrize(
    ("column", "first", "later"),
    [
        ("diagnoses.diagnosis_is_primary_disease", "true", "false"),
        ("diagnoses.classification_of_tumor", "primary", "recurrence"),
        ("sample_type", "Primary Tumor", "Metastatic"),
        ("age_at_diagnosis", "20000", "20150"),
        ("diagnosis_date", "13/12/2019", "02/03/2020"),
        ("record", "Primary", "Recurrence"),
        ("tumor_number", "1", "2"),
        ("visit", "V9", "V10"),
        ("date", "2019-12-13", "2020-03-02"),
    ],
)
def test_covariates_come_from_the_first_diagnosis(tmp_path, column, first, later):
    rows = [f"A,9,1,{later},IV", f"A,9,1,{first},II", f"B,9,0,{first},I"]
    _, values, _ = read(tmp_path, "\n".join([f"id,os_days,os_event,{column},stage", *rows]))
    assert (values["A"]["stage"], values["B"]["stage"]) == ("II", "I")


def test_a_relapse_does_not_fill_a_gap_in_the_primary(tmp_path):
    text = "id,time,event,is_primary,stage\nA,9,1,yes,\nA,9,1,no,IV\nB,9,0,yes,I\n"
    assert read(tmp_path, text)[1]["A"]["stage"] == ""


def test_emptied_cells_that_follow_the_outcome_are_a_caution(tmp_path):
    rows = [f"P{n},{n + 1},{int(n < 10)},II,Drug" for n in range(30)] + [
        f"P{n},{n + 1},1,IV,Ray" for n in range(10)
    ]
    text = "\n".join(["id,time,event,stage,treatment", *rows])
    _, values, account = read(tmp_path, text, patients=[f"P{n}" for n in range(30)])
    assert (values["P0"]["stage"], values["P20"]["stage"]) == ("", "II")
    [caution] = account.cautions
    assert "disagree on `stage` have no value" in caution
    assert "10 of 10 had the event" in caution


def test_rows_of_normal_tissue_are_left_out_and_their_samples_known(tmp_path):
    text = (
        "case_id,sample_id,sample_type,time,event,purity\nA,a1,Primary Tumor,1,1,0.8\n"
        "A,a2,Solid Tissue Normal,1,1,0\nB,b1,Tumour-adjacent normal,2,0,0\nC,c1,Metastatic,3,0,0.5\n"
    )
    study, account = join(tmp_path, clinical=text)
    assert study.clinical.sample_types == {"a1": 1, "a2": 11, "b1": 11, "c1": 6}
    assert (study.patients, study.clinical.rows["A"][-1]) == (["A", "C"], "0.8")
    assert left_out(account, "by its sample type") == ["a2", "b1"]
    assert left_out(account, "only normal tissue") == ["B"]


@pytest.mark.parametrize("contact", ["diagnoses.days_to_last_follow_up", "unused"])
def test_the_gdcs_follow_up_records_give_the_last_contact(tmp_path, contact):
    rows = ["A,Dead,50,20,20", "B,Alive,'--,20,20", "B,Alive,'--,20,70", "C,Alive,'--,'--,90"]
    header = f"id,demographic.vital_status,demographic.days_to_death,{contact},follow_ups.days_to_follow_up"
    assert read(tmp_path, "\n".join([header, *rows]))[0] == {
        "A": (50, True),
        "B": (70, False),
        "C": (90, False),
    }


@pytest.mark.parametrize(
    ("visit", "names"), [("redcap_repeat_instance", ",1,2"), ("visit", "Baseline,m3,m6")]
)
def test_a_status_on_the_baseline_form_holds_for_the_visits(tmp_path, visit, names):
    first, second, third = names.split(",")
    rows = [
        row
        for patient, dead in (("A", 1), ("B", 0))
        for row in (f"{patient},{second},,10,2", f"{patient},{first},{dead},,0", f"{patient},{third},,30,3")
    ]
    outcomes, values, _ = read(tmp_path, "\n".join([f"id,{visit},dead,fu_days,ecog", *rows]))
    assert outcomes == {"A": (30, True), "B": (30, False)}
    assert values["A"]["ecog"] == values["B"]["ecog"] == "0"


def test_a_final_status_copied_to_every_visit_is_no_event_at_the_first(tmp_path):
    rows = "A,0,1\nA,20,1\nB,0,0\nB,30,0\n"
    for name in ("status", "dead"):
        assert read(tmp_path, f"id,days,{name}\n{rows}")[0] == {"A": (20, True), "B": (30, False)}
    with pytest.raises(InputError, match="`relapse` is the same at every visit"):
        read(tmp_path, f"id,days,relapse\n{rows}")


@pytest.mark.parametrize(("column", "first", "second"), [("etype", 1, 2), ("kind", "OS", "PFS")])
def test_a_row_for_each_endpoint_does_not_pass_for_visits(tmp_path, column, first, second):
    with pytest.raises(InputError, match=f"row for each endpoint .`{column}`"):
        read(tmp_path, f"id,{column},time,status\nA,{first},20,1\nA,{second},10,1\nB,{first},5,0\n")


@pytest.mark.parametrize(
    ("column", "first", "second"),
    [
        ("specimen", "Tumour with adjacent normal", "resection"),
        ("tissue", "N", "Y"),
        ("sample_class", "control", "treated"),
        ("slide_status", "normal", "faded"),
        ("label", "normal_tissue", "tumor_tissue"),
    ],
)
def test_what_only_sounds_like_normal_tissue_costs_no_patient(tmp_path, column, first, second):
    text = f"case_id,slide_id,{column},time,event\nA,a,{first},1,1\nB,b,{second},2,0\n"
    assert list(read(tmp_path, text)[0]) == ["A", "B"]


def test_a_column_of_any_name_tells_a_patients_tumour_from_their_normal_tissue(tmp_path):
    text = "case_id,sample,Gewebe,time,event\nA,a1,Normal,1,1\nA,a2,Tumor,1,1\nB,b,Tumor,2,0\n"
    assert left_out(read(tmp_path, text)[2], "by its sample type") == ["a1"]


def test_a_normal_finding_at_a_visit_is_no_normal_tissue(tmp_path):
    text = "patient_id,scan,days,dead\nA,tumor,0,0\nA,normal,90,0\nB,tumor,5,1\n"
    assert read(tmp_path, text)[0]["A"] == (90, False)


def test_visits_under_a_merged_id_are_not_dropped(tmp_path):
    with pytest.raises(InputError, match="3 rows with a status but no `id`, such as line 3"):
        read(tmp_path, "id,days,dead\nA,1,0\n,9,1\nB,1,0\n,5,0\n,9,1\n")


def test_a_tumour_that_is_gone_at_a_visit_is_no_normal_slide(tmp_path):
    text = "patient_id,slide_id,tumor,days,dead\nA,a,1,0,0\nA,a,0,90,0\nB,b,1,5,1\n"
    assert read(tmp_path, text)[0]["A"] == (90, False)
