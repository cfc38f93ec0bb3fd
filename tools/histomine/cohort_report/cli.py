"""The cohort-report command."""

from pathlib import Path

from histomine.shared.command.app import RUNTIME, Output, Runtime, new_app, run_app
from histomine_schemas.errors import UsageError

app = new_app("cohort-report", example="cohort-report results -o results/report.html")


@app.default
def cohort_report(
    results: Path,
    /,
    *,
    output: Output,
    title: str = "Tissue patterns, genes and outcome",
    hide_outcomes: bool = False,
    runtime: Runtime = RUNTIME,
) -> None:
    """Turn a results folder into one offline page, showing whichever stages were run.

    Parameters
    ----------
    results
        A folder laid out as `histomine run` does.
    output
        The page. Its figures and tables go in a folder of the same name beside it.
    title
        The page's heading.
    hide_outcomes
        Make a page of the galleries and slides alone, for a pathologist to name the codewords blind.
    """
    if output.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"The output is a page: end its name with .html, as in {output / 'report.html'}.")
    runtime.start()
    from histomine.cohort_report.build import build_report

    build_report(results, output, title, blind=hide_outcomes)


def main() -> int:
    return run_app(app)
