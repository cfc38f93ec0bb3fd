"""The slide and the patient of each row of features."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from histomine.cohort_build.rows import FeatureRows
from histomine.shared.phrases import listing
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import clean
from histomine.shared.tables.identifiers import NORMAL_TISSUE, is_normal, patient_of, sample_type
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.slide_sheet import SlideRow, slide_id_of, slide_row
from histomine.shared.tables.study_slides import analysis_slides, completed_slides
from histomine_schemas.errors import InputError


class Unit(NamedTuple):
    """What a row of features describes: a slide or, with no slide id, one of a patient's rows in a table."""

    patient: str
    slide: str
    repeat: int = 0


def _slide_name(given: str) -> str:
    """Other programs name a slide by its file."""
    file_name = Path(PureWindowsPath(given).name or given)
    return given if slide_id_of(file_name) == file_name.name else slide_id_of(file_name)


def implied_sheet(
    files: Sequence[FeatureRows], clinical: Path | None, options: TableOptions, account: Account
) -> list[SlideRow]:
    """The slides that the files name. An id that may be a patient's stands for a slide unless it is one."""
    slides: dict[str, SlideRow] = {}
    doubtful: dict[str, SlideRow] = {}
    for file in files:
        for given, patient in dict.fromkeys(file.ids_and_patients()):
            if name := _slide_name(given):
                found = slide_row(Path(name), name, patient)
                (slides if file.by_slide or sample_type(name) else doubtful).setdefault(name, found)
    sheet = completed_slides(list(slides.values()), clinical, options, account)
    known = {name for row in sheet for name in (row.slide_id, row.patient_id)}
    others = [row for row in doubtful.values() if known.isdisjoint((row.slide_id, row.patient_id))]
    return sheet + completed_slides(others, clinical, options, account)


class _Placement:
    """Finds the unit of each row, and keeps the ids of rows that have none."""

    def __init__(self, sheet: Sequence[SlideRow], account: Account) -> None:
        self.kept = {row.slide_id: row.patient_id for row in analysis_slides(sheet, account)} if sheet else {}
        self.kept_patients = set(self.kept.values())
        self.all_patients = {row.patient_id for row in sheet}
        stems = Counter(slide_id_of(row.path) for row in sheet)
        self.by_name = {
            clean(slide_id_of(row.path)): row for row in sheet if stems[slide_id_of(row.path)] == 1
        }
        self.by_name |= {clean(row.slide_id): row for row in sheet}
        self.left_out: dict[str, list[str]] = defaultdict(list)

    def _unit(self, given: str, patient: str, by_slide: bool) -> Unit | None:
        name = _slide_name(given)
        row = self.by_name.get(clean(given)) or self.by_name.get(clean(name))
        patient = patient_of(patient or name)
        names_patient = not by_slide and patient_of(given) in self.all_patients and not sample_type(given)
        if row and not names_patient:
            return Unit(row.patient_id, row.slide_id) if row.slide_id in self.kept else None
        if is_normal(name):
            self.left_out[NORMAL_TISSUE].append(name)
        elif not by_slide and patient in self.all_patients:
            return Unit(patient, "") if patient in self.kept_patients else None
        else:
            self.left_out["has features, but is not in the slide sheet"].append(name)
        return None

    def units(self, file: FeatureRows) -> Iterator[tuple[int, Unit]]:
        repeats = Counter[Unit]()
        pairs = dict.fromkeys(file.ids_and_patients())
        units = {pair: self._unit(*pair, file.by_slide) for pair in pairs if pair[0]}
        for row, (given, patient) in enumerate(file.ids_and_patients()):
            if not given:
                self.left_out["a row of features with no id"].append(f"row {row + 1} of {file.path.name}")
            elif unit := units[given, patient]:
                if file.by_slide and repeats[unit]:
                    raise InputError(file.path, f"has two rows for slide `{given}`", "give one row per slide")
                yield row, unit._replace(repeat=repeats[unit])
                repeats[unit] += 1


def place_rows(
    files: Sequence[FeatureRows], sheet: Sequence[SlideRow], account: Account
) -> list[dict[int, Unit]]:
    """For each file, the units of the rows that are used."""
    placement = _Placement(sheet, account)
    placed = [dict(placement.units(file)) for file in files]
    units = {unit for rows in placed for unit in rows.values()}
    if not units:
        why = listing(placement.left_out) or "codebook set or normal tissue"
        cause = f"every row is left out ({why}): {listing(files[0].ids, 3)}"
        raise InputError(files[0].path, cause, "give the slide sheet that has these ids, in the analysis set")
    for reason, ids in sorted(placement.left_out.items()):
        account.exclude("slide", reason, ids)
    covered = {unit.slide for unit in units}
    whole = {unit.patient for unit in units if not unit.slide}
    lacking = (slide for slide, own in placement.kept.items() if slide not in covered and own not in whole)
    account.exclude("slide", "in the slide sheet, but has no features", lacking)
    account.exclude(
        "patient", "no slide with features", placement.kept_patients - {unit.patient for unit in units}
    )
    return placed
