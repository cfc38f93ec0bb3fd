from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from histomine.shared.statistics.covariates import design_matrix, find_column
from histomine_schemas.errors import InputError

SOURCE = Path("cohort.h5")


def test_numbers_are_one_term_and_words_are_coded_against_the_commonest():
    clinical = {"Age": ["61", "", "47.5", "70", "55"], "sex": ["Male", "female", "male ", "", "MALE"]}
    design = design_matrix(clinical, ["age", "SEX", "Age"], 5, SOURCE)
    assert (design.names, design.columns) == (["Age", "sex=female"], ["Age", "sex"])
    assert_array_equal(design.values.T, [[61, np.nan, 47.5, 70, 55], [0, 1, 0, np.nan, 0]])


def test_a_constant_has_no_term():
    assert design_matrix({"sex": ["f", "F", ""]}, ["sex"], 3, SOURCE).values.shape == (3, 0)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([*map(str, range(50, 60)), ">89"], "also `>89`"),
        ([f"P{number}" for number in range(40)], "40 levels"),
    ],
)
def test_a_column_that_cannot_be_a_covariate_is_refused(cells, cause):
    with pytest.raises(InputError, match=cause):
        design_matrix({"column": cells}, ["column"], len(cells), SOURCE)


def test_names_that_differ_only_in_case_must_be_given_exactly():
    clinical = {"Stage": [], "STAGE": []}
    assert find_column(clinical, "STAGE", SOURCE) == "STAGE"
    with pytest.raises(InputError, match="choose among Stage, STAGE"):
        find_column(clinical, "stage", SOURCE)
