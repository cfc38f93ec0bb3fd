"""The codeword regions as QuPath annotations."""

import json

import numpy as np
import shapely
from numpy.typing import NDArray

from histomine.shared.palette import Rgb


def annotations(
    cells: NDArray[np.float64], labels: NDArray[np.intp], names: list[str], colours: list[Rgb]
) -> bytes:
    """One feature per codeword, from each cell's left, top, right and bottom."""
    boxes = shapely.box(*cells.round(2).T)
    features = []
    for codeword in np.unique(labels):
        # A true union keeps holes, and regions that touch at a corner, valid.
        region = shapely.orient_polygons(shapely.disjoint_subset_union_all(boxes[labels == codeword]))
        properties = {
            "objectType": "annotation",
            "classification": {"name": names[codeword], "color": colours[codeword]},
            "isLocked": True,
        }
        geometry = json.loads(shapely.to_geojson(region))
        features.append({"type": "Feature", "geometry": geometry, "properties": properties})
    collection = {
        "histomine": {"kind": "codeword_regions"},
        "type": "FeatureCollection",
        "features": features,
    }
    return json.dumps(collection, separators=(",", ":")).encode()
