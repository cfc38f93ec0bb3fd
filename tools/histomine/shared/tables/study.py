"""The joins: which patients have images, an outcome and expression."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from histomine.shared.phrases import counted
from histomine.shared.tables.account import Account
from histomine.shared.tables.clinical import Clinical, read_clinical
from histomine.shared.tables.expression import Expression, read_expression
from histomine.shared.tables.identifiers import NORMAL_TISSUE
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.slide_sheet import SlideRow
from histomine_schemas.cohort import TimeUnit
from histomine_schemas.errors import UsageError


@dataclass(frozen=True)
class Joined:
    patients: list[str]
    """Sorted. Each is in every table that was given."""
    clinical: Clinical | None
    expression: Expression | None

    def events(self) -> int | None:
        if not (self.clinical and self.clinical.endpoint):
            return None
        return sum(self.clinical.outcomes[patient][1] for patient in self.patients)

    def summary(self) -> str:
        events = self.events()
        parts = [
            counted(len(self.patients), "patient"),
            "no outcome" if events is None else counted(events, "event"),
        ]
        return ", ".join(parts + ([counted(len(self.expression.genes), "gene")] if self.expression else []))


@dataclass(frozen=True)
class StudyCheck:
    lines: list[str]
    """What to tell the user: choices, exclusions, and last the totals."""
    clinical_columns: list[str]
    genes: list[str]
    patients: list[str]
    events: int | None
    time_unit: TimeUnit | None


def analysis_slides(rows: Sequence[SlideRow], account: Account) -> list[SlideRow]:
    """The slides that may enter a cohort."""
    for_codebook = [row.slide_id for row in rows if row.set == "codebook" and not row.normal]
    account.exclude("slide", NORMAL_TISSUE, (row.slide_id for row in rows if row.normal))
    account.exclude("slide", "in the codebook set", for_codebook)
    kept = [row for row in rows if row.set != "codebook" and not row.normal]
    if not kept:
        raise UsageError(
            "Every slide is in the codebook set or is normal tissue, so none is left to analyse."
        )
    others = {row.patient_id for row in rows} - {row.patient_id for row in kept}
    account.exclude("patient", "has only codebook or normal slides", others)
    return kept


def join_study(
    patients: Iterable[str],
    patient_by_slide: Mapping[str, str],
    clinical_path: Path | None,
    expression_path: Path | None,
    options: TableOptions,
    account: Account,
) -> Joined:
    """Narrow the patients with images to those that the tables describe."""
    kept = dict.fromkeys(sorted(patients))
    aliases, clinical, expression = dict(patient_by_slide), None, None
    if clinical_path:
        clinical = read_clinical(clinical_path, kept, options, account)
        kept = dict.fromkeys(clinical.rows)
        aliases |= clinical.patient_by_sample
    elif options.time or options.event:
        raise UsageError("--time and --event name columns of the clinical table. Give it with --clinical.")
    if expression_path:
        expression = read_expression(expression_path, kept, aliases, options, account)
        kept = dict.fromkeys(expression.patients)
    return Joined(list(kept), clinical, expression)


def check_study(
    rows: Sequence[SlideRow], clinical: Path | None, expression: Path | None, options: TableOptions
) -> StudyCheck:
    """Read and join the tables as cohort-build will if every slide gives features, with the same refusals."""
    account = Account()
    patient_by_slide = {row.slide_id: row.patient_id for row in analysis_slides(rows, account)}
    study = join_study(
        set(patient_by_slide.values()), patient_by_slide, clinical, expression, options, account
    )
    return StudyCheck(
        lines=[*account.lines(), f"The tables give {study.summary()}."],
        clinical_columns=study.clinical.names if study.clinical else [],
        genes=study.expression.genes if study.expression else [],
        patients=study.patients,
        events=study.events(),
        time_unit=study.clinical.time_unit if study.clinical else None,
    )


Study = Joined
