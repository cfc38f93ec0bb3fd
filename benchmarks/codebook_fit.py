"""codebook-fit against scikit-learn's own two k-means, and on wide embeddings.

python -m benchmarks.codebook_fit [paper] [wide]

`paper` is the first paper's 131 slides of 3,000 descriptors: random windows of the real slides, each of which
stands in for several. `wide` is simulated.
"""

import sys

import h5py
import numpy as np

from benchmarks.harness import CACHE, data_folder, measure, show_cost, show_figure
from histomine_schemas.codebook import read_codebook
from histomine_schemas.descriptors import read_descriptors, write_descriptors

FOLDER = CACHE / "codebook_fit"
SLIDES, WINDOWS, K = 131, 3000, 70

READ = """
import sys, h5py, numpy
from sklearn.cluster import KMeans, MiniBatchKMeans
points = numpy.vstack([h5py.File(path)["features"][()] for path in sys.argv[1:]])
"""
PLAIN = f"{READ}print(KMeans({K}, random_state=0).fit(points).inertia_)"
MINI_BATCHES = f"""{READ}
start = MiniBatchKMeans({K}, batch_size=4096, compute_labels=False, random_state=0).fit(points)
print(KMeans({K}, init=start.cluster_centers_, max_iter=10, tol=0).fit(points).inertia_)
"""


def descriptor_files():
    files = [FOLDER / f"S{number:03d}.desc.h5" for number in range(SLIDES)]
    if all(file.exists() for file in files):
        return files
    slides = sorted((data_folder() / "slides").glob("*.tif"))
    prep, pool = FOLDER / "prep.h5", FOLDER / "pool.h5"
    for number, slide in enumerate(slides):
        own = files[number :: len(slides)]
        measure("wsi-prep", slide, "-o", prep, "--quiet", repeats=1)
        measure("gabor-desc", prep, "--sample", WINDOWS * len(own), "-o", pool, "--quiet", repeats=1)
        header, features, coords = read_descriptors(pool)
        for part, file in enumerate(own):
            renamed = header.model_copy(update={"slide_id": file.name.removesuffix(".desc.h5")})
            write_descriptors(file, renamed, features[part :: len(own)], coords[part :: len(own)])
    return files


def wide_files(slides=40, windows=3000, width=1536):
    """Embeddings whose variance falls off with the axis, as a network's does, with a shift for each slide."""
    files = [FOLDER / "wide" / f"S{number:02d}.h5" for number in range(slides)]
    if not files[-1].exists():
        files[0].parent.mkdir(parents=True, exist_ok=True)
        rng = np.random.default_rng(0)
        mixing = np.float32(rng.normal(size=(256, width)) / np.sqrt(np.arange(1, 257))[:, None])
        for path in files:
            latent = rng.standard_normal((windows, 256), np.float32) + np.float32(rng.normal(0, 0.5, 256))
            with h5py.File(path, "w") as file:
                file["features"] = np.float16(latent @ mixing + rng.standard_normal((windows, width), "f4"))
    return files


def paper():
    files, output = descriptor_files(), FOLDER / "codebook.h5"
    ours = measure("codebook-fit", *files, "-o", output, "--threads", 1, "--quiet", repeats=2)
    content, header = output.read_bytes(), read_codebook(output).header
    parallel = measure("codebook-fit", *files[::-1], "-o", output, "--threads", 2, "--quiet", repeats=1)
    plain, mini = (measure(sys.executable, "-c", peer, *files, repeats=1) for peer in (PLAIN, MINI_BATCHES))
    show_cost(f"codebook-fit, {header.windows:,} descriptors, K = {K}, default options", ours)
    show_cost("the same on two threads, files in reverse", parallel)
    show_cost("a bare KMeans", plain)
    show_cost("a bare MiniBatchKMeans and ten full steps", mini)
    show_figure("times faster than KMeans", plain.wall_s / ours.wall_s, at_least=2)
    show_figure("inertia over KMeans'", header.inertia / float(plain.stdout), at_most=1.005)
    show_figure("inertia over that of mini-batches", header.inertia / float(mini.stdout), at_most=1.005)
    if output.read_bytes() != content:
        sys.exit("The codebook depends on the threads or on the order of the files.")


def wide():
    arguments = *wide_files(), "-k", 500, "-o", FOLDER / "wide.h5", "--threads", 1, "--quiet"
    cost = measure("codebook-fit", *arguments, repeats=1)
    show_cost("codebook-fit, 1,536 dimensions, K = 500, default options", cost)
    show_figure("its time (s)", cost.wall_s, at_most=60)


def main():
    for part in paper, wide:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()


if __name__ == "__main__":
    main()
