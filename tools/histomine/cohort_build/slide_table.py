"""All features side by side, a row for each slide, and from there a row for each patient."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from histomine.cohort_build.placement import Unit
from histomine.cohort_build.rows import FeatureRows
from histomine.shared.phrases import counted
from histomine.shared.tables.matrix import Values
from histomine_schemas.errors import InputError

Placed = Sequence[tuple[FeatureRows, Mapping[int, Unit]]]


@dataclass(frozen=True)
class SlideTable:
    values: pd.DataFrame
    """A row for each `Unit`, sorted; NaN when missing."""
    sizes: pd.DataFrame
    """`area_mm2` and `amount` of each row; NaN when unknown."""

    @property
    def units(self) -> list[Unit]:
        return [Unit(*key) for key in self.values.index]

    def only(self, units: Sequence[Unit]) -> "SlideTable":
        kept = self.values.index.isin(units)
        return SlideTable(self.values[kept], self.sizes[kept])

    def _weights(self) -> "pd.Series[float]":
        """By the first size that is known for all of a patient's slides; NaN if none is."""
        sizes = self.sizes.where(self.sizes > 0)
        alike = [sizes.index.get_level_values("patient"), sizes.index.get_level_values("slide") == ""]
        known = sizes.notna().groupby(alike).transform("all")
        shares = (sizes / sizes.groupby(alike).transform("max")).where(known)
        return shares["area_mm2"].fillna(shares["amount"])

    def by_patient(self) -> pd.DataFrame:
        """Each feature's weighted mean over those of the patient's slides that have it."""
        weights = self._weights().fillna(1)
        sums, totals = (
            part.mul(weights, axis=0).groupby(level="patient").sum()
            for part in (self.values, self.values.notna())
        )
        own = self.values.groupby(level="patient")
        # Rounding must not make a constant feature vary.
        means = np.clip((sums / totals).to_numpy(float), own.min().to_numpy(), own.max().to_numpy())
        return pd.DataFrame(means, sums.index, sums.columns)

    def slides(self) -> dict[str, list[str]]:
        slides = defaultdict(list)
        for unit in self.units:
            if unit.slide and not unit.repeat:
                slides[unit.patient].append(unit.slide)
        return slides

    def patient_area_mm2(self) -> "pd.Series[float]":
        """NaN unless every slide's is known."""
        areas = self.sizes["area_mm2"][self.sizes.index.get_level_values("slide") != ""]
        return areas.groupby(level="patient").agg(lambda own: own.sum(skipna=False))

    def averaging(self) -> list[str]:
        """What `by_patient` does, in sentences."""
        several = {unit.patient for unit in self.units if unit.repeat}
        several |= {patient for patient, own in self.slides().items() if len(own) > 1}
        weighted = several & set(self._weights().dropna().index.get_level_values("patient"))
        ways = {
            "by their amount of tissue": weighted,
            "equally, since their areas are unknown": several - weighted,
        }
        return [
            f"The several slides of {counted(len(patients), 'patient')} were averaged, weighted {way}."
            for way, patients in ways.items()
            if patients
        ]


def _require_once(placed: Placed) -> None:
    givers: dict[tuple[str, Unit], list[FeatureRows]] = defaultdict(list)
    for file, rows in placed:
        for row, unit in rows.items():
            for other in givers[file.family, unit]:
                if twice := set(file.names).intersection(other.names):
                    cause = f"gives `{min(twice)}` for `{file.ids[row]}`, and so does {other.path}"
                    raise InputError(
                        file.path, cause, "give each slide its own id, and each of its features once"
                    )
            givers[file.family, unit].append(file)


def _merged(parts: Mapping[tuple[str, ...], list[tuple[Unit, Values]]]) -> pd.DataFrame:
    frames = []
    for names, rows in parts.items():
        units, values = zip(*rows, strict=True)
        frames.append(
            pd.DataFrame(np.array(values), pd.MultiIndex.from_tuples(units, names=Unit._fields), list(names))
        )
    return pd.concat(frames).groupby(level=Unit._fields).first()


def slide_table(placed: Placed) -> SlideTable:
    _require_once(placed)
    values: dict[tuple[str, ...], list[tuple[Unit, Values]]] = defaultdict(list)
    sizes: list[tuple[Unit, Values]] = []
    for file, rows in placed:
        if rows:
            values[file.names] += [(unit, file.values[row]) for row, unit in rows.items()]
        for row, unit in rows.items():
            sizes.append(
                (unit, np.array([file.area_mm2, file.amounts[row] if file.amounts else None], float))
            )
    return SlideTable(_merged(values), _merged({("area_mm2", "amount"): sizes}))
