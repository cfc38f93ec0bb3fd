"""The joined cohort: image features, expression, outcome and clinical columns, a row per patient."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from histomine_schemas.errors import InputError
from histomine_schemas.hdf5 import Array, Arrays, Hdf5Header, read_hdf5, write_hdf5
from histomine_schemas.header import REMAKE, Model

TimeUnit = Literal["days", "months", "years"]
Excluded = Literal["patient", "slide", "sample", "feature", "gene"]
LARGEST_VALUE = 1e50
"""Of a feature or a gene. Its fourth power is finite, as variances of variances need."""
_CODEWORD_FEATURE = re.compile(r"C\d+_(freq|median_area|max_area|max_area_ratio|area_skew|compactness)")


class Exclusion(Model):
    """Things left out for one reason. No patient is listed under two reasons."""

    what: Excluded
    reason: str
    ids: list[str]


class FurtherEndpoint(Model):
    name: str
    time_unit: TimeUnit | None = None


class CohortHeader(Hdf5Header):
    NEWEST_VERSION: ClassVar[int] = 2
    """Stated only by a file with NaN in /time, which version 1 does not allow."""
    ARRAYS: ClassVar[dict[str, Array]] = {
        "patient_id": Array("text", ("patients",), "Unique and sorted."),
        "time": Array(
            "float64",
            ("patients",),
            "Follow-up in `time_unit`, zero or more. From version 2, NaN for a patient who has only a "
            "further endpoint.",
            optional=True,
            finite=False,
        ),
        "event": Array("int8", ("patients",), "1 for the event, 0 for censored.", optional=True),
        "endpoints/time": Array(
            "float64",
            ("patients", "endpoints"),
            "A column for each of `further_endpoints`; NaN for a patient who lacks it.",
            optional=True,
            finite=False,
        ),
        "endpoints/event": Array("int8", ("patients", "endpoints"), optional=True),
        "image/values": Array("float64", ("patients", "features")),
        "image/names": Array("text", ("features",)),
        "image/blocks": Array("text", ("features",), "The block of each feature.", optional=True),
        "expression/values": Array("float64", ("patients", "genes"), optional=True),
        "expression/names": Array("text", ("genes",), optional=True),
        "clinical/values": Array(
            "text", ("patients", "columns"), "Empty when missing; numbers use a point.", optional=True
        ),
        "clinical/names": Array("text", ("columns",), optional=True),
        "tissue_area_mm2": Array(
            "float64", ("patients",), "Sum over slides; NaN if unknown.", optional=True, finite=False
        ),
    }

    kind: Literal["cohort"] = "cohort"
    time_unit: TimeUnit | None = Field(default=None, description="Null when the table doesn't state it.")
    endpoint: str | None = Field(default=None, description="The name of /time and /event.")
    further_endpoints: list[FurtherEndpoint] = Field(default_factory=list)
    families: dict[str, str] = Field(
        default_factory=dict, description="`family_id` by `family`, of the slide features that went in."
    )
    slides: dict[str, list[str]] = Field(default_factory=dict, description="Slide ids by patient.")
    exclusions: list[Exclusion] = Field(default_factory=list)
    choices: list[str] = Field(
        default_factory=list, description="What was decided for the user, in sentences."
    )
    cautions: list[str] = Field(
        default_factory=list,
        description="What may bias every result, such as exclusions that follow the outcome, in sentences.",
    )


@dataclass(frozen=True)
class Block:
    """Patients x variables, with no missing value."""

    values: NDArray[np.float64]
    names: list[str]


@dataclass(frozen=True)
class Outcome:
    time: NDArray[np.float64]
    """NaN for a patient who lacks this endpoint; never so after `Cohort.for_endpoint`."""
    event: NDArray[np.bool_]


@dataclass(frozen=True)
class Cohort:
    header: CohortHeader
    patient_id: list[str]
    image: Block
    outcome: Outcome | None = None
    expression: Block | None = None
    clinical: dict[str, list[str]] = field(default_factory=dict)
    tissue_area_mm2: NDArray[np.float64] | None = None
    block_by_feature: dict[str, str] = field(default_factory=dict)
    further_outcomes: list[Outcome] = field(default_factory=list)
    """One for each of `header.further_endpoints`."""

    def _block_of(self, feature: str) -> str:
        """A file that states no blocks tells codeword features by their names."""
        if feature in self.block_by_feature:
            return self.block_by_feature[feature]
        if "codebook" in self.header.families and _CODEWORD_FEATURE.fullmatch(feature):
            return "codewords"
        return next((family for family in self.header.families if family != "codebook"), "table")

    @property
    def image_blocks(self) -> dict[str, NDArray[np.intp]]:
        """The columns of `image` in each named block, in the order of their first columns."""
        blocks = np.array([self._block_of(name) for name in self.image.names])
        return {block: np.flatnonzero(blocks == block) for block in dict.fromkeys(blocks.tolist())}

    @property
    def endpoints(self) -> list[str]:
        """The first is `outcome`. Empty when the cohort has none."""
        first = [self.header.endpoint or "outcome"] if self.outcome else []
        return first + [endpoint.name for endpoint in self.header.further_endpoints]

    def only(self, kept: NDArray[np.bool_], reason: str) -> "Cohort":
        """The patients marked in `kept`. The others join the header's exclusions under `reason`."""
        if kept.all():
            return self
        patients = list(compress(self.patient_id, kept))
        left_out = Exclusion(what="patient", reason=reason, ids=list(compress(self.patient_id, ~kept)))
        slides = {each: self.header.slides[each] for each in patients if each in self.header.slides}
        changes = {"exclusions": [*self.header.exclusions, left_out], "slides": slides}
        return replace(
            self,
            header=self.header.model_copy(update=changes),
            patient_id=patients,
            image=Block(self.image.values[kept], self.image.names),
            outcome=self.outcome and Outcome(self.outcome.time[kept], self.outcome.event[kept]),
            expression=self.expression and Block(self.expression.values[kept], self.expression.names),
            clinical={name: list(compress(cells, kept)) for name, cells in self.clinical.items()},
            tissue_area_mm2=None if self.tissue_area_mm2 is None else self.tissue_area_mm2[kept],
            further_outcomes=[Outcome(each.time[kept], each.event[kept]) for each in self.further_outcomes],
        )

    def for_endpoint(self, name: str | None, source: Path) -> "Cohort":
        """A cohort with this endpoint alone (None: the first), of the patients who have it.

        Letter case is ignored. `source` is the cohort's path, for the message.
        """
        names = [each.casefold() for each in self.endpoints]
        if name is not None and name.casefold() not in names:
            remedy = f"choose among {', '.join(self.endpoints)}" if names else "build it with --clinical"
            raise InputError(source, f"has no endpoint `{name}`", remedy)
        if self.outcome is None:
            return self
        outcome, changes = self.outcome, dict[str, object](further_endpoints=[])
        if at := 0 if name is None else names.index(name.casefold()):
            outcome, endpoint = self.further_outcomes[at - 1], self.header.further_endpoints[at - 1]
            changes |= {"endpoint": endpoint.name, "time_unit": endpoint.time_unit}
        alone = replace(
            self, header=self.header.model_copy(update=changes), outcome=outcome, further_outcomes=[]
        )
        return alone.only(~np.isnan(outcome.time), f"no usable outcome for {self.endpoints[at]}")


