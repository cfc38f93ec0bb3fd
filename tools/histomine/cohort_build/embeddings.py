"""One embedding for each slide or patient, in the HDF5 files of other programs."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np

from histomine.cohort_build.rows import FeatureRows
from histomine.shared.descriptors.files import default_slide_id
from histomine.shared.descriptors.reading import MAX_WIDTH
from histomine.shared.tables.cells import clean, name_key
from histomine.shared.tables.identifiers import ID_COLUMNS
from histomine.shared.tables.matrix import Values
from histomine_schemas.errors import InputError
from histomine_schemas.hdf5 import header_text, open_hdf5

FAMILY = "embedding"
_DATASETS = ("features", "feats", "embedding", "embeddings")
_MAX_VALUES = 200_000_000
_LAYOUT = "give a vector in /features, or a dataset for each slide"
_RECODE = "give such files to `histomine run --slides`, or their features from codebook-recode"


def _is_numeric(node: Any) -> bool:
    return isinstance(node, h5py.Dataset) and node.dtype.kind in "fiu" and bool(node.ndim and node.size)


def _vectors(path: Path, dataset: Any) -> Values:
    if dataset.shape[-1] > MAX_WIDTH or dataset.size > _MAX_VALUES:
        limits = f"the limits are {MAX_WIDTH:,} in an embedding and {_MAX_VALUES:,} in a dataset"
        raise InputError(path, f"{dataset.name} has too many values", limits)
    values: Values = dataset[()].astype(float).reshape(-1, dataset.shape[-1])
    if np.isinf(values).any():
        raise InputError(path, f"{dataset.name} holds infinity", "compute the embedding again, in float32")
    return values


def _listed_ids(file: Any, count: int) -> list[str] | None:
    for name, node in file.items():
        named = name_key(name).removesuffix("s") in ID_COLUMNS and isinstance(node, h5py.Dataset)
        if named and node.shape == (count,) and h5py.check_string_dtype(node.dtype):
            return list(map(clean, node.asstr("utf-8")[()]))
    return None


def _embeddings(path: Path, file: Any) -> tuple[list[str], list[Values]]:
    """TRIDENT and STAMP write a file for each slide. Others list many slides in one."""
    if name := next((name for name in _DATASETS if name in file), None):
        if not _is_numeric(dataset := file[name]):
            raise InputError(path, f"/{name} holds no numbers", _LAYOUT)
        count = dataset.size // dataset.shape[-1]
        if ids := _listed_ids(file, count):
            return ids, list(_vectors(path, dataset)[:, None])
        if count > 1 and not (dataset.shape[-1] == 1 and dataset.ndim == 2):
            raise InputError(path, f"holds {count:,} descriptors of windows, not one embedding", _RECODE)
        return [default_slide_id(path)], [_vectors(path, dataset).reshape(1, -1)]
    if not len(file) or not all(map(_is_numeric, file.values())):
        raise InputError(path, "is an HDF5 file without slide embeddings", _LAYOUT)
    return list(map(clean, file)), [_vectors(path, dataset) for dataset in file.values()]


def read_embeddings(path: Path) -> FeatureRows:
    """A slide's dataset of several rows gives their mean."""
    with open_hdf5(path) as file:
        if header_text(file) is not None:
            raise InputError(path, "is a file of histomine that holds no slide features", _RECODE)
        ids, embeddings = _embeddings(path, file)
        holders = [file, *(file[name] for name in _DATASETS if name in file)]
        encoders = [
            np.ravel(each.attrs["encoder"]).astype(str)[0] for each in holders if "encoder" in each.attrs
        ]
    if len(widths := {rows.shape[1] for rows in embeddings}) > 1:
        cause = f"has embeddings of {min(widths)} and of {max(widths)} values"
        raise InputError(path, cause, "make all of them with one model")
    width = widths.pop()
    return FeatureRows(
        path,
        ids,
        tuple(f"{FAMILY}_{number:04}" for number in range(1, width + 1)),
        np.array([rows.mean(axis=0) for rows in embeddings]),
        by_slide=False,
        family=FAMILY,
        family_id="-".join([*encoders[:1], str(width)]),
        amounts=[len(rows) for rows in embeddings],
    )
