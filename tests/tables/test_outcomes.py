"""Endpoints, event codes, times and the other clinical columns."""

import pytest

from histomine_schemas.errors import InputError
from tests.tables.studies import join, left_out, table

TIMES = "10|20|30|40"
EXPECTED = {"A": (10, True), "B": (20, False), "C": (30, True), "D": (40, False)}


def outcomes(folder, clinical, **options):
    return join(folder, clinical=clinical, **options)[0].clinical.endpoints[0].by_patient


@pytest.mark.parametrize(
    "events",
    [
        "1|0|1.0|0.0",
        "TRUE|false|T|F",
        "Yes|no|y|N",
        "Dead|alive|DECEASED|Living.",
        "1:DECEASED|0:LIVING|1:Recurred/Progressed|0:ALIVE OR DEAD TUMOR FREE",
        "event|censored|event|censored",
        "0: Dead|1: Alive|0: Dead|1: Alive",
    ],
)
def test_usual_event_spellings_are_read(tmp_path, events):
    assert outcomes(tmp_path, table(time=TIMES, status=events)) == EXPECTED


@pytest.mark.parametrize(
    ("name", "events", "stated"),
    [
        ("status", "2|1|2|1", ["2"]),
        ("status", "1|2|1|2", ["1.0"]),
        ("censored", "0|1|0|1", ["0"]),
        ("os_cens", "1|0|1|0", ["1"]),
        ("alive", "no|yes|no|yes", ["No"]),
        ("status", "dead|alive|Dead of disease|alive", ["dead", "dead of disease"]),
        ("status", "DOD|NED|DOD|NED", ["DOD"]),
    ],
)
def test_an_ambiguous_coding_is_refused_until_stated(tmp_path, name, events, stated):
    clinical = table(time=TIMES, **{name: events})
    with pytest.raises(InputError, match=f"`{name}` holds.*--event-value"):
        outcomes(tmp_path, clinical)
    assert outcomes(tmp_path, clinical, event_value=stated) == EXPECTED


def test_a_third_code_is_censored_only_when_listed(tmp_path):
    clinical = table(time=TIMES, status="1|0|1|9")
    for options in ({}, {"event_value": ["1"]}):
        with pytest.raises(InputError, match=r"holds 0, 1 and 9.*--censored-value"):
            outcomes(tmp_path, clinical, **options)
    assert outcomes(tmp_path, clinical, event_value=["1"], censored_value=["0", "9"]) == EXPECTED
    assert "D" not in outcomes(tmp_path, clinical, event_value=["1"], censored_value=["0"])
    with pytest.raises(InputError, match="has no value `dead`"):
        outcomes(tmp_path, clinical, event_value=["dead"])


def test_unknown_status_and_unusable_times_are_excluded_and_zero_is_kept(tmp_path):
    clinical = table(time="0|5|5|5|-1|NA", event="dead|alive|[Not Available]|lost|dead|alive")
    study, account = join(tmp_path, clinical=clinical, patients="ABCDEF")
    assert study.clinical.endpoints[0].by_patient == {"A": (0, True), "B": (5, False)}
    assert left_out(account, "unknown status") == ["C", "D"]
    assert (left_out(account, "negative"), left_out(account, "no follow-up")) == (["E"], ["F"])


@pytest.mark.parametrize(
    ("time", "event", "unit"),
    [
        ("OS.time", "OS", None),
        ("OS", "OS_IND", None),
        ("futime", "fustat", None),
        ("Overall Survival (Months)", "Overall Survival Status", "months"),
        ("followUpYears", "dead", "years"),
        ("survival_days", "event", "days"),
        ("os_months", "vital_status", "months"),
        ("time_to_recurrence", "recurrence", None),
    ],
)
def test_the_only_endpoint_is_found_and_its_unit_comes_from_the_name(tmp_path, time, event, unit):
    distractions = {"age_years": TIMES, "smoking_years": TIMES, "smoking_status": "yes|yes|no|no"}
    columns = {**distractions, "demographic.year_of_death": "2001||2003|", time: TIMES, event: "1|0|1|0"}
    clinical = join(tmp_path, clinical=table(**columns))[0].clinical
    assert (clinical.endpoints[0].by_patient, clinical.endpoints[0].unit) == (EXPECTED, unit)


