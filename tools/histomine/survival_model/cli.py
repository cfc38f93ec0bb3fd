"""`survival-model`."""

from pathlib import Path

from histomine.shared.command.app import RUNTIME, Output, Runtime, new_app, run_app
from histomine.shared.learning.options import METHOD, Method
from histomine.survival_model.options import QUESTION, Question

app = new_app(
    "survival-model",
    summary="Screen features and genes against survival; build, validate and apply prognostic scores.",
    example="survival-model fit cohort.h5 -o survival --signature genes.txt --covariates age stage",
)


@app.command
def fit(
    cohort: Path,
    /,
    *,
    output: Output,
    signature: Path | None = None,
    signature_column: str | None = None,
    question: Question = QUESTION,
    method: Method = METHOD,
    runtime: Runtime = RUNTIME,
) -> None:
    """Screen every feature and gene, then build the scores and validate them.

    Parameters
    ----------
    cohort
        A cohort with outcomes, from cohort-build.
    output
        Folder for the results.
    signature
        A text file of gene names. Their mean expression is the genomic score. Default: learn one.
    signature_column
        A clinical column, or one gene, that is the genomic score as it stands.
    """
    runtime.start()
    from histomine.survival_model.fit import fit_cohort

    fit_cohort(cohort, output, signature, signature_column, question, method)


@app.command(help_epilogue="Example: survival-model apply survival/model.json new-cohort.h5 -o scored")
def apply(
    model: Path,
    cohort: Path,
    /,
    *,
    output: Output,
    question: Question = QUESTION,
    runtime: Runtime = RUNTIME,
) -> None:
    """Score a new cohort with a frozen model and, if it has outcomes, test the scores on the new patients.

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
    from histomine.survival_model.apply import apply_model

    apply_model(model, cohort, output, question)


def main() -> int:
    return run_app(app)
