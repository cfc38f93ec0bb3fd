"""One slide's features, from either descriptor branch: a table of one row.

Parquet takes 10 µs to decode a column, which for a thousand files is most of a minute. So the metadata
repeats the row, with a checksum that ties it to the columns: a file that another program has written or
changed is read from its columns.
"""

import base64
import io
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import Field

from histomine_schemas.atomic import write_bytes
from histomine_schemas.errors import InputError
from histomine_schemas.header import HEADER_KEY, REMAKE, parse_header
from histomine_schemas.parquet import (
    Column,
    TableHeader,
    damage_refused,
    header_text,
    read_table,
    table_writer,
    to_arrow,
)

_ROW_KEY, _CHECKSUM_KEY = b"histomine_row", b"histomine_row_crc32"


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


def _checksum(pages: bytes, row: bytes) -> bytes:
    return b"%d" % zlib.crc32(row, zlib.crc32(pages))


def read_slide_features(path: Path) -> SlideFeatures:
    with damage_refused(path):
        content, file = path.read_bytes(), pq.ParquetReader()
        file.open(pa.py_buffer(content))
        header, stored = parse_header(path, header_text(file), SlideFeaturesHeader), file.metadata.metadata
        pages, row = content[: -8 - file.metadata.serialized_size], stored.get(_ROW_KEY, b"")
        if stored.get(_CHECKSUM_KEY) == _checksum(pages, row):
            slide_ids, names = file.read_column(0).to_pylist(), file.schema_arrow.names[1:]
            values = np.frombuffer(base64.b64decode(row), "<f8")
        else:
            columns = read_table(path, SlideFeaturesHeader)[1]
            slide_ids, names, values = (
                columns.pop("slide_id"),
                list(columns),
                np.ravel(list(columns.values())),
            )
    if len(slide_ids) != 1:
        raise InputError(path, f"has {len(slide_ids)} rows, not one", REMAKE)
    if np.isinf(values).any():
        raise InputError(path, "holds an infinite feature", REMAKE)
    return SlideFeatures(header, slide_ids[0], dict(zip(names, values.tolist(), strict=True)))


def write_slide_features(path: Path, features: SlideFeatures) -> None:
    values = np.array(list(features.values.values()), "<f8")
    cells, row = to_arrow(values, "float"), base64.b64encode(values.tobytes())
    arrays = [to_arrow([features.slide_id], "text"), *(cells.slice(at, 1) for at in range(len(cells)))]
    table, sink = pa.Table.from_arrays(arrays, names=["slide_id", *features.values]), io.BytesIO()
    with table_writer(sink, table, []) as writer:
        writer.write_table(table)
        repeated = {_ROW_KEY: row, _CHECKSUM_KEY: _checksum(sink.getvalue(), row)}
        writer.add_key_value_metadata({HEADER_KEY: features.header.model_dump_json(), **repeated})
    write_bytes(path, sink.getbuffer())


READERS = {SlideFeaturesHeader: read_slide_features}
