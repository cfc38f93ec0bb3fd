"""From rows of slides to rows of patients."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from histomine.cohort_build.feature_files import FeatureRows
from histomine.shared.phrases import listing
from histomine.shared.tables.cells import clean
from histomine.shared.tables.gaps import group_means
from histomine.shared.tables.identifiers import NORMAL_TISSUE, is_normal, patient_of, sample_type
from histomine.shared.tables.ledger import Ledger
from histomine.shared.tables.matrix import Values
from histomine.shared.tables.slide_sheet import SlideRow, slide_id_of
from histomine.shared.tables.study import analysis_slides
from histomine_schemas.errors import InputError


class Unit(NamedTuple):
    """What a row of features describes: a slide or, with no slide id, one of a patient's rows in a table."""

    patient: str
    slide: str
    repeat: int = 0


@dataclass(frozen=True)
class PatientFeatures:
    patients: list[str]
    names: list[str]
    values: Values
    """NaN when missing."""
    slides: dict[str, list[str]]
    area_by_slide: dict[str, float]


class _Placement:
    """Finds the unit of each row, and keeps the ids of rows that have none."""

    def __init__(self, sheet: Sequence[SlideRow] | None, ledger: Ledger) -> None:
        self.kept = {row.slide_id: row.patient_id for row in analysis_slides(sheet, ledger)} if sheet else {}
        self.kept_patients = set(self.kept.values())
        self.all_patients = {row.patient_id for row in sheet or ()}
        # Other programs name a slide after its file, whatever its id in the sheet.
        stems = Counter(slide_id_of(row.path) for row in sheet or ())
        self.by_name = {
            clean(slide_id_of(row.path)): row for row in sheet or () if stems[slide_id_of(row.path)] == 1
        }
        self.by_name |= {clean(row.slide_id): row for row in sheet or ()}
        self.left_out: dict[str, list[str]] = defaultdict(list)

    def _unit(self, given: str, patient: str, by_slide: bool) -> Unit | None:
        file_name = Path(PureWindowsPath(given).name or given)
        name = given if slide_id_of(file_name) == file_name.name else slide_id_of(file_name)
        row = self.by_name.get(clean(given)) or self.by_name.get(clean(name))
        patient = patient_of(patient or name)
        names_patient = not by_slide and patient_of(given) in self.all_patients and not sample_type(given)
        if row and not names_patient:
            return Unit(row.patient_id, row.slide_id) if row.slide_id in self.kept else None
        if is_normal(name):
            self.left_out[NORMAL_TISSUE].append(name)
        elif not self.by_name:
            return Unit(patient, name if by_slide or sample_type(name) else "")
        elif not by_slide and patient in self.all_patients:
            return Unit(patient, "") if patient in self.kept_patients else None
        else:
            self.left_out["has features, but is not in the slide sheet"].append(name)
        return None

    def units(self, file: FeatureRows) -> Iterator[tuple[int, Unit]]:
        repeats = Counter[Unit]()
        for row, given in enumerate(file.ids):
            if not given:
                self.left_out["a row of features with no id"].append(f"row {row + 1} of {file.path.name}")
            elif unit := self._unit(given, file.patients[row] if file.patients else "", file.by_slide):
                if file.by_slide and repeats[unit]:
                    raise InputError(file.path, f"has two rows for slide `{given}`", "give one row per slide")
                yield row, unit._replace(repeat=repeats[unit])
                repeats[unit] += 1


def _feature_names(files: list[FeatureRows]) -> list[str]:
    owners: dict[str, FeatureRows] = {}
    for file in {(file.family, file.names): file for file in files}.values():
        for name in file.names:
            if (other := owners.setdefault(name, file)).family != file.family:
                cause = f"has the feature `{name}`, which {other.path.name} makes in another way"
                raise InputError(file.path, cause, "rename it, or leave one file out")
    return list(owners)


def _side_by_side(
    files: list[FeatureRows], placed: list[dict[int, Unit]], units: list[Unit], names: list[str]
) -> Values:
    row_of, column_of = ({key: at for at, key in enumerate(keys)} for keys in (units, names))
    columns = {
        own: np.array([column_of[name] for name in own], int) for own in {file.names for file in files}
    }
    values = np.full((len(units), len(names)), np.nan)
    origin = np.full(values.shape, -1, np.int32)
    for number, (file, rows) in enumerate(zip(files, placed, strict=True)):
        cells = np.ix_(np.array([row_of[unit] for unit in rows.values()], int), columns[file.names])
        for row, column in np.argwhere(origin[cells] >= 0)[:1]:
            other, name = files[origin[cells][row, column]], file.names[column]
            cause = f"gives `{name}` for `{file.ids[list(rows)[row]]}`, and so does {other.path}"
            raise InputError(file.path, cause, "give each slide its own id, and each of its features once")
        values[cells], origin[cells] = file.values[list(rows)], number
    return values


def by_patient(files: list[FeatureRows], sheet: Sequence[SlideRow] | None, ledger: Ledger) -> PatientFeatures:
    """Each feature's mean over those of the patient's slides that have it."""
    placement = _Placement(sheet, ledger)
    placed = [dict(placement.units(file)) for file in files]
    units = sorted({unit for rows in placed for unit in rows.values()})
    if not units:
        why = listing(placement.left_out) or "codebook set or normal tissue"
        cause = f"every row is left out ({why}): {listing(files[0].ids, 3)}"
        raise InputError(files[0].path, cause, "give the slide sheet that has these ids, in the analysis set")
    names = _feature_names(files)
    groups: dict[str, list[int]] = defaultdict(list)
    for row, unit in enumerate(units):
        groups[unit.patient].append(row)
    slides = {patient: sorted({units[row].slide for row in rows} - {""}) for patient, rows in groups.items()}
    for reason, ids in sorted(placement.left_out.items()):
        ledger.exclude("slide", reason, ids)
    covered = {unit.slide for unit in units}
    whole = {unit.patient for unit in units if not unit.slide}
    lacking = (
        slide for slide, patient in placement.kept.items() if slide not in covered and patient not in whole
    )
    ledger.exclude("slide", "in the slide sheet, but has no features", lacking)
    ledger.exclude("patient", "no slide with features", placement.kept_patients - groups.keys())
    if several := {unit.patient for unit in units if unit.repeat or len(slides[unit.patient]) > 1}:
        ledger.choose(f"The several slides of {len(several)} of the patients were averaged.")
    areas = {
        unit.slide: file.header.tissue_area_mm2
        for file, rows in zip(reversed(files), reversed(placed), strict=True)
        for unit in rows.values()
        if file.header and file.header.tissue_area_mm2 is not None
    }
    values = group_means(_side_by_side(files, placed, units, names), list(groups.values()))
    return PatientFeatures(list(groups), names, values, slides, areas)
