"""Parquet contract files: a JSON header in the key-value metadata, and columns of declared type."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from histomine_schemas.atomic import write_bytes
from histomine_schemas.errors import InputError
from histomine_schemas.header import HEADER_KEY, REMAKE, Header, parse_header, require_file

ColumnType = Literal["text", "float", "int", "bool"]
_ARROW_TYPES = {"text": pa.string(), "float": pa.float64(), "int": pa.int64(), "bool": pa.bool_()}
_LONG = 100_000  # rows that repay the import of pandas


@dataclass(frozen=True)
class Column:
    """A float column may hold missing values: null in the file, NaN in memory. The others may not."""

    type: ColumnType
    description: str = ""
    optional: bool = False


class TableHeader(Header):
    COLUMNS: ClassVar[dict[str, Column]] = {}
    OTHER_COLUMNS: ClassVar[Column | None] = None
    """The type of columns beyond COLUMNS; None when readers pass over them."""


H = TypeVar("H", bound=TableHeader)
Columns = dict[str, NDArray[Any]]


@contextmanager
def open_parquet(path: Path) -> Iterator[Any]:
    """Open for reading. Library failures become InputError."""
    require_file(path)
    try:
        with path.open("rb") as stream, pq.ParquetFile(stream, page_checksum_verification=True) as file:
            yield file
    except (OSError, UnicodeDecodeError, pa.ArrowException) as error:
        raise InputError(path, "is truncated, damaged, unreadable or not Parquet", REMAKE) from error


def header_text(file: Any) -> bytes | None:
    return (file.metadata.metadata or {}).get(HEADER_KEY.encode())


def _bitmap(flags: NDArray[np.bool_]) -> Any:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def to_arrow(given: Any, column_type: ColumnType) -> Any:
    """`pa.array` would import pandas, which doubles the start-up of the commands that run for each slide."""
    if column_type == "text" and len(given) > _LONG:
        return pa.array(given, pa.string())
    if column_type == "text":
        encoded = [text.encode() for text in given]
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    elif column_type == "bool":
        buffers = [None, _bitmap(np.asarray(given, dtype=bool))]
    elif column_type == "int":
        buffers = [None, pa.py_buffer(np.ascontiguousarray(given, dtype=np.int64))]
    else:
        values = np.ascontiguousarray(given, dtype=np.float64)
        buffers = [_bitmap(~np.isnan(values)), pa.py_buffer(values)]
    return pa.Array.from_buffers(_ARROW_TYPES[column_type], len(given), buffers)


def _fits(arrow_type: Any, column_type: ColumnType) -> bool:
    if pa.types.is_dictionary(arrow_type):
        arrow_type = arrow_type.value_type
    accepted = {
        "text": (pa.types.is_string, pa.types.is_large_string),
        "float": (pa.types.is_floating, pa.types.is_integer),
        "int": (pa.types.is_integer,),
        "bool": (pa.types.is_boolean,),
    }
    return any(test(arrow_type) for test in accepted[column_type])


def _declared_columns(names: Sequence[str], model: type[TableHeader]) -> dict[str, Column]:
    if len(set(names)) < len(names):
        raise ValueError("two columns have one name")
    for name, spec in model.COLUMNS.items():
        if not spec.optional and name not in names:
            raise ValueError(f"column `{name}` is missing")
    return {name: column for name in names if (column := model.COLUMNS.get(name, model.OTHER_COLUMNS))}


def read_table(path: Path, model: type[H], only: Collection[str] | None = None) -> tuple[H, Columns]:
    """Return the header and the columns in file order (or `only` those named)."""
    with open_parquet(path) as file:
        header = parse_header(path, header_text(file), model)
        schema = file.schema_arrow
        try:
            declared = _declared_columns(schema.names, model)
        except ValueError as error:
            raise InputError(path, str(error), REMAKE) from error
        for field in schema:
            if field.name in declared and not _fits(field.type, declared[field.name].type):
                cause = f"column `{field.name}` is {field.type}, not {declared[field.name].type}"
                raise InputError(path, cause, REMAKE)
        wanted = [name for name in declared if only is None or name in only]
        table = file.read(wanted, use_threads=False)
        columns: Columns = {}
        for name, column in zip(table.column_names, table.columns, strict=True):
            if column.null_count and declared[name].type != "float":
                raise InputError(path, f"column `{name}` has missing values", REMAKE)
            arrow_type = _ARROW_TYPES[declared[name].type]
            columns[name] = np.array(column if column.type == arrow_type else column.cast(arrow_type))
        return header, columns


def parquet_bytes(table: Any, metadata: Mapping[str, bytes], text_columns: Sequence[str] = ()) -> memoryview:
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(
        sink,
        table.schema,
        compression="zstd" if table.num_rows > 1 else "none",
        use_dictionary=list(text_columns),
        write_statistics=False,
        write_page_checksum=True,
        store_schema=False,
    ) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(metadata)
    return memoryview(sink.getvalue())


def write_table(path: Path, header: TableHeader, columns: Mapping[str, Any]) -> None:
    """Columns are sequences or arrays of one length, cast to their declared type."""
    declared = _declared_columns(list(columns), type(header))
    arrays = [to_arrow(values, declared[name].type) for name, values in columns.items()]
    text_columns = [name for name, spec in declared.items() if spec.type == "text"]
    metadata = {HEADER_KEY: header.model_dump_json().encode()}
    write_bytes(
        path, parquet_bytes(pa.Table.from_arrays(arrays, names=list(columns)), metadata, text_columns)
    )
