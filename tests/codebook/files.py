"""Small input files with known content."""

import h5py
import numpy as np

from histomine_schemas.codebook import Codebook, CodebookHeader, read_codebook, write_codebook
from histomine_schemas.codewords import STATISTICS
from histomine_schemas.descriptors import DescriptorsHeader, Recipe, write_descriptors
from histomine_schemas.prep import Prep, PrepHeader, write_prep
from histomine_schemas.slide_features import read_slide_features

MADE = {"tool": "test", "tool_version": "0"}


def prep_file(path, hematoxylin, mask=None, **fields):
    mask = np.ones_like(hematoxylin) if mask is None else mask
    defaults = {"slide_id": "S", "mpp": 4, "mpp_level0": 0.5, "size_level0": (1, 1), "level": 0}
    header = PrepHeader(**MADE, **defaults | fields, tissue_area_mm2=1.5)
    write_prep(path, Prep(header, hematoxylin, mask))
    return path


def descriptor_file(path, features, coords, method="test", **fields):
    defaults = {"slide_id": path.name.split(".")[0], "window_level0": 256}
    header = DescriptorsHeader(**MADE, recipe=Recipe(method=method), **defaults | fields)
    write_descriptors(path, header, features, coords)
    return path


def headerless_file(path, features, coords, name="features", root=None, **coords_attributes):
    with h5py.File(path, "w") as file:
        file[name] = features
        file.attrs.update(root or {})
        if coords is not None:
            file.create_dataset("coords", data=coords).attrs.update(coords_attributes)
    return path


def codebook_file(path, centers, method="test"):
    header = CodebookHeader(**MADE, recipe=Recipe(method=method))
    write_codebook(path, Codebook(header, np.float32(centers), np.arange(len(centers)) % 3))
    return path


def windows_of(picture, step=256):
    """Labels and coordinates from rows of digits; a dot is glass."""
    cells = [(int(mark), x, y) for y, row in enumerate(picture) for x, mark in enumerate(row) if mark != "."]
    return np.array(cells)[:, 0], np.array(cells)[:, 1:] * step


def grid_coords(count, columns=20):
    return np.column_stack(np.divmod(np.arange(count), columns))[:, ::-1] * 256


def feature_table(path):
    """Codewords x statistics."""
    return block(path, "codewords").reshape(-1, len(STATISTICS))


def block(path, name):
    features = read_slide_features(path)
    return np.array([features.values[feature] for feature in features.header.blocks[name]])


def names_file(path, codebook, rows):
    """`rows` are lines without the codebook's id."""
    lines = [f"{read_codebook(codebook).header.codebook_id},{row}" for row in rows]
    path.write_text("\n".join(["codebook_id,codeword,name,merge_into,drop", *lines, ""]), "utf-8")
    return path
