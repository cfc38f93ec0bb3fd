"""Who was analysed, who was left out and why, and what was decided for the user."""

from collections.abc import Iterator, Sequence

import numpy as np

from histomine.cohort_report.blocks import Flow, Section, Table, Text
from histomine.cohort_report.results import Results
from histomine.cohort_report.wording import number
from histomine.shared.phrases import counted, listing
from histomine.shared.statistics.covariates import groups, numbers
from histomine_schemas.cohort import Exclusion

_MOST_LEVELS = 12


def _losses(exclusions: Sequence[Exclusion]) -> list[str]:
    return [f"{len(each.ids):,} left out: {each.reason}" for each in exclusions if each.what == "patient"]


def _later_exclusions(results: Results) -> Iterator[tuple[str, list[Exclusion]]]:
    if results.survival and (summary := results.survival.summary):
        yield "survival analysis", summary.exclusions
    for header, _ in results.conditionals:
        yield f"conditional test of {header.test}", header.exclusions


def follow_up_words(results: Results) -> str:
    arrays, header = results.cohort_arrays, results.cohort
    if not header or "event" not in arrays:
        return "The cohort has no outcomes."
    unit = f" {header.time_unit}" if header.time_unit else " (the unit is not stated)"
    summary, events = results.survival and results.survival.summary, int(arrays["event"].sum())
    text = f"The cohort had {counted(events, 'event')}" + (
        f" ({header.endpoint})." if header.endpoint else "."
    )
    if summary and summary.median_follow_up is not None:
        return (
            f"{text} Median follow-up, by reverse Kaplan-Meier, was {number(summary.median_follow_up)}{unit}."
        )
    return f"{text} The longest follow-up was {number(arrays['time'].max(initial=0))}{unit}."


def _flow(results: Results, exclusions: list[Exclusion]) -> Flow:
    kept = len(results.cohort_arrays["patient_id"])
    seen = kept + sum(len(each.ids) for each in exclusions if each.what == "patient")
    stages = [
        ([], f"{counted(seen, 'patient')} in the inputs"),
        (_losses(exclusions), f"{kept:,} in the cohort"),
    ]
    if results.survival and (summary := results.survival.summary):
        last = f"{summary.patients:,} in the survival analysis, with {counted(summary.events, 'event')}"
        stages.append((_losses(summary.exclusions), last))
    return Flow(stages)


def _describe(cells: list[str]) -> str:
    (codes, levels), values = groups(cells), numbers(cells)
    if values is not None and len(levels) > 5:
        low, median, high = np.nanpercentile(values, [25, 50, 75])
        return f"median {number(median)} (quartiles {number(low)} to {number(high)})"
    if len(levels) > _MOST_LEVELS:
        return counted(len(levels), "different value")
    return "; ".join(sorted(f"{level}: {np.sum(codes == code):,}" for code, level in enumerate(levels)))


def _characteristics(results: Results) -> Table | None:
    if "clinical/names" not in results.cohort_arrays:
        return None
    names, columns = (
        results.cohort_arrays["clinical/names"],
        results.cohort_arrays["clinical/values"].T.tolist(),
    )
    return Table(
        "characteristics",
        "The cohort's clinical columns",
        "",
        {
            "column": names,
            "values": list(map(_describe, columns)),
            "missing": [each.count("") for each in columns],
        },
    )


def _choices(results: Results) -> list[str]:
    notes = [
        *(results.plan.notes if results.plan else ()),
        *(results.cohort.choices if results.cohort else ()),
    ]
    notes += results.association.summary.notes if results.association else ()
    notes += [note for each in results.survivals if each.summary for note in each.summary.notes]
    return list(dict.fromkeys(notes))


def patients_section(results: Results) -> Section:
    section = Section("patients", "Patients" if results.cohort else "Notes")
    steps = list(_later_exclusions(results))
    if results.cohort:
        steps.insert(0, ("cohort", results.cohort.exclusions))
        section.add(_flow(results, results.cohort.exclusions), Text(follow_up_words(results)))
    section.add(Text(heading="Choices made for you", items=_choices(results)))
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
        _characteristics(results),
    )
    return section
