"""One slide's features, from either descriptor branch: a table of one row.

Parquet takes 15 µs to open and decode a column, which for a thousand wide files is half a minute. So the
metadata repeats the content as a few lines, under a checksum of the whole file. A file that another
program has written or changed fails that check, and is read from its columns.
"""

import base64
import json
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
import pyarrow as pa
from pydantic import Field

from histomine_schemas.atomic import write_bytes
from histomine_schemas.errors import InputError
from histomine_schemas.header import HEADER_KEY, REMAKE, parse_header, require_file
from histomine_schemas.parquet import Column, TableHeader, parquet_bytes, read_table, to_arrow

_MARK, _UNSET = b"\nhistomine crc32 ", b"00000000"


class SlideFeaturesHeader(TableHeader):
    COLUMNS: ClassVar[dict[str, Column]] = {"slide_id": Column("text")}
    OTHER_COLUMNS: ClassVar[Column | None] = Column("float", "One per feature; null when not measurable.")

    kind: Literal["slide_features"] = "slide_features"
    family: str = Field(description="`codebook`, `nuclei`, or another program's name for its features.")
    family_id: str = Field(
        description="Equal for features that may be pooled: the codebook's id, or a digest of the settings."
    )
    blocks: dict[str, list[str]] = Field(
        default_factory=dict,
        description="The features of each named block. Those in none form a block named as the family.",
    )
    tissue_area_mm2: float | None = Field(default=None, ge=0)
    quality: dict[str, float] = Field(default_factory=dict, description="Figures for quality control.")
    tiles_level0: list[tuple[int, int, int, int]] | None = Field(
        default=None, description="x, y, width and height of each tile, when the features come from a sample."
    )


@dataclass(frozen=True)
class SlideFeatures:
    header: SlideFeaturesHeader
    slide_id: str
    values: dict[str, float]


def _checksum(before: bytes, after: bytes) -> bytes:
    return b"%08x" % zlib.crc32(after, zlib.crc32(before))


def read_slide_features(path: Path) -> SlideFeatures:
    require_file(path)
    before, _, rest = path.read_bytes().rpartition(_MARK)
    if before and rest[: len(_UNSET)] == _checksum(before, rest[len(_UNSET) :]):
        _, header_json, labels, row, _ = rest.split(b"\n", 4)
        header, (slide_id, *names) = parse_header(path, header_json, SlideFeaturesHeader), json.loads(labels)
        values = np.frombuffer(base64.b64decode(row), "<f8")
    else:
        header, columns = read_table(path, SlideFeaturesHeader)
        if len(slide_ids := columns.pop("slide_id")) != 1:
            raise InputError(path, f"has {len(slide_ids)} rows, not one", REMAKE)
        slide_id, names, values = slide_ids[0], list(columns), np.ravel(list(columns.values()))
    if np.isinf(values).any():
        raise InputError(path, "holds an infinite feature", REMAKE)
    return SlideFeatures(header, slide_id, dict(zip(names, values.tolist(), strict=True)))


def write_slide_features(path: Path, features: SlideFeatures) -> None:
    values = np.array(list(features.values.values()), "<f8")
    cells, header_json = to_arrow(values, "float"), features.header.model_dump_json().encode()
    arrays = [to_arrow([features.slide_id], "text"), *(cells.slice(at, 1) for at in range(len(cells)))]
    table = pa.Table.from_arrays(arrays, names=["slide_id", *features.values])
    labels = json.dumps([features.slide_id, *features.values]).encode()
    repeated = b"\n".join([_MARK + _UNSET, header_json, labels, base64.b64encode(values.tobytes()), b""])
    content = bytes(parquet_bytes(table, {HEADER_KEY: header_json, "histomine_row": repeated}))
    before, _, after = content.rpartition(_MARK + _UNSET)
    write_bytes(path, before + _MARK + _checksum(before, after) + after)


READERS = {SlideFeaturesHeader: read_slide_features}
