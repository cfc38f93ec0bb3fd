"""From validated scores to the labels folder, for `fit` and `apply` alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from histomine.label_model import figures
from histomine.label_model.classes import Label, Untestable
from histomine.label_model.wording import closing_lines
from histomine.shared.command.messages import say
from histomine.shared.command.provenance import Provenance
from histomine.shared.learning.explanation import explain, leading_features
from histomine.shared.learning.validation import HeldOut
from histomine.shared.phrases import listing
from histomine.shared.statistics.adjustment import Adjustment
from histomine.shared.statistics.arrays import Flags, Floats
from histomine.shared.statistics.confounders import Confounders
from histomine.shared.statistics.multiple_testing import q_values
from histomine_schemas.atomic import output_folder
from histomine_schemas.cohort import Cohort
from histomine_schemas.document import write_document
from histomine_schemas.labels import (
    Area,
    AreaGain,
    ClassResult,
    LabelCalibrationHeader,
    LabelModel,
    LabelResult,
    LabelSummary,
    LabelTable,
    ProbabilitiesHeader,
    RocHeader,
)
from histomine_schemas.linear_score import FrozenScore
from histomine_schemas.parquet import write_table

MODEL, SUMMARY = "model.json", "summary.json"


@dataclass(frozen=True)
class Validated:
    """One label, in the patients who were tested."""

    label: Label
    cohort: Cohort
    adjustment: Adjustment
    frozen: Sequence[FrozenScore]
    scores: Floats
    probabilities: Floats
    areas: figures.Areas
    p: float
    pooled: Area | None
    gain: AreaGain | None
    held_out: HeldOut | None = None
    training_patients: int = 0

    def result(self, q: float) -> LabelResult:
        label, precisions = (
            self.label,
            figures.average_precisions(self.label, self.scores, self.adjustment.sites),
        )
        classes = [
            ClassResult(
                **dict(self.areas.area(row)),
                name=name,
                patients=label.sizes[name],
                average_precision=precisions[row],
                features=leading_features(frozen, self.cohort.image, self.adjustment, self.held_out, row),
                explanation=explain(frozen, self.cohort, self.adjustment),
            )
            for row, (name, frozen) in enumerate(zip(label.scored, self.frozen, strict=True))
        ]
        brier, without_model = figures.brier_scores(label, self.probabilities)
        return LabelResult(
            **dict(self.areas.area()),
            label=label.column,
            patients=label.sizes,
            left_out=label.left_out,
            training_patients=self.training_patients,
            p=self.p,
            q=q,
            pooled=self.pooled,
            brier=brier,
            brier_without_model=without_model,
            classes=classes,
            gain=self.gain,
        )


@dataclass
class LabelRun:
    whole: Cohort
    given: Confounders
    validated: list[Validated] = field(default_factory=list)
    untested: dict[str, Untestable] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    _probabilities: list[pd.DataFrame] = field(default_factory=list)

    def add_probabilities(self, label: Label, ids: list[str], values: Floats, held_out: Flags | bool) -> None:
        patients = {"patient_id": ids, "observed": np.array([*label.classes, ""])[label.codes]}
        self._probabilities += [
            pd.DataFrame(
                {**patients, "label": label.column, "class": name, "probability": row, "held_out": held_out}
            )
            for name, row in zip(label.classes, values, strict=True)
        ]

    def _all_notes(self) -> list[str]:
        notes = [*self.given.notes, *self.notes]
        for label in (each.label for each in self.validated if each.label.left_out):
            values = listing(
                f"{count:,} {f'`{value}`' if value else 'missing'}" for value, count in label.left_out.items()
            )
            notes.append(f"Left out of `{label.column}`: {values}.")
        return notes

    def summary(
        self, command: Literal["fit", "apply"], permutations: int, made_by: Provenance
    ) -> LabelSummary:
        q = q_values(np.array([each.p for each in self.validated]))
        results = [each.result(own) for each, own in zip(self.validated, q, strict=True)]
        first, sites = next(iter(results), None), self.given.sites
        held_out = self.validated[0].held_out if results else None
        return LabelSummary(
            command=command,
            label=first.label if first else None,
            auroc=first.auroc if first else None,
            p=first.p if first else None,
            labels=results,
            untested={label: error.reason for label, error in self.untested.items()},
            site=sites.column if sites else None,
            sites=len(sites.names) if sites else 1,
            covariates=self.given.covariates,
            folds=len(held_out.folds) // len(held_out.splits) if held_out else None,
            repeats=len(held_out.splits) if held_out else None,
            permutations=permutations,
            exclusions=self.given.cohort.header.exclusions[len(self.whole.header.exclusions) :],
            notes=self._all_notes(),
            **made_by,
        )

    def write(
        self, output: Path, summary: LabelSummary, made_by: Provenance, model: LabelModel | None = None
    ) -> None:
        curves = [(each.label, each.scores, each.adjustment.sites) for each in self.validated]
        tables: dict[type[LabelTable], list[pd.DataFrame]] = {
            ProbabilitiesHeader: self._probabilities,
            RocHeader: [part for each in curves for part in figures.roc_curves(*each)],
            LabelCalibrationHeader: [
                part
                for each in self.validated
                for part in figures.calibration_curves(each.label, each.probabilities)
            ],
        }
        owned = *(header.FILE for header in tables), *[MODEL] * bool(model), SUMMARY
        with output_folder(output, owned=owned) as folder:
            for header, frames in tables.items():
                if frames:
                    table = pd.concat(frames)
                    columns = {name: table[name].to_numpy() for name in header.COLUMNS}
                    write_table(folder / header.FILE, header.model_validate(made_by), columns)
            if model:
                write_document(folder / MODEL, model)
            write_document(folder / SUMMARY, summary)
        for line in [*summary.notes, *closing_lines(output)]:
            say(line)