@pytest.mark.parametrize(
    ("columns", "candidates"),
    [
        ({"pfs_months": "1|2|3|4", "pfs_event": "1|1|1|0"}, "--time pfs_months --event pfs_event"),
        ({"time": "1|2|3|4", "relapse": "1|1|1|0"}, "--time time --event relapse"),
    ],
)
def test_several_endpoints_are_refused_with_the_candidates(tmp_path, columns, candidates):
    clinical = table(os_months=TIMES, os_event="1|0|1|0", **columns)
    with pytest.raises(InputError, match="2 possible endpoints") as refusal:
        outcomes(tmp_path, clinical)
    assert (
        refusal.value.remedy
        == f"name several with --endpoints, or choose one: --time os_months --event os_event | {candidates}"
    )
    assert (
        outcomes(tmp_path, clinical, event="OS_EVENT")
        == outcomes(tmp_path, clinical, time="os months")
        == EXPECTED
    )


def test_a_bare_event_column_is_not_given_to_one_of_two_times(tmp_path):
    with pytest.raises(InputError, match="2 possible endpoints"):
        outcomes(tmp_path, table(os_months=TIMES, pfs_months="1|2|3|4", event="1|0|1|0"))


def test_other_names_must_be_stated_and_must_exist_once(tmp_path):
    clinical = table(dauer=TIMES, tot="1|0|1|0")
    assert outcomes(tmp_path, clinical, time="dauer", event="tot") == EXPECTED
    with pytest.raises(InputError, match=r"--no-outcome.*patient_id, dauer and tot"):
        outcomes(tmp_path, clinical)
    with pytest.raises(InputError, match="no column `zeit`; its columns are patient_id, dauer and tot"):
        outcomes(tmp_path, clinical, time="zeit", event="tot")
    with pytest.raises(InputError, match="2 columns named `event`"):
        outcomes(tmp_path, "id,time,event,event\nA,1,0,1\nB,1,1,1\n", event="event")


def test_a_stated_unit_must_agree_with_the_name(tmp_path):
    study, _ = join(tmp_path, clinical=table(time=TIMES, event="1|0|1|0"), time_unit="years")
    assert study.clinical.endpoints[0].unit == "years"
    with pytest.raises(InputError, match="gives months, but --time-unit says days"):
        outcomes(tmp_path, table(os_months=TIMES, event="1|0|1|0"), time_unit="days")


@pytest.mark.parametrize(
    "names",
    [
        "case_id case_submitter_id days_to_death vital_status days_to_last_follow_up treatment_type",
        "cases.case_id cases.submitter_id demographic.days_to_death demographic.vital_status "
        "diagnoses.days_to_last_follow_up treatments.treatment_type",
    ],
)
@pytest.mark.parametrize("stated", [False, True])
def test_gdc_times_come_from_death_or_last_follow_up(tmp_path, names, stated):
    names = names.split()
    cases = ["u1\tA\t10\tDead\t3", "u2\tB\t'--\tAlive\t20.0", "u3\tC\t30\tDead\t'--", "u4\tD\t'--\tAlive\t40"]
    cases += ["u5\tE\t'--\tDead\t50", "u6\tF\t'--\tNot Reported\t60"]
    rows = [f"{case}\t{treatment}" for case in cases for treatment in ("Radiation", "Drugs")]
    options = {"time": names[2], "event": names[3]} if stated else {}
    study, account = join(
        tmp_path, clinical="\n".join(["\t".join(names), *rows]), patients="ABCDEF", **options
    )
    assert (study.clinical.endpoints[0].by_patient, study.clinical.endpoints[0].unit) == (EXPECTED, "days")
    assert (left_out(account, "no follow-up"), left_out(account, "unknown")) == (["E"], ["F"])
    assert study.clinical.rows["B"] == ["u2", "B", "", "Alive", "20", ""]


