"""How far codeword shares move when a real slide is given another one's staining.

    python -m accuracy.stain_shift

Two simulations, neither by the normalisation's own estimates. `strength` scales haematoxylin and eosin,
unmixed with fixed vectors, to the other slide's 99th percentiles. `colour` also swaps the stain vectors,
which are found by Macenko's method. The distance is half the summed absolute difference of 70 shares.
"""

from itertools import permutations

import numpy as np
from sklearn.cluster import KMeans

from benchmarks.harness import data_folder, show_figure
from histomine.neural_desc import normalization
from histomine.neural_desc.hub import find_model
from histomine.neural_desc.network import Network
from histomine.neural_desc.options import DEFAULT_MODEL, NeuralOptions
from histomine.shared.descriptors.windows import grid_windows
from histomine.shared.slides.reader import open_slide
from histomine.shared.tissue.detect import find_tissue
from histomine.shared.tissue.glass import USUAL_GLASS
from histomine.shared.tissue.options import H_AND_E

WINDOWS, K = 500, 70


def read_windows(path):
    with open_slide(path) as slide:
        tissue = find_tissue(slide)
        corners = np.random.default_rng(0).permutation(grid_windows(tissue.mask, 32, 0.9))[:WINDOWS]
        corners = corners * tissue.mpp / slide.mpp_level0
        return np.stack([slide.read(x, y, 128, 128, 1) for x, y in corners]), tissue.glass_rgb


def stains(windows, glass, simulation):
    """Two rows of density: each stain at its 99th percentile."""
    density = np.log10(glass / windows.reshape(-1, 3)[::53].clip(1))
    density = density[density.sum(axis=1) > 0.15]
    vectors = np.reshape(H_AND_E, (2, 3))
    if simulation == "colour":
        plane = np.linalg.eigh(density.T @ density)[1][:, :0:-1]
        plane *= np.sign(plane[0])
        angles = np.percentile(np.arctan2(*(density @ plane).T[::-1]), [99, 1])
        vectors = np.column_stack([np.cos(angles), np.sin(angles)]) @ plane.T
    return vectors * np.percentile(density @ np.linalg.pinv(vectors), 99, axis=0)[:, None]


def restained(slide, other, simulation):
    """What neither stain explains grows with the stains."""
    own, target = stains(*slide, simulation), stains(*other, simulation)
    unmix = np.linalg.pinv(own)
    matrix = (unmix @ target + (np.eye(3) - unmix @ own) * target.sum() / own.sum()).T
    transform = np.column_stack([matrix, matrix @ np.log10(slide[1] / 255)])
    return normalization.apply(transform, slide[0]), np.array(USUAL_GLASS)


def main():
    network = Network(find_model(DEFAULT_MODEL), "cpu", NeuralOptions())
    slides = [read_windows(path) for path in sorted(data_folder().glob("slides-10x/*.tif"))]
    for normalizes in False, True:

        def describe(windows, glass, normalizes=normalizes):
            if normalizes:
                windows = normalization.apply(normalization.fit(windows[:, 32:96, 32:96], glass), windows)
            return network.describe(windows)

        originals = [describe(*slide) for slide in slides]
        codebook = KMeans(K, n_init=1, random_state=0).fit(np.vstack(originals))
        print("Stains normalised" if normalizes else "The slides' own colours")
        for simulation in "strength", "colour":
            moves = []
            for one, other in permutations(range(len(slides)), 2):
                pair = originals[one], describe(*restained(slides[one], slides[other], simulation))
                before, after = (
                    np.bincount(codebook.predict(each), minlength=K) / len(each) for each in pair
                )
                moves.append(np.abs(after - before))
            distances, goal = np.sum(moves, axis=1) / 2, 0.1 if normalizes else None
            show_figure(f"  {simulation}: median distance", np.median(distances), at_most=goal)
            show_figure(f"  {simulation}: largest distance", distances.max(), at_most=goal, aim=True)
            show_figure(f"  {simulation}: largest change of one share", np.max(moves), at_most=goal)
            print("   ", distances.round(2))


if __name__ == "__main__":
    main()
