"""Who was analysed, who was left out and why, and what was decided for the user."""

from collections.abc import Sequence

import numpy as np
from pandas import DataFrame

from histomine.cohort_report.blocks import Flow, Section, Table, Text
from histomine.cohort_report.results import Results
from histomine.cohort_report.wording import number
from histomine.shared.phrases import counted, listing
from histomine.shared.statistics.covariates import groups, numbers
from histomine_schemas.cohort import Cohort, Exclusion

_MOST_LEVELS = 12


def _losses(exclusions: Sequence[Exclusion]) -> list[str]:
    return [f"{len(each.ids):,} left out: {each.reason}" for each in exclusions if each.what == "patient"]


def _flow(cohort: Cohort, analysis: str | None, exclusions: Sequence[Exclusion]) -> Flow:
    kept = len(cohort.patient_id)
    stages = [
        ([], f"{counted(kept + _patients(cohort.header.exclusions), 'patient')} in the inputs"),
        (_losses(cohort.header.exclusions), f"{kept:,} in the cohort"),
    ]
    return Flow(
        [*stages, (_losses(exclusions), f"{kept - _patients(exclusions):,} in the {analysis}")]
        if analysis
        else stages
    )


def _patients(exclusions: Sequence[Exclusion]) -> int:
    return sum(len(each.ids) for each in exclusions if each.what == "patient")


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


def _each_patient(cohort: Cohort) -> Table:
    columns = {
        "patient": cohort.patient_id,
        "slides": [", ".join(cohort.header.slides.get(each, ())) for each in cohort.patient_id],
    }
    return Table("patients", "Each patient", "", columns, folded=True)


def _steps(results: Results, analyses: Sequence[Section]) -> dict[str, list[Exclusion]]:
    """What each step left out, beyond what the cohort had."""
    steps = {"cohort": list(results.cohort.header.exclusions)} if results.cohort else {}
    cohorts = list(filter(None, (results.cohort, results.validation)))
    earlier = [each for cohort in cohorts for each in cohort.header.exclusions]
    if results.validation:  # whose file also lists the discovery cohort, and all that both have lost
        discovery = set(results.cohort.patient_id if results.cohort else ())
        steps["validation cohort"] = [
            each
            for each in results.validation.header.exclusions
            if each not in steps.get("cohort", ()) and not discovery.intersection(each.ids)
        ]
    later = {step: exclusions for section in analyses for step, exclusions in section.exclusions.items()}
    return steps | {
        step: [each for each in exclusions if each not in earlier] for step, exclusions in later.items()
    }


def _describe_cohort(section: Section, cohort: Cohort) -> None:
    genes = f" and {counted(len(cohort.expression.names), 'gene')}" if cohort.expression else ""
    slides = sum(map(len, cohort.header.slides.values()))
    section.describe(
        f"The cohort comprised {counted(len(cohort.patient_id), 'patient')}"
        + f" ({counted(slides, 'slide')})" * bool(slides)
        + f" with {counted(len(cohort.image.names), 'image feature')}{genes}."
    )


def patients_section(results: Results, analyses: Sequence[Section]) -> Section:
    cohort, steps = results.cohort, _steps(results, analyses)
    section = Section("patients", "Patients" if cohort else "Notes")
    notes = [*(results.plan.notes if results.plan else ()), *(cohort.header.choices if cohort else ())]
    if cohort:
        main = next(
            (step for each in analyses if each.anchor == "survival" for step in each.exclusions), None
        )
        section.add(_flow(cohort, main, steps.get(main or "", [])))
        section.cautions += cohort.header.cautions
        _describe_cohort(section, cohort)
    if results.validation:
        section.cautions += [
            f"In the validation cohort: {each}" for each in results.validation.header.cautions
        ]
    for step, exclusions in steps.items():
        if exclusions:
            reasons = "; ".join(f"{counted(len(each.ids), each.what)} ({each.reason})" for each in exclusions)
            section.describe(f"Left out of the {step}: {reasons}.")
    left_out = [(step, each) for step, exclusions in steps.items() for each in exclusions]
    totals = [
        f"{counted(len(each.ids), each.what)} from the {step} ({each.reason}): {listing(each.ids)}."
        for step, each in left_out
    ]
    rows = [(name, each.what, step, each.reason) for step, each in left_out for name in each.ids]
    first_said = {note: each for each in reversed(analyses) for note in each.notes}
    notes += [
        note if each.anchor == "survival" else f"{each.title}: {note}"
        for each in analyses
        for note in each.notes
        if first_said[note] is each
    ]
    section.add(
        Text(heading="Choices made for you", items=list(dict.fromkeys(notes))),
        Text(heading="Left out", items=totals),
        Table(
            "exclusions",
            "Everything that was left out",
            "",
            DataFrame(rows, columns=["id", "what", "step", "reason"]),
            folded=True,
        ),
        *((_characteristics(cohort), _each_patient(cohort)) if cohort else ()),
    )
    return section
