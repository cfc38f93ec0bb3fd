"""Read the cohort, run the chosen method, and write the table."""

from pathlib import Path

import numpy as np

from histomine.cond_test.calibrated import calibrated
from histomine.cond_test.options import ConditionalOptions
from histomine.cond_test.preparation import Study, prepare
from histomine.cond_test.problem import Findings
from histomine.shared.command.messages import say
from histomine.shared.command.provenance import provenance
from histomine.shared.statistics.multiple_testing import q_values
from histomine_schemas.cohort import read_cohort
from histomine_schemas.conditional import ConditionalHeader
from histomine_schemas.identity import identify
from histomine_schemas.parquet import Columns, write_table

_SMALL_COHORT_PATIENTS = 150
_SMALL_COHORT = (
    f"With under {_SMALL_COHORT_PATIENTS} patients, a variable that only follows several weak predictors in "
    "the other block can pass the conditional test. Confirm its findings in another cohort."
)
_RUNS_SMALL = (
    "The p-values of debiased-lasso run small: in simulations it calls far more than 5% of null variables "
    "significant at 0.05. Use it to reproduce published results, and the default method to draw conclusions."
)


def _table(study: Study, findings: Findings, *, any_dependence: bool) -> Columns:
    status = np.array(list(study.status.values()), dtype=object)
    tested = np.flatnonzero(status == "ok")
    solved = np.isfinite(findings.estimate)
    status[tested[~solved]] = "collinear"
    numbers = {
        "estimate": findings.estimate,
        "se": findings.se,
        "ci_low": findings.estimate - findings.margin,
        "ci_high": findings.estimate + findings.margin,
        "p": findings.p,
        "q": q_values(findings.p, any_dependence=any_dependence),
        "unconditional_p": findings.unconditional_p,
    }
    columns: Columns = {"variable": np.array(list(study.status), dtype=object)}
    for name, values in numbers.items():
        columns[name] = np.full(len(status), np.nan)
        columns[name][tested[solved]] = values[solved]
    order = np.argsort(columns["p"], kind="stable")
    return {name: values[order] for name, values in (columns | {"status": status}).items()}


def _warning(study: Study, table: Columns, published: bool) -> str | None:
    if published:
        return _RUNS_SMALL
    is_small = len(study.problem.event) < min(_SMALL_COHORT_PATIENTS, len(study.conditioning))
    return _SMALL_COHORT if is_small and (table["q"] < 0.05).any() else None


def _tell(header: ConditionalHeader, table: Columns) -> None:
    for exclusion in header.exclusions:
        say(f"Patients left out ({exclusion.reason}): {len(exclusion.ids)}.")
    tested, given = ("genes", "image features")[:: 1 if header.test == "genes" else -1]
    ok = np.count_nonzero(table["status"] == "ok")
    if untested := len(table["status"]) - ok:
        say(f"Not tested: {untested:,} {tested}; the status column says why.")
    say(
        f"{np.count_nonzero(table['q'] < 0.05):,} of {ok:,} {tested} add to the prognosis at q < 0.05, given "
        f"{header.conditioning_variables:,} {given} ({header.patients:,} patients, {header.events:,} events)."
    )
    if header.warning:
        say(f"Warning: {header.warning}")


def analyse(source: Path, options: ConditionalOptions, output: Path) -> None:
    study = prepare(read_cohort(source), options, source)
    if published := options.method == "debiased-lasso":
        from histomine.cond_test.debiased_lasso import debiased_lasso

        findings = debiased_lasso(study.problem, options.lasso)
    else:
        findings = calibrated(study.problem)
    table = _table(study, findings, any_dependence=published)
    header = ConditionalHeader(
        **provenance("cond-test", options, [identify(source)]),
        test=options.test,
        method=options.method,
        unit="one standard deviation of the variable among the patients analysed",
        patients=len(study.problem.event),
        events=int(study.problem.event.sum()),
        conditioning_variables=len(study.conditioning),
        selected=[study.conditioning[row] for row in findings.selected],
        shared=[study.conditioning[row] for row in findings.shared],
        covariates=study.covariates,
        exclusions=study.exclusions,
        warning=_warning(study, table, published),
    )
    write_table(output, header, table)
    _tell(header, table)
