"""The files of a results folder, and which of them belong to its cohort."""

import json
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from histomine.results import frames
from histomine.shared.phrases import listing
from histomine_schemas.cohort import Cohort, read_cohort
from histomine_schemas.errors import InputError
from histomine_schemas.header import header_fields
from histomine_schemas.identity import identify
from histomine_schemas.recognition import header_text, kind_of

_OTHER_FOLDERS = ("slides", "neural", "validation", "superseded")


@dataclass(frozen=True)
class Results:
    """Tables of patients have the index `patient_id`, in the cohort's order. Each call gives a new table."""

    root: Path
    cohort: Cohort
    """The cohort file as it is, with its `header`."""

    def __repr__(self) -> str:
        return f"<Results in {self.root}: {len(self.cohort.patient_id)} patients>"

    def features(self) -> pd.DataFrame:
        """Patients x image features."""
        return frames.block_frame(self.cohort, self.cohort.image).copy()

    def feature_info(self) -> pd.DataFrame:
        """Each feature's `block` and, if it has them, its `codeword` and `statistic`."""
        return frames.feature_frame(self.cohort)

    def expression(self) -> pd.DataFrame:
        """Patients x genes, on the scale that was analysed. It has no columns without expression."""
        if not self.cohort.expression:
            return pd.DataFrame(index=frames.patient_index(self.cohort))
        return frames.block_frame(self.cohort, self.cohort.expression).copy()

    def clinical(self) -> pd.DataFrame:
        """Patients x clinical columns, as numbers or categories."""
        return frames.clinical_frame(self.cohort)

    def outcomes(self) -> pd.DataFrame:
        """`time` and `event` of the first endpoint; `NAME_time` and `NAME_event` of each other one."""
        return frames.outcome_frame(self.cohort)

    def scores(self) -> pd.DataFrame:
        """Risk scores and class probabilities, each from a model that never saw the patient."""
        parts = [pd.DataFrame(index=frames.patient_index(self.cohort))]
        prefixes = {"": ""} | {f"endpoints/{name}/": f"{name}_" for name in self._endpoint_folders()}
        for folder, prefix in prefixes.items():
            if (name := f"{folder}survival/scores") in self.table_names():
                table = self.table(name).set_index("patient_id")
                table = table[~table["training"]] if "training" in table else table
                for score in (column for column in table if f"{column}_high" in table):
                    if not str(score).endswith("_apparent"):
                        high = (
                            table[f"{score}_high"]
                            .map({False: "low", True: "high"})
                            .where(table[score].notna())
                        )
                        columns = {"score": table[score], "risk": pd.Categorical(high, ["low", "high"])}
                        parts.append(pd.DataFrame(columns).add_prefix(f"{prefix}{score}_"))
        if "labels/probabilities" in self.table_names():
            table = self.table("labels/probabilities").query("held_out").copy()
            table["column"] = table["label"] + "_probability_" + table["class"]
            parts.append(table.pivot(index="patient_id", columns="column", values="probability"))
        return pd.concat(parts, axis=1).reindex(parts[0].index)

    def patients(self) -> pd.DataFrame:
        """Clinical columns, outcomes and scores. A clinical name that is taken becomes `clinical_NAME`."""
        ours = self.outcomes().join(self.scores())
        if self.cohort.tissue_area_mm2 is not None:
            ours["tissue_area_mm2"] = self.cohort.tissue_area_mm2
        clinical = self.clinical()
        if self.cohort.clinical.get("patient_id") == self.cohort.patient_id:
            del clinical["patient_id"]
        taken = {*ours, "patient_id"}
        return clinical.rename(columns=lambda name: f"clinical_{name}" if name in taken else name).join(ours)

    def exclusions(self) -> pd.DataFrame:
        """A row for each patient, slide, sample, feature or gene left out: `what`, `id` and `reason`."""
        rows = [(each.what, name, each.reason) for each in self.cohort.header.exclusions for name in each.ids]
        return pd.DataFrame(rows, columns=["what", "id", "reason"])

    @cached_property
    def _is_current(self) -> dict[str, bool]:
        """For each result, by its path from the root, whether it was made from this cohort."""
        folders = [
            each for each in self.root.glob("[!.]*") if each.is_dir() and each.name not in _OTHER_FOLDERS
        ]
        paths = [
            path
            for folder in folders
            for suffix in ("parquet", "json")
            for path in folder.rglob(f"[!.]*.{suffix}")
        ]
        digest, current = identify(self.root / "cohort.h5").digest, {}
        for path in filter(kind_of, sorted(paths)):
            inputs = header_fields(path, header_text(path)).get("inputs", [])
            current[path.relative_to(self.root).as_posix()] = not inputs or any(
                each["digest"] == digest for each in inputs
            )
        return current

    def _names(self, suffix: str) -> list[str]:
        return [
            name.removesuffix(suffix)
            for name, current in self._is_current.items()
            if current and name.endswith(suffix)
        ]

    def _endpoint_folders(self) -> list[str]:
        return sorted(path.name for path in self.root.glob("endpoints/[!.]*"))

    def _path(self, name: str, suffix: str) -> Path:
        path = self.root / f"{name.removesuffix(suffix)}{suffix}"
        if name.removesuffix(suffix) not in self._names(suffix):
            stale = f"{name.removesuffix(suffix)}{suffix}" in self._is_current
            cause = "was made from another cohort than cohort.h5" if stale else "is not among the results"
            raise InputError(path, cause, f"choose among {listing(self._names(suffix), 40) or 'none'}")
        return path

    def table_names(self) -> list[str]:
        """Such as `assoc/correlations` and `survival/cox`."""
        return self._names(".parquet")

    def table(self, name: str) -> pd.DataFrame:
        """One of `table_names()`. Raises InputError for any other."""
        return pd.DataFrame(pq.read_table(self._path(name, ".parquet")).to_pandas())

    def summary(self, folder: str) -> dict[str, Any]:
        """The `summary.json` of a folder such as `survival`, `labels` or `assoc`."""
        return dict(json.loads(self._path(f"{folder}/summary", ".json").read_bytes()))

    def stale(self) -> list[str]:
        """The files that were made from another cohort, and so are in none of these tables."""
        return [name for name, current in self._is_current.items() if not current]

    def validation(self) -> "Results | None":
        """The validation patients, scored by the frozen models. None if there are none."""
        return (
            open_results(self.root / "validation") if (self.root / "validation/cohort.h5").is_file() else None
        )


def open_results(folder: str | PathLike[str]) -> Results:
    """Open what `histomine run` or the workflow wrote. Raises InputError if it has no readable cohort."""
    root = Path(folder)
    if not (root / "cohort.h5").is_file():
        raise InputError(
            root, "is not a folder with a cohort.h5", "give the results of a run with --clinical"
        )
    return Results(root, read_cohort(root / "cohort.h5"))