def test_times_in_two_units_are_refused(tmp_path):
    clinical = table(days_to_death="10|", months_to_last_follow_up="|2", vital_status="dead|alive")
    with pytest.raises(InputError, match="more than one unit"):
        outcomes(tmp_path, clinical, time_unit="days")


def test_a_time_that_only_the_dead_have_is_refused(tmp_path):
    clinical = table(died_after="10||30||", seen_after="|20||40|50", dead="1|0|1|0|0")
    options = {"patients": "ABCDE", "time": "died_after", "event": "dead"}
    with pytest.raises(InputError, match=r"0 of the 3 censored patients have a time.*--censor-time"):
        outcomes(tmp_path, clinical, **options)
    assert outcomes(tmp_path, clinical, censor_time="seen_after", **options) == EXPECTED | {"E": (50, False)}


@pytest.mark.parametrize(
    "form", ["2020-{m:02}-{d:02} 00:00", "{d}/{m}/2020", "{m}/{d}/20", "{d:02}.{m:02}.2020"]
)
def test_follow_up_is_computed_from_dates_with_one_reading(tmp_path, form):
    def dates(*days):
        return "|".join(form.format(m=day[0], d=day[1]) if day else "" for day in days)

    clinical = table(
        birth_date=dates(*[(1, 1)] * 4),
        surgery_date=dates(*[(2, 20)] * 4),
        date_of_death=dates((3, 1), None, (3, 21), None),
        last_contact=dates((2, 21), (3, 11), None, (3, 31)),
        vital_status="dead|alive|dead|alive",
    )
    found = join(tmp_path, clinical=clinical)[0].clinical
    assert (found.endpoints[0].by_patient, found.endpoints[0].unit) == (EXPECTED, "days")


@pytest.mark.parametrize(
    ("start", "end"),
    [("1-Feb-20", "11-Feb-20"), ("February 1, 2020", "March 1, 2020"), ("43862", "2020-02-11")],
)
def test_month_names_and_a_spreadsheets_day_numbers_are_dates(tmp_path, start, end):
    found = outcomes(tmp_path, table(surgery=start, last_seen=end, dead="1"))
    assert found == {"A": (29 if "March" in end else 10, True)}


def test_dates_that_need_a_guess_are_refused(tmp_path):
    clinical = table(surgery="01/02/2020|01/02/2020", end="01/03/2020|02/02/2020", event="1|0")
    with pytest.raises(InputError, match="--date-format %d/%m/%Y or --date-format %m/%d/%Y"):
        outcomes(tmp_path, clinical)
    assert outcomes(tmp_path, clinical, date_format="%d/%m/%Y") == {"A": (29, True), "B": (1, False)}
    with pytest.raises(InputError, match=r"`end` holds dates.*--start"):
        outcomes(tmp_path, clinical.replace("surgery", "when"), time="end", event="event")
    two_starts = table(diagnosis="2020-01-01", surgery="2020-01-05", last_seen="2020-01-15", dead="1")
    with pytest.raises(InputError, match=r"--start diagnosis \|.*--start surgery"):
        outcomes(tmp_path, two_starts)
    assert outcomes(tmp_path, two_starts, start="surgery") == {"A": (10, True)}
    with pytest.raises(InputError, match="not written like the other dates"):
        outcomes(tmp_path, table(surgery="13/01/2020", end="01/14/2020", event="1"))


