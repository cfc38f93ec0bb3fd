"""A simulated study: slides, expression and outcomes, with planted effects.

Survival rises with the share of immune tissue on the slide, and falls with one gene that leaves no trace on
it. A proliferation signature adds a weaker effect. The IMM genes follow the immune share, so they are
prognostic alone and add nothing to the image. The TCELL genes follow it weakly, and make a pathway with them.
The label `mutation` is commoner with more tumour. The NULL genes and the label `coin` are noise.
"""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from histomine.orchestration.demo.slides import random_layout, write_slide
from histomine.orchestration.demo.textures import Tissue
from histomine.shared.command.messages import progress
from histomine.shared.command.threads import thread_map
from histomine_schemas.atomic import write_bytes

PLANTED_GENE = "RISK1"
SIGNATURE_GENES = [f"PROLIF{number}" for number in range(1, 6)]
_WEAK_IMMUNE_GENES = [f"TCELL{number}" for number in range(1, 9)]
_SLIDE_SIDE_PX = 512
_NULL_GENES = 200

Vector = NDArray[np.float64]


def _write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(), vouched_for=True)  # the demo's folder holds nothing else


def _write_csv(path: Path, columns: Mapping[str, Sequence[object] | NDArray[np.generic]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *zip(*columns.values(), strict=True)])
    _write_text(path, text.getvalue())


def _tissue_shares(immunity: float, rng: np.random.Generator) -> dict[Tissue, float]:
    immune = float(np.clip(0.3 + 0.13 * immunity, 0.01, 0.7))
    tumour, fat, stroma = (1 - immune) * rng.dirichlet([5, 1.6, 3.5])
    return {Tissue.TUMOUR: tumour, Tissue.IMMUNE: immune, Tissue.FAT: fat, Tissue.STROMA: stroma}


def _expression(
    immunity: Vector, risk: Vector, growth: Vector, rng: np.random.Generator
) -> dict[str, Vector]:
    def noise() -> Vector:
        return rng.standard_normal(len(risk))

    genes = {PLANTED_GENE: risk}
    genes |= {name: 0.85 * growth + 0.5 * noise() for name in SIGNATURE_GENES}
    genes |= {f"IMM{number}": 0.75 * immunity + 0.66 * noise() for number in range(1, 3)}
    genes |= {f"NULL{number:03}": noise() for number in range(1, _NULL_GENES + 1)}
    return {name: (rng.uniform(5, 10) + values).round(3) for name, values in genes.items()}


def _pathways() -> str:
    sets = {"IMMUNE_RESPONSE": ["IMM1", "IMM2", *_WEAK_IMMUNE_GENES], "PROLIFERATION": SIGNATURE_GENES}
    for number in range(10):
        sets[f"NULL_SET_{number + 1}"] = [f"NULL{20 * number + gene:03}" for gene in range(1, 21)]
    return "".join("\t".join([name, "simulated", *genes]) + "\n" for name, genes in sets.items())


def write_study(folder: Path, patients: int, seed: int) -> None:
    """Write slides/, slides.csv, clinical.csv, expression.csv, signature.txt and pathways.gmt."""
    rng = np.random.default_rng(seed)
    immunity, risk, growth, chance = rng.standard_normal((4, patients))
    death_months = 40 * np.exp(0.75 * immunity - 0.55 * risk - 0.35 * growth + 0.4 * chance)
    last_seen_months = rng.uniform(36, 144, patients)
    patient_ids = [f"P{number:03}" for number in range(1, patients + 1)]
    slide_paths = [f"slides/S{number:03}.tif" for number in range(1, patients + 1)]

    def draw(index: int) -> float:
        own_rng = np.random.default_rng([seed, index])
        shares = _tissue_shares(immunity[index], own_rng)
        write_slide(folder / slide_paths[index], random_layout(shares, _SLIDE_SIDE_PX, own_rng), own_rng)
        return shares[Tissue.TUMOUR]

    tumour = np.array(list(progress(thread_map(draw, range(patients)), "Drawing slides", patients)))
    _write_csv(folder / "slides.csv", {"path": slide_paths, "patient_id": patient_ids})
    genes = _expression(immunity, risk, growth, rng)
    clinical: dict[str, Sequence[object] | NDArray[np.generic]] = {
        "patient_id": patient_ids,
        "os_months": np.minimum(death_months, last_seen_months).round(1),
        "os_event": (death_months <= last_seen_months).astype(int),
        "age": rng.integers(38, 85, patients),
        "t_stage": rng.choice(["pT1c", "pT2", "pT2a", "pT3", "pT4b"], patients),
        "grade": np.array(["G1", "G2", "G3"])[np.digitize(growth + rng.normal(size=patients), [-1, 0.5])],
        "site": rng.choice(["north", "south", "west"], patients),
        "batch": rng.choice(["first", "second"], patients),
        "mutation": np.where(tumour + rng.normal(0, 0.05, patients) > 0.35, "mutant", "wild type"),
        "coin": rng.choice(["heads", "tails"], patients),
    }
    genes |= {
        name: (7 + 0.3 * immunity + rng.standard_normal(patients)).round(3) for name in _WEAK_IMMUNE_GENES
    }
    _write_csv(folder / "expression.csv", {"patient_id": patient_ids, **genes})
    _write_text(folder / "pathways.gmt", _pathways())
    _write_csv(folder / "clinical.csv", clinical)
    _write_text(folder / "signature.txt", "".join(f"{gene}\n" for gene in SIGNATURE_GENES))
