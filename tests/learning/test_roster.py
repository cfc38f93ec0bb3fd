import numpy as np
import pytest
from numpy.testing import assert_array_equal

from histomine.shared.learning.frozen import freeze
from histomine.shared.learning.ridge import BlockRidge
from histomine.shared.learning.roster import enrol, recognise
from histomine.shared.learning.top import TopFeatures
from histomine.shared.statistics.adjustment import Adjustment
from histomine_schemas.cohort import Block

TRAINED = np.arange(400) < 200
IDS = [f"P{number:03}" for number in range(400)]
RENAMED = [f"case {number}" for number in range(400)]


@pytest.fixture(params=[1, 5, 300])
def study(request):
    """400 patients with correlated features, and a function that knows the first 200."""
    rng, count = np.random.default_rng(0), request.param
    values = rng.standard_normal((400, count)) + rng.standard_normal((400, 3)) @ rng.normal(size=(3, count))
    names, learner = [f"F{number}" for number in range(count)], BlockRidge({"all": np.arange(count)}, 0.025)
    model = learner.fit(values[TRAINED].T, rng.standard_normal((1, 200)), Adjustment.pooled(200))
    frozen = freeze(model, names)
    roster = enrol(frozen, IDS[:200], Block(values[TRAINED], names))
    assert "P0" not in "".join(roster.keys)
    return values, lambda ids, given: recognise(roster, frozen, ids, Block(given, names))


def test_renamed_patients_are_known_through_single_precision_and_strangers_are_not(study):
    values, known = study
    seen = known(RENAMED, values.astype(np.float32).astype(float))
    assert seen[TRAINED].all() and seen[~TRAINED].sum() <= 2


def test_thousands_of_strangers_hold_no_match():
    rng, names = np.random.default_rng(0), list("abcd")
    values = rng.standard_normal((5200, 4))
    model = TopFeatures(4, 0).fit(values[:200].T, rng.standard_normal((1, 200)), Adjustment.pooled(200))
    frozen = freeze(model, names)
    roster = enrol(frozen, IDS[:200], Block(values[:200], names))
    assert not recognise(roster, frozen, list(map(str, range(5000))), Block(values[200:], names)).any()


def test_patients_with_other_slides_are_known_by_their_ids(study):
    values, known = study
    other = values + values.std() * np.random.default_rng(1).standard_normal(values.shape)
    seen = known([each.lower() for each in IDS], other)
    assert seen[TRAINED].all() and seen[~TRAINED].sum() <= 2


def test_another_study_that_counts_from_the_same_id_is_not_taken_for_the_first(study):
    values, known = study
    assert known(IDS[:200], values[~TRAINED]).sum() <= 2


def test_too_few_namesakes_to_tell_count_as_known(study):
    values, known = study
    assert_array_equal(known(IDS[197:203], values[-6:]), [True] * 3 + [False] * 3)


def test_strangers_who_tie_with_training_patients_in_a_small_score_are_told_apart():
    rng, names = np.random.default_rng(0), [f"F{number}" for number in range(100)]
    values = rng.standard_normal((400, 100))
    values[:, :5] = rng.poisson(0.1, (400, 5))
    learner = TopFeatures(5, 0, among=np.arange(5))
    model = learner.fit(values[TRAINED].T, rng.standard_normal((1, 200)), Adjustment.pooled(200))
    frozen = freeze(model, names)
    roster = enrol(frozen, IDS[:200], Block(values[TRAINED], names))
    assert_array_equal(recognise(roster, frozen, RENAMED, Block(values, names)), TRAINED)
    assert recognise(roster, frozen, RENAMED, Block(values[:, :5], names[:5]))[TRAINED].all()
