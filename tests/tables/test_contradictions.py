"""Outcomes that the table itself contradicts."""

import re
import shlex

import numpy as np
import pytest

from histomine.shared.tables.missing_codes import missing_codes
from histomine_schemas.errors import InputError
from tests.tables.studies import join, left_out, table

TIMES = "10|20|30|40"
EXPECTED = {"A": (10, True), "B": (20, False), "C": (30, True), "D": (40, False)}


def read(folder, clinical, **options):
    study, account = join(folder, clinical=clinical, **options)
    return study.clinical.endpoints[0].by_patient, account


@pytest.mark.parametrize(
    "witness",
    [
        {"death_from_cancer": "Died of Disease|Living|Died of Other Causes|Living"},
        {"date_of_death": "2020-03-01||2021-07-09|NA"},
        {"age_at_death": "61|0|75|0"},
        {"cause_of_death": "Cancer|Not applicable|Stroke|"},
        {"alive": "no|yes|no|yes"},
        {"outcome": "DOD|NED|DOC|AWD"},
        {"Deceased": "yes|no|yes|no"},
        {"death_from_cancer": "1|0|0|0"},
        {"DSS": "1|0|0|0"},
        {"DTHDT": "2020-03-01||2021-07-09|"},
        {"death": "2020-03-01||2021-07-09|"},
        {"mortality": "yes|no|yes|no"},
    ],
)
def test_an_inverted_flag_is_refused_and_both_remedies_work(tmp_path, witness):
    clinical = table(overall_survival_months=TIMES, overall_survival="0|1|0|1", **witness)
    with pytest.raises(
        InputError, match=f"is 1 mostly for patients who are alive by `{min(witness)}`"
    ) as refusal:
        read(tmp_path, clinical)
    right, insisted = re.findall(r"--event-value (\S+)", refusal.value.remedy)
    outcomes, account = read(tmp_path, clinical, event_value=(right,))
    assert (outcomes, account.cautions) == (EXPECTED, [])
    outcomes, account = read(tmp_path, clinical, event_value=(insisted,))
    assert outcomes["B"] == (20, True)
    assert "say the opposite" in account.cautions[0]


def test_an_inverted_further_endpoint_is_refused_and_its_remedy_leaves_the_first_alone(tmp_path):
    clinical = table(os_days=TIMES, os_status="dead|alive|dead|alive", pfs_days=TIMES, pfs="0|1|0|1")
    with pytest.raises(InputError, match="`pfs` is 1 mostly") as refusal:
        read(tmp_path, clinical, endpoints=("OS", "PFS"))
    named = shlex.split(refusal.value.remedy)[2]
    study, _ = join(tmp_path, clinical=clinical, endpoints=("OS", named))
    assert [each.by_patient for each in study.clinical.endpoints] == [EXPECTED, EXPECTED]


def test_a_living_patient_with_a_date_of_death_is_not_censored(tmp_path):
    clinical = table(os_days=TIMES, os_event="1|0|1|0", date_of_death="2020-03-01|2020-04-01||")
    outcomes, account = read(tmp_path, clinical)
    assert list(outcomes) == ["A", "C", "D"]
    assert left_out(account, "`os_event` and `date_of_death` disagree") == ["B"]
    assert "disagree on the death of 1" in account.cautions[0]


def test_many_contradictions_are_refused_until_one_column_is_chosen(tmp_path):
    clinical = table(os_days="1|2|3|4|5|6|7|8", os_event="1|1|1|1|0|0|0|0", death_date="2020-01-01|" * 7)
    with pytest.raises(InputError, match=r"death of 3 patients, such as E.*--event-value 1 to go by"):
        read(tmp_path, clinical, patients="ABCDEFGH")
    assert len(read(tmp_path, clinical, patients="ABCDEFGH", event_value=("1",))[0]) == 8


@pytest.mark.parametrize(
    ("time", "event", "others"),
    [
        ("os_months", "os_event", {"days_to_death": "300|1900|900|"}),  # follow-up cut at 60 months
        ("dss_months", "dss_event", {"vital": "dead|dead|dead|alive"}),
        ("rfs_months", "rfs_event", {"vital": "dead|dead|alive|alive"}),
        ("os_months", "os_event", {"vital_status": "2|1|2|1"}),
        ("os_months", "os_event", {"status_1y": "dead|alive|alive|alive"}),
        ("os_months", "os_event", {"status_at_discharge": "dead|alive|alive|alive"}),
        ("os_months", "os_event", {"dss_censored": "0|1|1|1", "dss": "1|0|0|0"}),
        ("os_months", "os_event", {"cause_of_death": "cancer|nil|stroke|"}),
        ("os_months", "os_event", {"mother": "alive|dead|alive|dead"}),
        ("os_months", "os_event", {"date_of_death_or_last_contact": "2020-01-01|2020-01-02||2020-01-01"}),
    ],
)
def test_what_is_no_contradiction_passes(tmp_path, time, event, others):
    clinical = table(**{time: "10|60|30|60", event: "1|0|1|0"}, **others)
    outcomes, account = read(tmp_path, clinical, time=time, event=event)
    assert (len(outcomes), account.cautions) == (4, [])


