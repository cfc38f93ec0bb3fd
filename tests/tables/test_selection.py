"""Exclusions that choose patients by outcome."""

import numpy as np
import pytest
from lifelines.statistics import logrank_test

from histomine.shared.tables import selection
from histomine.shared.tables.account import Account
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.study import join_study
from tests.tables.studies import join, save

IDS = [f"P{number:02}" for number in range(60)]


def clinical(time=lambda number: number + 1, extra=lambda number: "LUAD"):
    """The first 20 die, and so does every fourth of the others."""
    rows = [f"{name},{time(n)},{int(n < 20 or n % 4 == 0)},{extra(n)}" for n, name in enumerate(IDS)]
    return "\n".join(["id,os_days,os_event,type", *rows])


def test_the_scores_sum_to_the_log_rank_numerator():
    random = np.random.default_rng(0)
    time, event, group = random.integers(0, 12, 80).astype(float), random.random(80) < 0.6, np.arange(80) < 30
    scores = event - selection._expected_events(time, event.astype(float))
    variance = 0.0
    for moment in np.unique(time[event]):
        risk, deaths = time >= moment, (event & (time == moment)).sum()
        share, count = group[risk].mean(), risk.sum()
        variance += deaths * share * (1 - share) * (count - deaths) / max(count - 1, 1)
    reference = logrank_test(time[group], time[~group], event[group], event[~group])
    assert scores[group].sum() ** 2 / variance == pytest.approx(reference.test_statistic)
    p = selection._permutation_p(scores, group)
    assert p == pytest.approx(reference.p_value, abs=0.06)


def test_random_exclusions_are_seldom_named():
    random, named = np.random.default_rng(0), 0
    for size in [1, 3, 20] * 10:
        known = {name: (random.exponential(), random.random() < 0.3) for name in IDS}
        named += bool(selection.outcome_difference(known, IDS[:size], IDS[size:]))
    assert named <= 2


def test_deaths_without_a_time_are_a_caution(tmp_path):
    _, account = join(tmp_path, clinical=clinical(time=lambda n: "" if n < 12 else n), patients=IDS)
    [caution] = account.cautions
    assert caution.startswith("The patients left out (no follow-up time) differ in os_event")
    assert "12 of 12 had the event (100%), against 38%" in caution


def test_patients_without_expression_are_tested(tmp_path):
    def cautions(kept):
        expression = "id,TP53\n" + "".join(f"{name},{n % 7}.5\n" for n, name in enumerate(kept))
        return join(tmp_path, clinical=clinical(), expression=expression, patients=IDS)[1].cautions

    assert "(no expression)" in cautions(IDS[15:])[0]
    assert not cautions([name for n, name in enumerate(IDS) if n % 3])


def test_earlier_deaths_are_found_when_everyone_dies():
    known = {name: (float(n), True) for n, name in enumerate(IDS)}
    assert "10 events where their follow-up would give 1.0" in selection.outcome_difference(
        known, IDS[:10], IDS[10:]
    )


def test_slides_that_failed_are_tested_but_other_cancers_are_not(tmp_path):
    account = Account()
    account.exclude("patient", "no slide with features", IDS[:15])
    join_study(IDS[15:], {}, save(tmp_path / "c.csv", clinical()), None, TableOptions(), account)
    assert "(no slide with features)" in account.cautions[0]
    other = clinical(extra=lambda n: "GBM" if n < 15 else "LUAD")
    assert not join(tmp_path, clinical=other, patients=IDS[15:])[1].cautions