def test_ids_are_text_and_unmatched_ones_are_listed_for_both_sides(tmp_path):
    clinical = "n,code,time,event\n7,007,1,1\n8,Zoe\u0308 ,2,0\n9,08,3,1\n"
    study, account = join(tmp_path, clinical=clinical, patients=["007", "Zoë", "8"])
    assert study.patients == ["007", "Zoë"]
    assert (left_out(account, "no image"), left_out(account, "not in the clinical")) == (["08"], ["8"])
    with pytest.raises(InputError, match=r"no id in column `code` \(007, Zoë and 08\).*patients \(7\)"):
        join(tmp_path, clinical=clinical, patients=["7"], id="code")


def test_row_numbers_do_not_pass_for_numeric_ids(tmp_path):
    found = outcomes(tmp_path, "No.,MRN,time,event\n1,2,20,0\n2,3,30,1\n3,1,10,1\n", patients="123")
    assert found == {"1": (10, True), "2": (20, False), "3": (30, True)}


def test_a_case_control_column_does_not_pass_for_the_ids(tmp_path):
    found = outcomes(tmp_path, "case,id,time,event\n1,2,20,0\n0,3,30,1\n0,1,10,1\n", patients="123")
    assert found == {"1": (10, True), "2": (20, False), "3": (30, True)}


def test_matching_by_slide_never_counts_a_patient_twice(tmp_path):
    with pytest.raises(InputError, match=r"would count patient `P` 2 times.*--slides"):
        join(tmp_path, clinical="patient_id,slide_id,time,event\nP,A,1,1\nP,B,1,1\nQ,C,2,0\n")


def test_clinical_columns_become_plain_text(tmp_path):
    columns = {
        "age": ("61,5|70.0|n/a|-", ["61.5", "70", "", ""]),
        "site": ("01|2|NJ|05", ["01", "2", "NJ", "05"]),
        "sex": ("Male|male |Male|[Unknown]", ["Male", "Male", "Male", ""]),
        "receptor": ("+|-|#N/A|+", ["+", "-", "", "+"]),
        "drug": ("None|=1+1|a\0b|'--", ["None", "=1+1", "ab", ""]),
        "genotype": ("AA|Aa|aa|Aa", ["AA", "Aa", "aa", "Aa"]),
    }
    clinical = table(**{name: cells for name, (cells, _) in columns.items()})
    rows = join(tmp_path, clinical=clinical, no_outcome=True)[0].clinical.rows
    assert list(map(list, zip(*rows.values(), strict=True)))[1:] == [texts for _, texts in columns.values()]


@pytest.mark.parametrize(
    ("name", "events"),
    [
        ("Survival status (1, dead; 0, alive)", "1|0|1|0"),
        ("Status (0=dead, 1=alive)", "0|1|0|1"),
        ("status [alive=1; dead=2]", "2|1|2|1"),
        ("Death (1=yes, 2=no)", "1|2|1|2"),
        ("Status (0=lebt, 1=tot)", "1|0|1|0"),
        ("Vital status recode (study cutoff used)", "Dead|Alive|Expired|Alive"),
    ],
)
def test_a_legend_in_the_name_gives_the_coding(tmp_path, name, events):
    assert outcomes(tmp_path, table(os_months=TIMES, **{name: events})) == EXPECTED


@pytest.mark.parametrize("name", ["status (0=dead)", "status (0=died of any cause; 1=seen in clinic)"])
def test_a_legend_that_denies_the_usual_coding_is_refused_until_stated(tmp_path, name):
    clinical = table(time=TIMES, **{name: "0|1|0|1"})
    with pytest.raises(InputError, match="--event-value"):
        outcomes(tmp_path, clinical)
    assert outcomes(tmp_path, clinical, event_value=("0",)) == EXPECTED


@pytest.mark.parametrize(("blank", "typed"), [("", "empty"), ("None", "none"), ("-", "-"), ("NA", "na")])
def test_a_column_that_marks_only_events_does_not_cost_the_censored(tmp_path, blank, typed):
    clinical = table(time=TIMES, recurrence=f"1|{blank}|1|{blank}")
    for options in ({}, {"event_value": ("1",)}):
        with pytest.raises(InputError, match=f"only events.*--censored-value={typed} if"):
            outcomes(tmp_path, clinical, **options)
    assert outcomes(tmp_path, clinical, censored_value=(typed,)) == EXPECTED


