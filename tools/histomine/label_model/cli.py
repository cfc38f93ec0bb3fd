"""`label-model`."""

from pathlib import Path
from typing import Annotated

from histomine.label_model.options import OPTIONS, LabelOptions
from histomine.shared.command.app import RUNTIME, Output, Runtime, Seed, Several, new_app, run_app
from histomine.shared.learning.options import METHOD, Method

app = new_app(
    "label-model",
    summary="Predict a mutation, a subtype or another clinical label from the image, and validate it.",
    example="label-model fit cohort.h5 --label TP53_mutated subtype -o labels --covariates age",
)


@app.command
def fit(
    cohort: Path,
    /,
    *,
    label: Annotated[tuple[str, ...], Several],
    output: Output,
    options: LabelOptions = OPTIONS,
    method: Method = METHOD,
    runtime: Runtime = RUNTIME,
) -> None:
    """Learn a score for each class of each label, and validate it.

    Parameters
    ----------
    cohort
        The file that cohort-build wrote.
    label
        Clinical columns with two or more classes. They are corrected for multiple testing together.
    output
        Folder for the results.
    """
    runtime.start()
    from histomine.label_model.fit import fit_labels

    fit_labels(cohort, output, label, options, method)


@app.command(help_epilogue="Example: label-model apply labels/model.json new-cohort.h5 -o predicted")
def apply(
    model: Path,
    cohort: Path,
    /,
    *,
    output: Output,
    options: LabelOptions = OPTIONS,
    seed: Seed = 0,
    runtime: Runtime = RUNTIME,
) -> None:
    """Give a new cohort's probabilities by a frozen model and, where it has the labels, test them.

    Parameters
    ----------
    model
        The model.json of a fit.
    cohort
        A cohort whose features come from the same codebook.
    output
        Folder for the results. If it holds a fit, they go to its subfolder `applied`.
    """
    runtime.start()
    from histomine.label_model.apply import apply_model

    apply_model(model, cohort, output, options, seed)


def main() -> int:
    return run_app(app)
