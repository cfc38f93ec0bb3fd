"""A slide's three blocks of features."""

import numpy as np

from histomine.codebook_recode.cells import Cells
from histomine.codebook_recode.encode import Encoded
from histomine.codebook_recode.regions import spatial_statistics
from histomine.shared.descriptors.soft import SoftCode
from histomine_schemas.codebook import Codebook
from histomine_schemas.codewords import SOFT, STATISTICS, Naming, pooled_names, prefixed

_AREA_PIXEL_UM = 4.0
_NOMINAL_WINDOW_UM = 128.0


def feature_blocks(
    codebook: Codebook, naming: Naming, code: SoftCode, found: Encoded, cells: Cells | None
) -> dict[str, dict[str, float]]:
    """Block, then feature, to value. The windows of a dropped codeword count as glass."""
    name, (count, width) = codebook.header.name, codebook.centers.shape
    # Dropped windows are given a row of their own, which is never written.
    targets = np.where(code.targets < 0, count, code.targets)
    labels = targets[found.labels]
    windows = np.count_nonzero(labels < count)
    table = np.bincount(labels, minlength=count + 1)[:, None] / windows
    if cells and cells.pairs is not None:
        # The codebook sets the unit of area, so that it is one unit across a cohort.
        side_um = (codebook.header.recipe.window_um or _NOMINAL_WINDOW_UM) * cells.share_of_window
        spatial = spatial_statistics(labels, cells.pairs, count + 1, (side_um / _AREA_PIXEL_UM) ** 2)
        table = np.hstack([table, spatial])
    titles, rows = naming.titles(name), table.tolist()
    soft, pooled = np.bincount(targets, found.soft_sums) / windows, found.descriptor_sums / windows
    return {
        prefixed(name, "codewords"): {
            f"{titles[row]}_{statistic}": value
            for row in naming.kept
            for statistic, value in zip(STATISTICS, rows[row], strict=False)
        },
        prefixed(name, SOFT): {f"{titles[row]}_{SOFT}": float(soft[row]) for row in naming.kept},
        prefixed(name, "pooled"): dict(zip(pooled_names(width, name), pooled.tolist(), strict=True)),
    }


def quality(codebook: Codebook, found: Encoded, kept_share: float) -> dict[str, float]:
    header, squared = codebook.header, found.squared
    figures = {
        "windows": float(len(squared)),
        "codewords_used": float(np.count_nonzero(np.bincount(found.labels))),
    }
    if header.inertia and header.windows:
        figures["distance_ratio"] = float(np.sqrt(squared.mean() * header.windows / header.inertia))
    if header.outlier_distance:
        figures["outlier_share"] = float(np.mean(squared > header.outlier_distance**2))
    if kept_share < 1:
        figures["dropped_share"] = 1 - kept_share
    return figures