def require_moderate(path: Path, names: Sequence[str], values: NDArray[np.float64]) -> None:
    """`values` has a column for each name, and may hold NaN."""
    largest = np.fmax(np.fmax.reduce(values, axis=0, initial=0), -np.fmin.reduce(values, axis=0, initial=0))
    for at in np.flatnonzero(largest > LARGEST_VALUE)[:1]:
        cause = f"`{names[at]}` reaches {largest[at]:.3g}, beyond the limit of {LARGEST_VALUE:g}"
        raise InputError(path, cause, "rescale that variable, or empty its cells if they stand for a gap")


def _fault(header: CohortHeader, arrays: Arrays) -> str | None:
    pairs = [("time", "event"), ("endpoints/time", "endpoints/event")] + [
        (f"{group}/values", f"{group}/names") for group in ("expression", "clinical")
    ]
    for first, second in pairs:
        if (first in arrays) != (second in arrays):
            return f"has only one of /{first} and /{second}"
    for name in ("patient_id", "image/names", "expression/names", "clinical/names"):
        if name in arrays and len(set(arrays[name])) < len(arrays[name]):
            return f"/{name} has duplicates"
    if header.format_version < 2 and not np.isfinite(arrays.get("time", 0)).all():
        return "/time holds NaN or infinity"
    for time, event in pairs[:2]:
        if time in arrays and ((arrays[time] < 0) | np.isinf(arrays[time])).any():
            return f"/{time} has negative values or infinity"
        if event in arrays and not np.isin(arrays[event], (0, 1)).all():
            return f"/{event} has values other than 0 and 1"
    further = arrays["endpoints/time"].shape[1] if "endpoints/time" in arrays and "time" in arrays else 0
    if further != len(header.further_endpoints):
        return "does not have /time and a column of /endpoints/time for each of `further_endpoints`"
    return None


