"""What genes add to the images, and the reverse, in three steps: alone, given the main axes, given all."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pandas import DataFrame

from histomine.cohort_report.blocks import Chart, Fact, Finding, Section, Table, Text
from histomine.cohort_report.plots import conditional as plots
from histomine.cohort_report.references import ZHONG
from histomine.cohort_report.results import Results
from histomine.cohort_report.wording import LEVEL, feature_words, p_is
from histomine.shared.phrases import counted, listing
from histomine.shared.statistics.arrays import Floats
from histomine.shared.statistics.multiple_testing import q_values
from histomine_schemas.conditional import ConditionalHeader

_NOUNS = {"genes": ("gene", "the slides", "image feature"), "image": ("image feature", "the genes", "gene")}
_OUTDATED = (
    "The conditional test is that of histomine 0.1.0, which a variable can pass by following the other "
    "block's prognosis. Run cond-test again."
)
_CAPTION = (
    "Left: the leading variables of each step. A filled point has q < 0.05; red lines pass the last step. "
    "A falling line means that the other block may account for the variable, or that the data can't tell. "
    "Right: all variables; points on the line are what chance gives."
)


@dataclass(frozen=True)
class _Step:
    title: str
    question: str
    p: Floats
    q: Floats


def _steps(header: ConditionalHeader, tested: DataFrame) -> list[_Step]:
    """Files of 0.1.0 and of debiased-lasso lack the middle one."""
    _, given, other = _NOUNS[header.test]
    alone, p, q = tested[["unconditional_p", "p", "q"]].to_numpy().T
    every = counted(header.conditioning_variables, other)
    steps = [
        _Step("Alone", "Does it go with the outcome at all?", alone, q_values(alone)),
        _Step("Given everything", f"Does it add to all that {given} predict, through {every}?", p, q),
    ]
    if header.main_axes is not None:
        parts = [f"{header.main_axes} main ax{'is' if header.main_axes == 1 else 'es'}"] * bool(
            header.main_axes
        )
        parts += [counted(len(header.selected), "chosen predictor")] * bool(header.selected)
        summary = listing(parts) or "here empty, as nothing in them stands out"
        question = (
            f"Does it add to a summary of {given}: {summary}? This is a narrower question, since the rest of "
            f"{given} may still account for it."
        )
        p, q = tested[["main_axes_p", "main_axes_q"]].to_numpy().T
        steps.insert(1, _Step("Given the main axes", question, p, q))
    return steps


def _adjusted_for(header: ConditionalHeader) -> list[str]:
    """Each clinical column once, however many terms it has."""
    return list(dict.fromkeys(term.partition("=")[0] for term in header.covariates))


def _finding(
    header: ConditionalHeader, steps: list[_Step], names: list[str], endpoint: str | None
) -> Finding:
    noun, given, _ = _NOUNS[header.test]
    q, among = steps[-1].q, f"of {len(names):,} tested" + " within sites" * bool(header.sites)
    found = int(np.sum(q < LEVEL))
    known = f"what {listing([given, *_adjusted_for(header)], 5)} predict" + f" of {endpoint}" * bool(endpoint)
    if not found:
        claim = f"No single {noun} is shown to add to {known}."
        evidence = f"None {among} has q < 0.05" + (f"; the smallest is {q.min():.2f}." if names else ".")
        if len(steps) == 3 and (narrow := int(np.sum(steps[1].q < LEVEL))):
            evidence += f" {narrow:,} pass{'es' * (narrow == 1)} the narrower test, given only the main axes."
    elif header.method == "debiased-lasso":
        claim = f"The published test calls {counted(found, noun)} significant given {given}."
        evidence, found = "Its p-values run small, so this is no finding. Use the calibrated method.", 0
    else:
        claim = f"{counted(found, noun)} add{'s' * (found == 1)} to {known}."
        evidence = f"{listing(names[:found], 3)}, {among}; the strongest has {p_is(q.min(), 'q')}."
    return Finding(claim, evidence, significant=bool(found), headline=endpoint is None)


def _describe(section: Section, header: ConditionalHeader, table: DataFrame, endpoint: str | None) -> None:
    noun, _, other = _NOUNS[header.test]
    untested = table["status"][table["p"].isna()].value_counts()
    given = listing([counted(header.conditioning_variables, other), *_adjusted_for(header)], 50)
    section.describe("Independent prognostic value, the question of Zhong et al., was examined.", ZHONG)
    section.describe(
        f"Each of {counted(len(table) - untested.sum(), noun)} was tested for an effect on log "
        f"{endpoint or 'survival'} time given {given}{', within sites' * bool(header.sites)}"
        + f" (not tested: {listing(f'{many:,} {why}' for why, many in untested.items())})"
        * bool(len(untested))
        + "."
    )
    if header.method == "debiased-lasso":
        how = "their debiased lasso, whose p-values run small"
    elif header.main_axes is None:
        how = "not theirs, but a mixed-model test on the residuals of an accelerated failure time model"
    else:
        how = (
            "not theirs, but a two-sided test of the residual covariance, in a bivariate mixed model, "
            "between the variable's normal scores and the rank scores of an accelerated failure time model. "
            "A narrower test conditioned only on the other block's leading principal components and its "
            "clearest predictors"
        )
    section.describe(f"The test was {how}.")


def _add(
    section: Section, name: str, header: ConditionalHeader, table: DataFrame, endpoint: str | None
) -> None:
    noun, given, _ = _NOUNS[header.test]
    tested = table.dropna(subset="p").sort_values("p", kind="stable")
    names, steps = list(map(feature_words, tested["variable"])), _steps(header, tested)
    suffix = f" ({endpoint})" * bool(endpoint) + f" ({header.method})" * (header.method != "calibrated")
    _describe(section, header, table, endpoint)
    section.exclusions[f"conditional test of {header.test}{suffix}"] = header.exclusions
    section.findings.append(_finding(header, steps, names, endpoint))
    outdated = header.tool_version == "0.1.0" and header.method == "calibrated" and header.main_axes is None
    warning = _OUTDATED if outdated else header.warning or ""
    section.cautions += filter(None, [warning])
    about = f"{counted(header.patients, 'patient')} with {counted(header.events, 'event')}."
    about += " Patients are compared within sites." * bool(header.sites)
    about += f" Every step is adjusted for {listing(_adjusted_for(header), 30)}." * bool(header.covariates)
    chosen = listing(map(feature_words, header.selected), 20)
    about += f" Chosen as predictors of outcome: {chosen}." * bool(header.selected)
    counts = [
        f"{step.title}: {np.sum(step.q < LEVEL):,} of {len(names):,} at q < 0.05. {step.question}"
        for step in steps
    ]
    section.add(Text(about, heading=f"Each {noun}, given {given}{suffix}"), Text(items=counts))
    section.add(Text(warning, style="caution"))
    if names:
        p, q = np.array([(step.p, step.q) for step in steps]).transpose(1, 0, 2)
        svg = plots.steps([step.title for step in steps], p, q, names)
        section.add(Chart(name, f"Evidence for each {noun}{suffix}", _CAPTION, svg))
    caption = (
        f"The estimate, p and q are given everything. The estimate is the change in log survival time per "
        f"{header.unit}; positive is longer. The unconditional p is for the variable alone."
    )
    caption += " “Main axes” is the narrower test, given only a summary." * (len(steps) == 3)
    section.add(Table(name, f"Estimates for each {noun}{suffix}", caption, table.dropna(axis=1, how="all")))
    if header.test == "image" and header.method == "calibrated" and not endpoint:
        for feature, q in tested[tested["q"] < LEVEL][["variable", "q"]].itertuples(index=False):
            section.facts.append(Fact(feature, "Given the genes", f"Adds to the prognosis, {p_is(q, 'q')}"))


def sections(results: Results) -> Iterator[Section]:
    section, seen = Section("conditional", "Added prognosis"), Counter[str]()
    for folder in results.endpoint_folders("conditional"):
        for file in folder.names("*.parquet"):
            header, table = folder.header(file, ConditionalHeader), folder.table(file, ConditionalHeader)
            if header and table is not None:
                seen[name := f"{folder.anchor}-{header.test}"] += 1
                name += f"-{seen[name]}" * (seen[name] > 1)
                _add(section, name, header, table, folder.further_endpoint)
    yield section
