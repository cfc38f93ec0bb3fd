"""From rows of slides to rows of patients."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np
import pandas as pd

from histomine.cohort_build.feature_files import FeatureRows
from histomine.shared.phrases import listing
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import clean
from histomine.shared.tables.identifiers import NORMAL_TISSUE, is_normal, patient_of, sample_type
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
class SlideTable:
    values: pd.DataFrame
    """A row for each `Unit`, sorted; NaN when missing."""
    area_mm2: "pd.Series[float]"
    """Of each row; NaN when unknown."""

    def by_patient(self) -> pd.DataFrame:
        """Each feature's mean over those of the patient's slides that have it."""
        return self.values.groupby(level="patient").mean()

    def slides(self) -> dict[str, list[str]]:
        slides = defaultdict(list)
        for patient, slide, repeat in self.values.index:
            if slide and not repeat:
                slides[patient].append(slide)
        return slides

    def patient_area_mm2(self) -> "pd.Series[float]":
        """NaN unless every slide's is known."""
        areas = self.area_mm2[self.area_mm2.index.get_level_values("slide") != ""]
        return areas.groupby(level="patient").agg(lambda own: own.sum(skipna=False))


class _Placement:
    """Finds the unit of each row, and keeps the ids of rows that have none."""

    def __init__(self, sheet: Sequence[SlideRow] | None, account: Account) -> None:
        self.kept = {row.slide_id: row.patient_id for row in analysis_slides(sheet, account)} if sheet else {}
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


def _require_one_maker(files: list[FeatureRows]) -> None:
    owners: dict[str, FeatureRows] = {}
    for file in {(file.family, file.names): file for file in files}.values():
        for name in file.names:
            if (other := owners.setdefault(name, file)).family != file.family:
                cause = f"has the feature `{name}`, which {other.path.name} makes in another way"
                raise InputError(file.path, cause, "rename it, or leave one file out")


def _side_by_side(files: list[FeatureRows], placed: list[dict[int, Unit]]) -> pd.DataFrame:
    givers: dict[Unit, list[FeatureRows]] = defaultdict(list)
    alike: dict[tuple[str, ...], dict[Unit, Values]] = defaultdict(dict)
    for file, rows in zip(files, placed, strict=True):
        for row, unit in rows.items():
            for other in givers[unit]:
                if other.family == file.family and (twice := set(file.names).intersection(other.names)):
                    cause = f"gives `{min(twice)}` for `{file.ids[row]}`, and so does {other.path}"
                    raise InputError(
                        file.path, cause, "give each slide its own id, and each of its features once"
                    )
            givers[unit].append(file)
            alike[file.names][unit] = file.values[row]
    frames = [
        pd.DataFrame(
            np.array(list(rows.values())), pd.MultiIndex.from_tuples(rows, names=Unit._fields), list(names)
        )
        for names, rows in alike.items()
    ]
    return pd.concat(frames).groupby(level=Unit._fields).first()


def slide_table(files: list[FeatureRows], sheet: Sequence[SlideRow] | None, account: Account) -> SlideTable:
    placement = _Placement(sheet, account)
    placed = [dict(placement.units(file)) for file in files]
    units = {unit for rows in placed for unit in rows.values()}
    if not units:
        why = listing(placement.left_out) or "codebook set or normal tissue"
        cause = f"every row is left out ({why}): {listing(files[0].ids, 3)}"
        raise InputError(files[0].path, cause, "give the slide sheet that has these ids, in the analysis set")
    _require_one_maker(files)
    for reason, ids in sorted(placement.left_out.items()):
        account.exclude("slide", reason, ids)
    covered = {unit.slide for unit in units}
    whole = {unit.patient for unit in units if not unit.slide}
    lacking = (
        slide for slide, patient in placement.kept.items() if slide not in covered and patient not in whole
    )
    account.exclude("slide", "in the slide sheet, but has no features", lacking)
    account.exclude(
        "patient", "no slide with features", placement.kept_patients - {unit.patient for unit in units}
    )
    areas = {
        unit: file.header.tissue_area_mm2
        for file, rows in zip(reversed(files), reversed(placed), strict=True)
        for unit in rows.values()
        if file.header and file.header.tissue_area_mm2 is not None
    }
    values = _side_by_side(files, placed)
    table = SlideTable(values, pd.Series([areas.get(unit) for unit in values.index], values.index, float))
    several = {unit.patient for unit in units if unit.repeat}
    if several := several | {patient for patient, own in table.slides().items() if len(own) > 1}:
        account.choose(f"The several slides of {len(several)} of the patients were averaged.")
    return table
