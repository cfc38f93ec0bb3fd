"""HDF5 contract files: a JSON header in a root attribute, and arrays of declared type and shape."""

import io
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import product
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import h5py
import numpy as np
from numpy.typing import NDArray

from histomine_schemas.atomic import write_bytes
from histomine_schemas.errors import InputError
from histomine_schemas.header import HEADER_KEY, REMAKE, Header, parse_header, require_file

MAX_ARRAY_BYTES = 16 << 30
_CHUNK = 256


@dataclass(frozen=True)
class Array:
    """One dataset. `dtype` is a numpy name or "text"; a named dimension has one length across the file.

    A `sparse` array is an image whose chunks of zeros take no space. Readers see no difference.
    """

    dtype: str
    shape: tuple[str | int, ...]
    description: str = ""
    optional: bool = False
    finite: bool = True
    compressed: bool = False
    sparse: bool = False


class Hdf5Header(Header):
    ARRAYS: ClassVar[dict[str, Array]] = {}


H = TypeVar("H", bound=Hdf5Header)
Arrays = dict[str, NDArray[Any]]


@contextmanager
def open_hdf5(path: Path) -> Iterator[Any]:
    """Open for reading, without the locks that network storage lacks. Library failures become InputError."""
    require_file(path)
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except (OSError, KeyError, RuntimeError, UnicodeDecodeError) as error:
        raise InputError(path, "is truncated, damaged, unreadable or not HDF5", REMAKE) from error


def header_text(file: Any) -> str | bytes | None:
    text = file.attrs.get(HEADER_KEY)
    if isinstance(text, np.ndarray) and text.size == 1:  # R writes a string as a vector of one
        text = text.item()
    return text  # type: ignore[no-any-return]


def _datasets(file: Any, layout: Mapping[str, Array]) -> dict[str, Any]:
    """Each is opened once: that costs more than reading a small one."""
    return {name: dataset for name in layout if isinstance(dataset := file.get(name), h5py.Dataset)}


def _layout_fault(datasets: Mapping[str, Any], layout: Mapping[str, Array]) -> str | None:
    lengths: dict[str, int] = {}
    for name, spec in layout.items():
        if (dataset := datasets.get(name)) is None:
            if spec.optional:
                continue
            return f"/{name} is missing"
        dtype = "text" if h5py.check_string_dtype(dataset.dtype) else dataset.dtype.name
        if dtype != spec.dtype:
            return f"/{name} is {dtype}, not {spec.dtype}"
        if dataset.ndim != len(spec.shape):
            return f"/{name} has {dataset.ndim} dimensions, not {len(spec.shape)}"
        expected = tuple(
            lengths.setdefault(dimension, length) if isinstance(dimension, str) else dimension
            for dimension, length in zip(spec.shape, dataset.shape, strict=True)
        )
        if dataset.shape != expected:
            return f"/{name} has shape {dataset.shape}, not {expected}"
        if dataset.nbytes > MAX_ARRAY_BYTES:
            return f"/{name} is over the limit of {MAX_ARRAY_BYTES >> 30} GiB"
    return None


def _checked(path: Path, file: Any, model: type[H]) -> tuple[H, dict[str, Any]]:
    header, datasets = parse_header(path, header_text(file), model), _datasets(file, model.ARRAYS)
    if fault := _layout_fault(datasets, model.ARRAYS):
        raise InputError(path, fault, REMAKE)
    return header, datasets


def check_hdf5(path: Path, file: Any, model: type[H]) -> H:
    """Check an open file's header, dtypes and shapes, reading no array."""
    return _checked(path, file, model)[0]


def _has_non_finite(values: NDArray[Any], spec: Array) -> bool:
    return spec.finite and values.dtype.kind == "f" and not np.isfinite(values).all()


def read_hdf5(path: Path, model: type[H], only: Collection[str] | None = None) -> tuple[H, Arrays]:
    """Return the header and the arrays present (or `only` those named). Text comes as str objects."""
    with open_hdf5(path) as file:
        header, datasets = _checked(path, file, model)
        arrays: Arrays = {}
        for name, dataset in datasets.items():
            if only is None or name in only:
                spec = model.ARRAYS[name]
                arrays[name] = (dataset.asstr("utf-8") if spec.dtype == "text" else dataset)[()]
                if _has_non_finite(arrays[name], spec):
                    raise InputError(path, f"/{name} holds NaN or infinity", REMAKE)
        return header, arrays


def _write_chunks(dataset: Any, values: NDArray[Any]) -> None:
    # Most chunks of a mask are the same as the one before.
    pack = lru_cache(8)(partial(zlib.compress, level=1)) if dataset.compression else bytes
    for top, left in product(*(range(0, side, _CHUNK) for side in values.shape)):
        part = values[top : top + _CHUNK, left : left + _CHUNK]
        chunk = np.zeros((_CHUNK, _CHUNK), values.dtype)
        chunk[: part.shape[0], : part.shape[1]] = part
        if chunk.view(np.uint64).any():
            dataset.id.write_direct_chunk((top, left), pack(chunk.tobytes()))


def write_hdf5(path: Path, header: Hdf5Header, arrays: Mapping[str, Any]) -> None:
    """Arrays are cast to their declared type; None leaves an optional one out."""
    # Assembled in memory, because the HDF5 library cannot recover from a full disk.
    image = io.BytesIO()
    with h5py.File(image, "w") as file:
        file.attrs[HEADER_KEY] = header.model_dump_json()
        for name, given in arrays.items():
            if given is None:
                continue
            spec = header.ARRAYS[name]
            values = np.asarray(given, dtype=h5py.string_dtype() if spec.dtype == "text" else spec.dtype)
            if _has_non_finite(values, spec):
                raise ValueError(f"/{name} holds NaN or infinity")
            packing = (
                {"compression": "gzip", "compression_opts": 1} if spec.compressed and values.size else {}
            )
            if spec.sparse and values.ndim == 2 and min(values.shape) >= _CHUNK:
                layout = {"shape": values.shape, "dtype": values.dtype, "chunks": (_CHUNK, _CHUNK)}
                _write_chunks(file.create_dataset(name, track_times=False, **layout, **packing), values)
            else:
                file.create_dataset(name, data=values, track_times=False, **packing)
        if fault := _layout_fault(_datasets(file, header.ARRAYS), header.ARRAYS):
            raise ValueError(fault)
    write_bytes(path, image.getbuffer())
