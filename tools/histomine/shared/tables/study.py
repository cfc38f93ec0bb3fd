"""The joins: which patients have images, an outcome and expression."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from histomine.shared.phrases import counted
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import kept_apart
from histomine.shared.tables.clinical import Clinical, match_rows, read_clinical
from histomine.shared.tables.endpoints import find_endpoints
from histomine.shared.tables.expression import Expression, read_expression
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.reading import read_table
from histomine.shared.tables.selection import selection_cautions
from histomine.shared.tables.sets import IN_THE_OTHER_SET, PatientSet, marked_sets
from histomine.shared.tables.slide_sheet import SlideRow
from histomine.shared.tables.study_slides import analysis_slides, completed_slides
from histomine_schemas.errors import UsageError


@dataclass(frozen=True)
class Joined:
    patients: list[str]
    """Sorted. Each is in every table that was given."""
    clinical: Clinical | None
    expression: Expression | None
    for_validation: frozenset[str] = frozenset()
    """Patients who are marked so, whether or not they were kept."""

    def events(self) -> int | None:
        if not (self.clinical and self.clinical.endpoints):
            return None
        outcomes = self.clinical.endpoints[0].by_patient
        return sum(outcomes[patient][1] for patient in self.patients if patient in outcomes)

    def summary(self) -> str:
        events = self.events()
        parts = [
            counted(len(self.patients), "patient"),
            "no outcome" if events is None else counted(events, "event"),
        ]
        return ", ".join(parts + ([counted(len(self.expression.genes), "gene")] if self.expression else []))

    def set_of(self, patient: str) -> PatientSet:
        return "validation" if patient in self.for_validation else "discovery"


@dataclass(frozen=True)
class StudyCheck:
    lines: list[str]
    """What to tell the user: choices, exclusions, cautions, and last the totals."""
    slides: list[SlideRow]
    """Completed from the clinical table."""
    clinical_columns: list[str]
    genes: list[str]
    endpoints: list[str]
    sets: dict[str, PatientSet]
    """Of each patient who stays. Without slides, of each clinical line that --set-column marks."""

    @property
    def has_validation(self) -> bool:
        return "validation" in self.sets.values()


def _join_all(
    patients: Iterable[str],
    patient_by_slide: Mapping[str, str],
    clinical_path: Path | None,
    expression_path: Path | None,
    options: TableOptions,
    account: Account,
    sheet: Sequence[SlideRow],
) -> Joined:
    """Both sets are read together, so that they have the same genes, scales and spellings."""
    kept = dict.fromkeys(sorted(patients))
    aliases, clinical, expression = dict(patient_by_slide), None, None
    validation = {row.patient_id for row in sheet if row.for_validation}
    if clinical_path:
        table = read_table(clinical_path, options, account, options.clinical_sheet)
        matched = match_rows(table, kept, options, account)
        sets = matched.sets(options.set_column)
        validation |= {patient for patient, mark in sets.items() if mark == "validation"}
        if options.set_column and (
            unmarked := len(kept.keys() & set(matched.patients) - sets.keys() - validation)
        ):
            account.choose(f"`{options.set_column}` is empty for {counted(unmarked, 'patient')}: discovery.")
        clinical = read_clinical(matched, kept, options, account)
        kept = dict.fromkeys(clinical.rows)
        aliases |= clinical.patient_by_sample
    elif options.time or options.event or options.endpoints or options.set_column:
        flags = "--time, --event, --endpoints and --set-column"
        raise UsageError(f"{flags} name columns of the clinical table. Give it with --clinical.")
    if expression_path:
        types = clinical.sample_types if clinical else {}
        expression = read_expression(expression_path, kept, aliases, options, account, types)
        kept = dict.fromkeys(expression.patients)
    return Joined(list(kept), clinical, expression, frozenset(validation))


def _cautions(study: Joined, subset: PatientSet, account: Account) -> Iterator[str]:
    """Every exclusion of patients, whatever its reason, is tested against the first endpoint."""
    if not (study.clinical and (endpoints := study.clinical.endpoints)):
        return

    def within(patients: Iterable[str]) -> list[str]:
        return [patient for patient in patients if study.set_of(patient) == subset]

    known, stayed = endpoints[0].known | study.clinical.without_images, set(study.patients)
    for outcomes in endpoints:
        kept = within(patient for patient in study.patients if patient in outcomes.by_patient)
        groups = {
            f"{outcomes.name}: {reason}": within(filter(stayed.__contains__, ids))
            for reason, ids in outcomes.left_out.items()
        }
        own: list[str] = []
        if outcomes is endpoints[0]:
            groups |= {each.reason: within(each.ids) for each in account.exclusions if each.what == "patient"}
        else:
            own = selection_cautions(outcomes.known, groups, kept, outcomes.name)
        yield from own or selection_cautions(known, groups, kept, endpoints[0].name)


def _members(study: Joined, subset: PatientSet) -> list[str]:
    if members := [patient for patient in study.patients if study.set_of(patient) == subset]:
        return members
    raise UsageError(
        f"No patient of the cohort is in the {subset} set. Mark some in the sheet, or with --set-column."
    )


def join_study(
    patients: Iterable[str],
    patient_by_slide: Mapping[str, str],
    clinical_path: Path | None,
    expression_path: Path | None,
    options: TableOptions,
    account: Account,
    *,
    sheet: Sequence[SlideRow] = (),
    subset: PatientSet = "discovery",
) -> Joined:
    """Narrow the patients with images to those of `subset` that the tables describe.

    Call it after every other exclusion of patients, since it tests those in `account` too.
    """
    study = _join_all(patients, patient_by_slide, clinical_path, expression_path, options, account, sheet)
    members = _members(study, subset)
    account.cautions += _cautions(study, subset, account)
    account.exclude("patient", IN_THE_OTHER_SET[subset], set(study.patients) - set(members))
    expression = study.expression.only(members) if study.expression else None
    return Joined(members, study.clinical, expression, study.for_validation)


def _check_without_slides(clinical: Path | None, options: TableOptions) -> StudyCheck:
    """The patients are in the feature tables, so the joins are left to cohort-build."""
    if not clinical:
        return StudyCheck([], [], [], [], [], {})
    table = read_table(clinical, options, Account(), options.clinical_sheet)
    endpoints = [] if options.no_outcome else [endpoint.name for endpoint in find_endpoints(table, options)]
    lines = [(f"line {line}", row) for row, line in enumerate(table.lines)]
    marks = marked_sets(table, table.require(options.set_column), lines) if options.set_column else []
    return StudyCheck(
        [], [], kept_apart([each.name for each in table.columns if each.name]), [], endpoints, dict(marks)
    )


def check_study(
    rows: Sequence[SlideRow], clinical: Path | None, expression: Path | None, options: TableOptions
) -> StudyCheck:
    """Read and join the tables as cohort-build will if every slide gives features, with the same refusals."""
    if not rows:
        return _check_without_slides(clinical, options)
    account = Account()
    slides = completed_slides(rows, clinical, options, account)
    patient_by_slide = {row.slide_id: row.patient_id for row in analysis_slides(slides, account)}
    study = _join_all(
        set(patient_by_slide.values()), patient_by_slide, clinical, expression, options, account, slides
    )
    held_out = len(study.patients) - len(_members(study, "discovery"))
    if any(row.for_validation and row.is_analysed for row in slides):
        _members(study, "validation")
    account.cautions += [*_cautions(study, "discovery", account), *_cautions(study, "validation", account)]
    apart = f"; {held_out} of the patients are for validation" if held_out else ""
    return StudyCheck(
        lines=[*account.lines(), f"The tables give {study.summary()}{apart}."],
        slides=slides,
        clinical_columns=study.clinical.names if study.clinical else [],
        genes=study.expression.genes if study.expression else [],
        endpoints=[each.name for each in study.clinical.endpoints] if study.clinical else [],
        sets={patient: study.set_of(patient) for patient in study.patients},
    )
