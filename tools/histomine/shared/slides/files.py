"""Which files make up a slide. Standard library only."""

import re
from pathlib import Path

from histomine_schemas.errors import InputError

_SUFFIX = re.compile(
    r"(?<=.)\.((ome\.)?(tiff?|btf|tf2|tf8)|svs|ndpi|mrxs|scn|bif|vms|vmu|svslide|czi|avs|qptiff|dcm|png|jpe?g)$",
    re.IGNORECASE,
)


def _entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))


def _is_dicom(path: Path) -> bool:
    """Archives export DICOM files with no suffix, or named by a dotted number."""
    if _SUFFIX.search(path.name) or not path.is_file():
        return path.suffix.lower() == ".dcm" and not path.is_dir()
    with path.open("rb") as stream:
        return stream.read(132)[128:] == b"DICM" and path.name != "DICOMDIR"


def dicom_files(folder: Path) -> list[Path]:
    return [entry for entry in _entries(folder) if _is_dicom(entry)]


def default_slide_id(path: Path) -> str:
    """The name without its format's suffix. Other dots stay."""
    return path.resolve().name if path.name in ("", "..") else _SUFFIX.sub("", path.name)


def slide_files(path: Path) -> list[Path]:
    """`path` first, then the files and folders that must lie beside it. They need not exist."""
    suffix = path.suffix.lower()
    if suffix == ".mrxs":
        return [path, path.with_suffix("")]
    if suffix in (".vms", ".vmu") and path.is_file():
        pattern = r"^(?:ImageFile[^=\n]*|MapFile|OptimisationFile|MacroImage)=(.+?)\s*$"
        names = re.findall(pattern, path.read_text("utf-8", "replace"), re.MULTILINE)
        return [path, *(path.parent / name for name in names)]
    if path.is_file() and _is_dicom(path):
        return [path, *(file for file in dicom_files(path.parent) if file != path)]
    if suffix == ".tif" and path.with_suffix(".tif-1b").exists():  # Trestle keeps its tile overlaps apart
        return [path, *(file for file in _entries(path.parent) if file.name.startswith(f"{path.name}-"))]
    return [path]


def _slides_under(folder: Path, visited: set[Path]) -> list[Path]:
    if folder.resolve() in visited:
        return []
    entries = _entries(folder)
    files = [entry for entry in entries if _SUFFIX.search(entry.name) and not entry.is_dir()]
    ignored = (".dcm", ".png", ".jpg", ".jpeg") if visited else (".dcm",)
    slides = [file for file in files if file.suffix.lower() not in ignored]
    parts = {part for slide in slides for part in slide_files(slide)[1:]}
    if dicom_files(folder):
        slides.append(folder)
    for entry in entries:
        if entry.is_dir() and entry not in parts:
            slides += _slides_under(entry, visited | {folder.resolve()})
    return [slide for slide in slides if slide not in parts]


def find_slides(folder: Path) -> list[Path]:
    """The slides in a folder and below it, sorted. A folder of DICOM files is one slide.

    PNG and JPEG count only in the folder itself: further down they are thumbnails, or a report's figures.
    """
    if not folder.is_dir():
        raise InputError(folder, "no such folder", "check the path")
    return sorted(_slides_under(folder, set()))
