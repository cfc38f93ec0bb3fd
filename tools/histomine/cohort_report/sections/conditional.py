"""What genes add to the images, and the reverse."""

from collections import Counter

import numpy as np

from histomine.cohort_report.blocks import Chart, Finding, Section, Table, Text
from histomine.cohort_report.plots import genes as plots
from histomine.cohort_report.results import rows_of
from histomine.cohort_report.wording import LEVEL, feature_words, p_is
from histomine.shared.phrases import counted, listing
from histomine_schemas.conditional import ConditionalHeader
from histomine_schemas.parquet import Columns

_NOUNS = {"genes": ("gene", "the slides"), "image": ("image feature", "the genes")}


def _finding(header: ConditionalHeader, tested: Columns, names: list[str]) -> Finding:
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
    evidence = f"{listing(names[:found], 3)}, {among}; the strongest has {p_is(tested['q'][0], 'q')}."
    return Finding(claim, evidence, significant=True)


def conditional_section(tests: list[tuple[ConditionalHeader, Columns]]) -> Section:
    section, seen = Section("conditional", "Added prognosis"), Counter[str]()
    for header, table in tests:
        seen[header.test] += 1
        name = f"conditional-{header.test}" + f"-{seen[header.test]}" * (seen[header.test] > 1)
        noun, given = _NOUNS[header.test]
        title = f"Each {noun}, given {given}" + f" ({header.method})" * (header.method != "calibrated")
        tested = rows_of(table, np.argsort(table["p"], kind="stable")[: np.isfinite(table["p"]).sum()])
        names = list(map(feature_words, tested["variable"]))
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
            svg = plots.conditional(tested["p"], tested["unconditional_p"], tested["q"] < LEVEL, names)
            section.add(Chart(name, f"Evidence for each {noun}", caption, svg))
        caption = f"The estimate is the change in log survival time per {header.unit}; positive is longer."
        section.add(Table(name, f"Estimates for each {noun}", caption, table))
    return section
