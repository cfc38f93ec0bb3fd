"""How well descriptors tell eight types of colorectal tissue apart, with each source slide held out.

    python -m accuracy.tissue_types [MODEL ...]

A tile of 74 µm stands for a window, and a source slide's tiles for the tissue that sets its stains. Each
tile is shown in four orientations, and the accuracies are averaged.
"""

import re
import sys

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import data_folder, show_figure
from histomine.neural_desc import normalization
from histomine.neural_desc.hub import find_model
from histomine.neural_desc.network import Network
from histomine.neural_desc.options import DEFAULT_MODEL, NeuralOptions
from histomine.shared.tissue.glass import USUAL_GLASS

TILE_UM = 150 * 0.495
CLASSIFIER = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000, tol=1e-3))


def read_tiles(mpp):
    files = sorted(data_folder().glob("tissue-types/*/*.png"))
    size = (round(TILE_UM / mpp),) * 2
    tiles = [
        cv2.resize(cv2.imread(file, cv2.IMREAD_COLOR_RGB), size, interpolation=cv2.INTER_AREA)
        for file in files
    ]
    types, sources = zip(
        *((file.parent.name, re.search(r"HE-\d+", file.name)[0]) for file in files), strict=True
    )
    return np.stack(tiles), np.array(types), np.array(sources)


def normalized(tiles, sources):
    result = np.empty_like(tiles)
    for source in np.unique(sources):
        own = tiles[sources == source]
        result[sources == source] = normalization.apply(normalization.fit(own, np.array(USUAL_GLASS)), own)
    return result


def scores(network, tiles, types, sources):
    """The accuracy for the tissue type, and that for the source slide among tiles of an unseen type."""
    results = []
    for turns in range(4):
        features = network.describe(np.ascontiguousarray(np.rot90(tiles, turns, axes=(1, 2))))
        results.append(
            [
                np.mean(
                    cross_val_predict(CLASSIFIER, features, truth, groups=held, cv=LeaveOneGroupOut())
                    == truth
                )
                for truth, held in [(types, sources), (sources, types)]
            ]
        )
    return np.mean(results, axis=0)


def main():
    for model in sys.argv[1:] or [DEFAULT_MODEL]:
        network = Network(find_model(model), "cpu", NeuralOptions())
        tiles, types, sources = read_tiles(network.mpp)
        raw = scores(network, tiles, types, sources)
        accuracy, source = scores(network, normalized(tiles, sources), types, sources)
        print(model)
        show_figure(
            "  tissue type, stains normalised", accuracy, at_least=0.78 if model == DEFAULT_MODEL else None
        )
        show_figure("  tissue type, the slides' own colours", raw[0])
        show_figure("  source slide told, the slides' own colours", raw[1])
        show_figure("  source slide told, stains normalised", source, at_most=raw[1])


if __name__ == "__main__":
    main()