def test_a_code_for_missing_is_named_and_is_neither_a_time_nor_an_age(tmp_path):
    clinical = table(os_months=f"{TIMES}|999", os_event="1|0|1|0|0", age="50|999|-99|70|60")
    study, account = join(tmp_path, clinical=clinical, patients="ABCDE")
    assert study.clinical.endpoints[0].by_patient == EXPECTED
    assert left_out(account, "time of 999, taken as a code") == ["E"]
    assert [row[-1] for row in study.clinical.rows.values()] == ["50", "", "", "70"]
    assert "In `age`, -99 and 999 was taken as missing." in account.choices


def test_codes_are_told_from_real_times_by_how_they_fit():
    days = np.random.default_rng(0).integers(1, 3000, 300).astype(float).tolist()
    assert not missing_codes([*days, 999, 999, 99, 888], is_time=True)
    assert missing_codes([*days, *[999] * 20, 9999], is_time=True) == {999, 9999}
    assert not missing_codes([-120, -99, 5, 99, 80])


def test_days_in_a_column_named_for_months_are_refused(tmp_path):
    with pytest.raises(InputError, match="patient D a follow-up of 2400 months"):
        read(tmp_path, table(os_months="10|200|900|2400", os_event="1|0|1|0"))


def test_a_time_to_death_that_the_censored_have_too_tells_no_death(tmp_path):
    rows = [f"P{n},{n},{n % 2},{n}" for n in range(40)]
    clinical = "\n".join(["id,os_days,os_event,time_to_death", *rows])
    assert len(read(tmp_path, clinical, patients=[f"P{n}" for n in range(40)], time="os_days")[0]) == 40


def test_a_bare_status_that_misses_deaths_is_a_caution(tmp_path):
    outcomes, account = read(tmp_path, table(time=TIMES, status="1|0|1|0", date_of_death="2020-03-01|" * 3))
    assert outcomes == EXPECTED
    assert "censored 1 of the patients who died by `date_of_death`" in account.cautions[0]


def test_the_last_contact_is_refused_as_the_time_of_a_dated_death(tmp_path):
    clinical = table(
        op="2020-01-01|" * 3 + "2020-01-01",
        last_seen="2020-01-03|" * 3 + "2020-01-03",
        date_of_death="2020-01-11|" * 3,
        dead="1|1|1|0",
    )
    with pytest.raises(InputError, match="give --time date_of_death --censor-time last_seen"):
        read(tmp_path, clinical, start="op", time="last_seen", event="dead")
    outcomes, _ = read(
        tmp_path, clinical, start="op", time="date_of_death", censor_time="last_seen", event="dead"
    )
    assert (outcomes["A"], outcomes["D"]) == ((10, True), (2, False))


def test_a_registrys_nines_are_missing_but_a_count_of_nine_is_not(tmp_path):
    clinical = table(grade="1|2|3|9|9|9", size="012|035|999|040|021|008", nodes="0|1|9|9|9|6")
    rows = join(tmp_path, clinical=clinical, patients="ABCDEF", no_outcome=True)[0].clinical.rows
    assert (rows["C"], rows["D"]) == (["C", "3", "", "9"], ["D", "", "040", "9"])


@pytest.mark.parametrize("witness", [{"os_status": "1|0|1|0"}, {"relapse_date": "2020-03-01||2021-07-09|"}])
def test_an_inverted_relapse_is_refused(tmp_path, witness):
    clinical = table(rfs_months=TIMES, rfs_status="0|1|0|1", **witness)
    with pytest.raises(InputError, match=f"is 1 mostly .* `{min(witness)}`; give --event-value 0"):
        read(tmp_path, clinical)
    assert read(tmp_path, clinical, event_value=("0",))[0] == EXPECTED


def test_a_code_is_no_longest_follow_up():
    assert missing_codes([300, 2100, 6000, 9999], is_time=True) == {9999}
