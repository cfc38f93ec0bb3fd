"""The cohort-build command."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from histomine.shared.command import messages
from histomine.shared.command.app import RUNTIME, Output, Runtime, Several, new_app, run_app
from histomine.shared.tables.options import TABLE_OPTIONS, TableOptions

app = new_app(
    "cohort-build",
    example="cohort-build --features slides/*.features.parquet --slides slides.csv --clinical clinical.csv "
    "--expression expression.csv -o cohort.h5",
)


@app.default
def cohort_build(
    *,
    features: Annotated[list[Path], Several],
    output: Output,
    clinical: Path | None = None,
    expression: Path | None = None,
    slides: Path | None = None,
    subset: Annotated[Literal["discovery", "validation"], Parameter(name="--set")] = "discovery",
    options: TableOptions = TABLE_OPTIONS,
    runtime: Runtime = RUNTIME,
) -> None:
    """Join image features, outcomes and expression into one file with a row per patient.

    Parameters
    ----------
    features
        Slide feature files, slide embeddings (HDF5), folders of either, or any table of features by slide
        or by patient.
    output
        The cohort file to write (HDF5).
    clinical
        Table of outcomes and other clinical columns. Without it the cohort has no outcome.
    expression
        Gene expression: a table with genes in rows or in columns, a GEO, Firehose, GCT, featureCounts or
        .h5ad file, or a folder of the GDC's STAR counts with its sample sheet.
    slides
        Slide sheet that gives each slide's patient and set. Default: by the clinical table or a TCGA
        barcode, else the slide id.
    subset
        The patients to take, where the sheet or --set-column marks some for validation.
    """
    runtime.start()
    from histomine.cohort_build.build import build_cohort

    for line in build_cohort(features, slides, clinical, expression, options, subset, output):
        messages.say(line)


def main() -> int:
    return run_app(app)
