"""Compile all that cond-test runs: `python -m histomine.cond_test.warm_up`."""

import numpy as np

from histomine.cond_test.lasso_path import best_lasso
from histomine.shared.command.compiled import compiling


def warm_up() -> None:
    """Solve a tiny lasso, which loads the machine code or else makes it."""
    with compiling("the lasso, which takes some seconds"):
        best_lasso(np.ones(2), np.eye(2), np.zeros(2), np.array([0.5]), np.zeros(3))


if __name__ == "__main__":
    warm_up()
