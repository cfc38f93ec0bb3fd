"""Image features as they come: our one-row slide files, slide embeddings, and anyone's table."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from histomine.cohort_build import embeddings
from histomine.cohort_build.feature_tables import read_feature_table
from histomine.cohort_build.rows import FeatureRows
from histomine.shared.command.messages import progress
from histomine.shared.command.threads import thread_map
from histomine.shared.descriptors.files import is_descriptor_file
from histomine.shared.tables.account import Account
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.sources import is_parquet, signature
from histomine_schemas.cohort import require_moderate
from histomine_schemas.errors import InputError
from histomine_schemas.parquet import header_text, open_parquet
from histomine_schemas.slide_features import read_slide_features

_FOLDER_PATTERNS = ("*.features.parquet", "*.nuclei.parquet")
_UNSTATED = {"codebook": "codewords"}  # the only block of release 0.1.0


def _files_in(folder: Path) -> list[Path]:
    found = [file for pattern in _FOLDER_PATTERNS for file in folder.glob(f"[!.]{pattern}")]
    if found := found or list(filter(is_descriptor_file, folder.glob("[!.]*"))):
        return found
    raise InputError(folder, f"holds no {', '.join(_FOLDER_PATTERNS)} or *.h5", "name the feature files")


def feature_paths(given: Sequence[Path]) -> list[Path]:
    """Folders expanded, and each file once."""
    paths = [file for path in given for file in (_files_in(path) if path.is_dir() else [path])]
    return sorted({path.absolute(): path for path in paths}.values(), key=lambda path: (path.name, path))


def _slide_file(path: Path) -> FeatureRows | None:
    """None for a table."""
    if not is_parquet(path):
        return embeddings.read_embeddings(path) if signature(path).startswith(b"\x89HDF") else None
    try:
        slide = read_slide_features(path)
    except InputError:
        with open_parquet(path) as file:
            if header_text(file) is None:
                return None
        raise
    return FeatureRows(
        path,
        [slide.slide_id],
        tuple(slide.values),
        np.fromiter(slide.values.values(), float)[None],
        by_slide=True,
        family=slide.header.family,
        family_id=slide.header.family_id,
        blocks=slide.header.blocks,
        area_mm2=slide.header.tissue_area_mm2,
        amounts=[slide.header.quality.get("windows", np.nan)],
    )


def _require_one_origin(file: FeatureRows, first: FeatureRows) -> None:
    if file.family_id != first.family_id:
        origin = "another codebook" if file.family.endswith("codebook") else f"other {file.family} settings"
        cause = f"was made with {origin} than {first.path.name}"
        raise InputError(file.path, cause, "make all slides' features the same way")


def read_features(
    paths: list[Path], known: Collection[str], options: TableOptions, account: Account
) -> list[FeatureRows]:
    """Families in name order, then other tables. `known` holds the ids of the slide sheet."""
    files: list[FeatureRows] = []
    first: dict[str, FeatureRows] = {}
    read = progress(thread_map(_slide_file, paths), "Reading features", len(paths))
    for path, found in zip(paths, read, strict=True):
        file = found or read_feature_table(path, known, options, account)
        like = first.setdefault(file.family, file)
        _require_one_origin(file, like)
        require_moderate(path, file.names, file.values)
        # One copy of the names serves thousands of files.
        files.append(
            replace(file, names=like.names, blocks=like.blocks) if file.names == like.names else file
        )
    return sorted(files, key=lambda file: (not file.family, file.family, file.ids[0] if file.family else ""))


def feature_origins(files: Sequence[FeatureRows]) -> dict[str, FeatureRows]:
    """A file that gives each feature."""
    origins: dict[str, FeatureRows] = {}
    for file in {(file.family, file.names): file for file in files}.values():
        for name in file.names:
            if (other := origins.setdefault(name, file)).family != file.family:
                cause = f"has the feature `{name}`, which {other.path.name} makes in another way"
                raise InputError(file.path, cause, "rename it, or leave one file out")
    return origins


def block_by_feature(origins: dict[str, FeatureRows]) -> dict[str, str]:
    """Tables with different columns are blocks of their own, named after their files."""
    files = {id(file): file for file in origins.values()}.values()
    several = sum(not file.family for file in files) > 1
    stated = {name: block for file in files for block, names in file.blocks.items() for name in names}
    return {
        name: stated.get(name)
        or _UNSTATED.get(file.family, file.family)
        or (file.path.stem if several else "table")
        for name, file in origins.items()
    }
