"""Who was analysed, who was left out and why, and what was decided for the user."""

from collections.abc import Sequence

import numpy as np

from histomine.cohort_report.blocks import Flow, Section, Table, Text
from histomine.cohort_report.results import Results
from histomine.cohort_report.wording import number
from histomine.shared.phrases import counted, listing
from histomine.shared.statistics.covariates import groups, numbers
from histomine_schemas.cohort import Cohort, Exclusion

_MOST_LEVELS = 12


def _losses(exclusions: Sequence[Exclusion]) -> list[str]:
    return [f"{len(each.ids):,} left out: {each.reason}" for each in exclusions if each.what == "patient"]


def _flow(cohort: Cohort) -> Flow:
    kept, exclusions = len(cohort.patient_id), cohort.header.exclusions
    seen = kept + sum(len(each.ids) for each in exclusions if each.what == "patient")
    return Flow(
        [([], f"{counted(seen, 'patient')} in the inputs"), (_losses(exclusions), f"{kept:,} in the cohort")]
    )


def _describe(cells: list[str]) -> str:
    (codes, levels), values = groups(cells), numbers(cells)
    if values is not None and len(levels) > 5:
        low, median, high = np.nanpercentile(values, [25, 50, 75])
        return f"median {number(median)} (quartiles {number(low)} to {number(high)})"
    if len(levels) > _MOST_LEVELS:
        return counted(len(levels), "different value")
    return "; ".join(sorted(f"{level}: {np.sum(codes == code):,}" for code, level in enumerate(levels)))


def _characteristics(cohort: Cohort) -> Table:
    columns = {
        "column": list(cohort.clinical),
        "values": list(map(_describe, cohort.clinical.values())),
        "missing": [cells.count("") for cells in cohort.clinical.values()],
    }
    return Table("characteristics", "The cohort's clinical columns", "", columns)


def patients_section(results: Results, analyses: Sequence[Section]) -> Section:
    cohort = results.cohort
    section = Section("patients", "Patients" if cohort else "Notes")
    steps = [step for each in analyses for step in each.exclusions.items()]
    notes = [*(results.plan.notes if results.plan else ()), *(cohort.header.choices if cohort else ())]
    if cohort:
        steps.insert(0, ("cohort", cohort.header.exclusions))
        section.add(_flow(cohort))
        section.cautions += cohort.header.cautions
        genes = f" and {counted(len(cohort.expression.names), 'gene')}" if cohort.expression else ""
        section.describe(
            f"The cohort comprised {counted(len(cohort.patient_id), 'patient')} with "
            f"{counted(len(cohort.image.names), 'image feature')}{genes}."
        )
        section.describe(" ".join(cohort.header.choices))
    notes += [note for each in analyses for note in each.notes]
    section.add(Text(heading="Choices made for you", items=list(dict.fromkeys(notes))))
    left_out = [(step, each) for step, exclusions in steps for each in exclusions]
    totals = [
        f"{counted(len(each.ids), each.what)} from the {step} ({each.reason}): {listing(each.ids)}."
        for step, each in left_out
    ]
    rows = [(name, each.what, step, each.reason) for step, each in left_out for name in each.ids]
    columns = {
        key: [row[place] for row in rows] for place, key in enumerate(("id", "what", "step", "reason"))
    }
    section.add(
        Text(heading="Left out", items=totals),
        Table("exclusions", "Everything that was left out", "", columns, folded=True),
        _characteristics(cohort) if cohort else None,
    )
    return section
