"""Read the cohort, run the chosen method, and write the table."""

from pathlib import Path

import numpy as np

from histomine.cond_test import stage
from histomine.cond_test.calibrated import calibrated
from histomine.cond_test.options import ConditionalOptions
from histomine.cond_test.preparation import Prepared, prepare
from histomine.cond_test.problem import Findings
from histomine.shared.command.messages import say
from histomine.shared.command.provenance import provenance
from histomine.shared.phrases import counted
from histomine.shared.statistics.multiple_testing import q_values
from histomine_schemas.cohort import read_cohort
from histomine_schemas.conditional import ConditionalHeader
from histomine_schemas.identity import identify
from histomine_schemas.parquet import Columns, write_table

_RUNS_SMALL = (
    "The p-values of debiased-lasso run small: in simulations it calls far more than 5% of null variables "
    "significant at 0.05. Use it to reproduce published results, and the default method to draw conclusions."
)


def _table(prepared: Prepared, findings: Findings, *, any_dependence: bool) -> Columns:
    status = np.array(list(prepared.status.values()), dtype=object)
    tested = np.flatnonzero(status == "ok")
    solved = np.isfinite(findings.estimate)
    status[tested[~solved]] = "collinear"
    numbers = {
        "estimate": findings.estimate,
        "se": findings.se,
        "ci_low": findings.ci_low,
        "ci_high": findings.ci_high,
        "p": findings.p,
        "q": q_values(np.where(solved, findings.p, np.nan), any_dependence=any_dependence),
        "main_axes_p": findings.main_axes_p,
        "main_axes_q": q_values(np.where(solved, findings.main_axes_p, np.nan)),
        "unconditional_p": findings.unconditional_p,
    }
    columns: Columns = {"variable": np.array(list(prepared.status), dtype=object)}
    for name, values in numbers.items():
        columns[name] = np.full(len(status), np.nan)
        columns[name][tested[solved]] = values[solved]
    order = np.argsort(columns["p"], kind="stable")
    return {name: values[order] for name, values in (columns | {"status": status}).items()}


def _tell(header: ConditionalHeader, table: Columns) -> None:
    if untested := int(np.sum(table["status"] != "ok")):
        say(f"Not tested: {counted(untested, 'variable')}; the status column says why.")
    given = counted(header.conditioning_variables, "image feature" if header.test == "genes" else "gene")
    say(f"{header.patients:,} patients with {header.events:,} events, given {given}.")
    for line in stage.findings(header, table):
        say(line)


def run(source: Path, options: ConditionalOptions, output: Path) -> None:
    prepared = prepare(read_cohort(source), options, source)
    if published := options.method == "debiased-lasso":
        from histomine.cond_test.debiased_lasso import debiased_lasso

        findings = debiased_lasso(prepared.problem, options.lasso)
    else:
        findings = calibrated(prepared.problem)
    table = _table(prepared, findings, any_dependence=published)
    header = ConditionalHeader(
        **provenance("cond-test", options, [identify(source)]),
        test=options.test,
        method=options.method,
        unit="one standard deviation of the variable among the patients analysed",
        patients=len(prepared.problem.event),
        events=int(prepared.problem.event.sum()),
        conditioning_variables=len(prepared.conditioning),
        selected=[prepared.conditioning[row] for row in findings.selected],
        main_axes=findings.main_axes,
        endpoint=prepared.endpoint,
        site_columns=prepared.sites.columns if prepared.sites else [],
        sites=prepared.sites.sentence if prepared.sites else None,
        covariates=prepared.covariates,
        exclusions=prepared.exclusions,
        warning=_RUNS_SMALL if published else None,
    )
    write_table(output, header, table)
    _tell(header, table)
