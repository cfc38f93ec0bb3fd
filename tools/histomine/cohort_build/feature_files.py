"""Image features as they come: our one-row slide files, and anyone's table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from histomine.shared.command.messages import progress
from histomine.shared.command.threads import thread_map
from histomine.shared.phrases import counted
from histomine.shared.statistics.column_names import names_an_outcome
from histomine.shared.tables.account import Account
from histomine.shared.tables.cells import kept_apart, name_key
from histomine.shared.tables.columns import columns_named
from histomine.shared.tables.identifiers import (
    ID_COLUMNS,
    PATIENT_COLUMNS,
    SLIDE_COLUMNS,
    fullest_ids,
    id_column,
)
from histomine.shared.tables.matrix import Values, read_matrix
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.sources import is_parquet
from histomine_schemas.errors import InputError
from histomine_schemas.parquet import header_text, open_parquet
from histomine_schemas.slide_features import SlideFeaturesHeader, read_slide_features

_FOLDER_PATTERNS = ("*.features.parquet", "*.nuclei.parquet")


@dataclass(frozen=True)
class FeatureRows:
    path: Path
    ids: list[str]
    names: tuple[str, ...]
    values: Values
    by_slide: bool
    """False when the ids may be those of patients."""
    patients: list[str] | None = None
    header: SlideFeaturesHeader | None = None

    @property
    def family(self) -> str:
        return self.header.family if self.header else ""

    def block_by_feature(self) -> dict[str, str]:
        stated = self.header.blocks if self.header else {}
        blocks = dict.fromkeys(self.names, self.family or "table")
        return blocks | {name: block for block, names in stated.items() for name in names}


def feature_paths(given: Sequence[Path]) -> list[Path]:
    """Folders expanded, and each file once."""
    paths: list[Path] = []
    for path in given:
        found = (
            [file for pattern in _FOLDER_PATTERNS for file in path.glob(pattern)] if path.is_dir() else [path]
        )
        if not found:
            raise InputError(path, f"holds no {' or '.join(_FOLDER_PATTERNS)}", "name the feature files")
        paths += found
    return sorted({path.absolute(): path for path in paths}.values(), key=lambda path: (path.name, path))


@lru_cache(maxsize=8)
def _shared(names: tuple[str, ...]) -> tuple[str, ...]:
    """One copy of the names for thousands of files."""
    return names


def _slide_file(path: Path) -> FeatureRows | None:
    """None for a file without our header."""
    if not is_parquet(path):
        return None
    try:
        slide = read_slide_features(path)
    except InputError:
        with open_parquet(path) as file:
            if header_text(file) is None:
                return None
        raise
    names, values = _shared(tuple(slide.values)), np.array([list(slide.values.values())])
    return FeatureRows(path, [slide.slide_id], names, values, True, header=slide.header)


def _feature_table(
    path: Path, known: Collection[str], options: TableOptions, account: Account
) -> FeatureRows:
    stated = (options.id, options.time, options.event, options.censor_time)
    label_keys = {*ID_COLUMNS, *map(name_key, filter(None, stated))}

    def is_label(name: str) -> bool:
        # An outcome among the features would predict itself.
        return name_key(name) in label_keys or names_an_outcome(name) or name.lower().startswith("metadata_")

    matrix = read_matrix(path, is_label, options, account)
    slides = columns_named(matrix.labels, SLIDE_COLUMNS)[:1]
    patients = columns_named(matrix.labels, [name_key(options.id or "patient_id"), *PATIENT_COLUMNS])[:1]
    ids = (slides + patients + [id_column(matrix.labels, known, None)])[0]
    others = (column.name for column in matrix.labels if column not in (ids, *patients) and column.name)
    account.choose(f"The rows of {path.name} are identified by the column `{ids.name}`.")
    account.exclude("feature", f"a column of ids, text or outcomes in {path.name}", others)
    if infinite := int(np.isinf(matrix.values).sum()):
        account.choose(f"In {path.name}, {counted(infinite, 'infinite value')} counted as missing.")
        matrix.values[np.isinf(matrix.values)] = np.nan
    names = kept_apart([name or "unnamed" for name in matrix.names])
    if names != matrix.names:
        account.choose(f"In {path.name}, columns with one name or none were kept apart as NAME#1, NAME#2.")
    patient_ids = patients[0].cells if patients else None
    return FeatureRows(
        path, fullest_ids(ids, matrix.labels), tuple(names), matrix.values, bool(slides), patient_ids
    )


def _require_one_origin(files: list[FeatureRows]) -> None:
    first: dict[str, FeatureRows] = {}
    for file in files:
        other = first.setdefault(file.family, file)
        if file.header and other.header and file.header.family_id != other.header.family_id:
            origin = "another codebook" if file.family == "codebook" else f"other {file.family} settings"
            cause = f"was made with {origin} than {other.path.name}"
            raise InputError(file.path, cause, "make all slides' features the same way")


def read_features(
    paths: list[Path], known: Collection[str], options: TableOptions, account: Account
) -> list[FeatureRows]:
    """Our families in name order, then other tables. `known` holds the ids of the slide sheet."""
    slide_files = list(progress(thread_map(_slide_file, paths), "Reading features", len(paths)))
    files = [
        file or _feature_table(path, known, options, account)
        for path, file in zip(paths, slide_files, strict=True)
    ]
    _require_one_origin(files)
    return sorted(files, key=lambda file: (not file.family, file.family, file.ids[0] if file.header else ""))
