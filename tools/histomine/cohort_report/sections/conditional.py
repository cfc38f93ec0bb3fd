"""What genes add to the images, and the reverse."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from pandas import DataFrame

from histomine.cohort_report.blocks import Chart, Finding, Section, Table, Text
from histomine.cohort_report.plots import genes as plots
from histomine.cohort_report.references import ZHONG
from histomine.cohort_report.results import Results
from histomine.cohort_report.wording import LEVEL, p_is
from histomine.shared.phrases import counted, listing
from histomine_schemas.conditional import ConditionalHeader

_NOUNS = {"genes": ("gene", "the slides"), "image": ("image feature", "the genes")}


def _finding(header: ConditionalHeader, tested: DataFrame, names: list[str]) -> Finding:
    noun, given = _NOUNS[header.test]
    found, among = int(np.sum(tested["q"] < LEVEL)), f"of {len(names):,} tested"
    if not found:
        smallest = f"; the smallest is {tested['q'].min():.2f}" if names else ""
        claim = f"No single {noun} is shown to add to what {given} predict."
        return Finding(claim, f"None {among} has q < 0.05{smallest}.", significant=False)
    if header.method == "debiased-lasso":
        claim = f"The published test calls {counted(found, noun)} significant given {given}."
        return Finding(
            claim,
            "Its p-values run small, so this is no finding. Use the calibrated method.",
            significant=False,
        )
    claim = f"{counted(found, noun)} add{'s' * (found == 1)} to what {given} predict."
    evidence = f"{listing(names[:found], 3)}, {among}; the strongest has {p_is(tested['q'].min(), 'q')}."
    return Finding(claim, evidence, significant=True)


def _method(header: ConditionalHeader, tested: int) -> str:
    noun, other = ("gene", "image feature") if header.test == "genes" else ("image feature", "gene")
    how = (
        "a mixed-model test on the residuals of a censored accelerated failure time model"
        if header.method == "calibrated"
        else "the published debiased lasso, whose p-values run small"
    )
    return (
        f"Each of {counted(tested, noun)} was tested for an effect on log survival time given "
        f"{listing([counted(header.conditioning_variables, other), *header.covariates], 50)}, by {how}."
    )


def sections(results: Results) -> Iterator[Section]:
    folder = results.folder("conditional")
    section, seen = Section("conditional", "Added prognosis"), Counter[str]()
    for file in folder.names("*.parquet"):
        header, table = folder.header(file, ConditionalHeader), folder.table(file, ConditionalHeader)
        if header is None or table is None:
            continue
        section.describe(_method(header, len(table)), ZHONG)
        section.exclusions[f"conditional test of {header.test}"] = header.exclusions
        seen[header.test] += 1
        name = f"conditional-{header.test}" + f"-{seen[header.test]}" * (seen[header.test] > 1)
        noun, given = _NOUNS[header.test]
        title = f"Each {noun}, given {given}" + f" ({header.method})" * (header.method != "calibrated")
        tested = table.dropna(subset="p").sort_values("p", kind="stable")
        names = list(map(results.feature_words, tested["variable"]))
        section.findings.append(_finding(header, tested, names))
        about = (
            f"{counted(header.patients, 'patient')} with {counted(header.events, 'event')}, conditioning on "
            f"{counted(header.conditioning_variables, 'variable')}"
            + f" and on {listing(header.covariates, 30)}" * bool(header.covariates)
            + "."
            + f" Chosen as predictors of outcome: {listing(header.selected, 20)}." * bool(header.selected)
        )
        section.add(Text(about, heading=title), Text(header.warning or "", style="caution"))
        section.cautions += filter(None, [header.warning])
        if names:
            caption = (
                "Left: points on the line are what chance gives. Right: points far below the line "
                f"look prognostic alone, but say what {given} say already."
            )
            p, alone, q = tested[["p", "unconditional_p", "q"]].to_numpy().T
            svg = plots.conditional(p, alone, q < LEVEL, names)
            section.add(Chart(name, f"Evidence for each {noun}", caption, svg))
        caption = f"The estimate is the change in log survival time per {header.unit}; positive is longer."
        section.add(Table(name, f"Estimates for each {noun}", caption, table))
    yield section