def read_cohort(path: Path) -> Cohort:
    header, arrays = read_hdf5(path, CohortHeader)
    if fault := _fault(header, arrays):
        raise InputError(path, fault, REMAKE)

    def block(group: str) -> Block:
        values, names = arrays[f"{group}/values"], arrays[f"{group}/names"].tolist()
        require_moderate(path, names, values)
        return Block(values, names)

    clinical = {}
    if "clinical/names" in arrays:
        clinical = dict(zip(arrays["clinical/names"], arrays["clinical/values"].T.tolist(), strict=True))
    return Cohort(
        header=header,
        patient_id=arrays["patient_id"].tolist(),
        image=block("image"),
        outcome=Outcome(arrays["time"], arrays["event"].astype(bool)) if "time" in arrays else None,
        expression=block("expression") if "expression/names" in arrays else None,
        clinical=clinical,
        tissue_area_mm2=arrays.get("tissue_area_mm2"),
        block_by_feature=dict(zip(arrays["image/names"], arrays.get("image/blocks", ()), strict=False)),
        further_outcomes=[
            Outcome(arrays["endpoints/time"][:, at].copy(), arrays["endpoints/event"][:, at].astype(bool))
            for at in range(len(header.further_endpoints))
        ],
    )


def write_cohort(path: Path, cohort: Cohort) -> None:
    arrays: dict[str, object] = {"patient_id": cohort.patient_id, "tissue_area_mm2": cohort.tissue_area_mm2}
    if cohort.outcome:
        arrays |= {"time": cohort.outcome.time, "event": cohort.outcome.event}
    if cohort.further_outcomes:
        arrays["endpoints/time"] = np.column_stack([each.time for each in cohort.further_outcomes])
        arrays["endpoints/event"] = np.column_stack([each.event for each in cohort.further_outcomes])
    if cohort.block_by_feature:
        arrays["image/blocks"] = [cohort.block_by_feature[name] for name in cohort.image.names]
    for group, block in (("image", cohort.image), ("expression", cohort.expression)):
        if block:
            arrays |= {f"{group}/values": block.values, f"{group}/names": block.names}
    if cohort.clinical:
        rows = np.array(list(cohort.clinical.values()), dtype=object).T
        arrays |= {"clinical/values": rows, "clinical/names": list(cohort.clinical)}
    version = 2 if cohort.outcome and np.isnan(cohort.outcome.time).any() else 1
    write_hdf5(path, cohort.header.model_copy(update={"format_version": version}), arrays)


READERS = {CohortHeader: read_cohort}