def test_empty_cells_stated_as_censored_stay_unknown_for_another_endpoint(tmp_path):
    clinical = table(os_days=TIMES, os="1|0|1|", rfs_days=TIMES, rfs="1||1|")
    study, _ = join(tmp_path, clinical=clinical, endpoints=("OS", "RFS"), censored_value=("empty",))
    assert [list(each.by_patient) for each in study.clinical.endpoints] == [list("ABC"), list("ABCD")]


@pytest.mark.parametrize(
    ("statuses", "stated"),
    [("yes|no|yes, distant|no", ()), ("Sí|No|Si|Si|Si", ("sí",)), ("dead|alive|exitus|exitus|exitus", ())],
)
def test_another_spelling_of_the_event_is_not_left_out_as_unknown(tmp_path, statuses, stated):
    with pytest.raises(InputError, match="--censored-value"):
        outcomes(tmp_path, table(time=f"{TIMES}|50", status=statuses), patients="ABCDE", event_value=stated)


def test_patients_who_were_lost_need_no_option_however_many(tmp_path):
    clinical = table(time="1|2|3|4|5|6", status="dead|alive|LTFU|Lost to follow-up|withdrew|not recorded")
    assert list(outcomes(tmp_path, clinical)) == ["A", "B"]


def test_a_date_of_death_serves_as_the_status_when_named_so(tmp_path):
    clinical = table(
        surgery="|".join(["01JAN2020"] * 4),
        died="11JAN2020||31JAN2020|1900-01-01",
        last_seen="05JAN2020|21JAN2020||10FEB2020",
    )
    with pytest.raises(InputError, match="give `died` as both"):
        outcomes(tmp_path, clinical)
    options = {"start": "surgery", "time": "died", "event": "died", "censor_time": "last_seen"}
    assert outcomes(tmp_path, clinical, **options) == EXPECTED


def test_placeholders_are_not_dates(tmp_path):
    clinical = table(
        surgery="2020-01-01|1900-01-01|2020-01-01", last_seen="2020-01-11|2020-01-11|2099-12-31", dead="1|0|0"
    )
    assert outcomes(tmp_path, clinical) == {"A": (10, True)}


def test_a_second_header_is_no_status(tmp_path):
    clinical = table(time=TIMES, event="1|0|1|0") + 'patient_id,time,event\nID,days,"1=dead, 0=alive"\n'
    assert outcomes(tmp_path, clinical) == EXPECTED


def test_patients_in_columns_are_named_as_the_cause(tmp_path):
    with pytest.raises(InputError, match="a column for each patient; transpose"):
        outcomes(tmp_path, "Hybridization REF,A,B\ntime,1,2\nevent,1,0\n")


def test_event_free_survival_is_not_the_time_of_a_vital_status(tmp_path):
    columns = {"Event Free Survival Time in Days": "1|2|3|4", "Overall Survival Time in Days": TIMES}
    assert outcomes(tmp_path, table(**columns, vital_status="Dead|Alive|Dead|Alive")) == EXPECTED


def test_a_bare_status_is_not_given_to_the_follow_up_beside_overall_survival(tmp_path):
    clinical = table(follow_up_months="50|50|50|50", os_months=TIMES, status="1|0|1|0")
    with pytest.raises(InputError, match="2 possible endpoints"):
        outcomes(tmp_path, clinical)
    assert outcomes(tmp_path, clinical, time="os_months") == EXPECTED


def test_a_bare_status_of_dead_and_alive_finds_its_dates(tmp_path):
    dates = {"surgery": "2020-01-01|2020-01-01", "death_date": "2020-01-11|", "last_seen": "|2020-01-21"}
    assert outcomes(tmp_path, table(status="dead|alive", **dates)) == {"A": (10, True), "B": (20, False)}
