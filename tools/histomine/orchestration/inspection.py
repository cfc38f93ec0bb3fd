"""`histomine validate` and `histomine inspect`."""

import json
from collections.abc import Sequence
from pathlib import Path

from histomine.shared.command import messages
from histomine_schemas.errors import InputError
from histomine_schemas.hdf5 import Hdf5Header, open_hdf5
from histomine_schemas.kinds import validate
from histomine_schemas.parquet import TableHeader, open_parquet


def validate_files(paths: Sequence[Path]) -> int:
    """Report on every file, and return the exit status."""
    status = 0
    for path in paths:
        try:
            header = validate(path)
        except InputError as error:
            messages.error("histomine", error)
            status = error.exit_status
        else:
            messages.say(f"{path}: valid {header.kind}, format version {header.format_version}")
    return status


def describe(path: Path) -> str:
    header = validate(path)
    description = header.model_dump(mode="json")
    if isinstance(header, Hdf5Header):
        with open_hdf5(path) as file:
            description["arrays"] = {
                f"/{name}": f"{array.dtype} {' x '.join(map(str, file[name].shape))}"
                for name, array in header.ARRAYS.items()
                if name in file
            }
    if isinstance(header, TableHeader):
        with open_parquet(path) as file:
            description["rows"] = file.metadata.num_rows
            description["columns"] = {field.name: str(field.type) for field in file.schema_arrow}
    return json.dumps(description, indent=2, ensure_ascii=False)
