"""nuclei-desc against CellProfiler 4.2.8: time on the same real tiles, and values on the same outlines."""

import re
import subprocess
from collections import defaultdict
from functools import partial
from itertools import product
from timeit import repeat

import numpy as np
from cp_measure.bulk import get_core_measurements, get_multimask_measurements
from skimage.morphology import disk, erosion, reconstruction

from benchmarks.harness import CACHE, ONE_THREAD, ROOT, data_folder, measure, show_cost, show_figure
from histomine.nuclei_desc.image_measures import granular_spectrum
from histomine.nuclei_desc.neighbors import measure_neighbors
from histomine.nuclei_desc.options import MeasureOptions
from histomine.nuclei_desc.segmentation import centroids, grow_cells
from histomine.nuclei_desc.shapes import measure_shapes
from histomine.nuclei_desc.tile_measures import absorbed, measure_tile
from histomine.nuclei_desc.tiles import Tile
from histomine.nuclei_desc.warm_up import warm_up
from histomine.shared.slides.reader import open_slide
from histomine.shared.tissue.options import H_AND_E
from histomine.shared.tissue.stains import unmix
from histomine_schemas.slide_features import read_slide_features

FOLDER = CACHE / "nuclei"
PREFIX = ROOT / ".tools" / "cellprofiler"
PEER = PREFIX / "bin" / "python", ROOT / "benchmarks" / "cellprofiler_peer.py"
PEER_ENVIRONMENT = ONE_THREAD | {"JAVA_HOME": str(PREFIX / "lib" / "jvm"), "PYTHONWARNINGS": "ignore"}
# What CellProfiler imports without its window and its database export.
LIBRARIES = (
    "boto3 centrosome==1.2.3 docutils==0.15.2 h5py==3.6.0 inflect<7 mahotas==1.4.18 matplotlib<3.8 "
    "numpy==1.23.5 prokaryote==2.4.4 psutil python-bioformats==4.1.0 pyzmq==22.3.0 requests "
    "scikit-image==0.18.3 scikit-learn<1 scipy==1.9.0 setuptools<80 six tifffile<2022.4.22"
)
SLIDES = "PDAC-adrenal-invasion.tif", "ICE1-WDNET-duodenum.tif"
PEER_EVERY = 4


def install_cellprofiler():
    if (PREFIX / "installed").exists():
        return
    create = ["micromamba", "create", "--quiet", "--yes", "--prefix", PREFIX, "--channel", "conda-forge"]
    subprocess.run([*create, "python=3.9", "pip", "numpy=1.23.5", "python-javabridge"], check=True)
    pip = [PEER[0], "-m", "pip", "install", "--quiet", "--root-user-action=ignore"]
    subprocess.run([*pip, *LIBRARIES.split()], check=True)
    subprocess.run([*pip, "--no-deps", "cellprofiler==4.2.8", "cellprofiler-core==4.2.8"], check=True)
    (PREFIX / "installed").touch()


def compare_time(path):
    """Our figure holds start-up, masking, decoding and writing. CellProfiler's holds none of them."""
    output = FOLDER / "features.parquet"
    ours = measure("nuclei-desc", path, "-o", output, "--threads", 1, "--quiet")
    boxes = read_slide_features(output).header.tiles_level0
    files = []
    with open_slide(path) as slide:
        for x, y, _, _ in boxes[::PEER_EVERY]:
            files.append(FOLDER / f"tile-{len(files)}.npy")
            np.save(files[-1], slide.read(x, y, 500, 500, 0.5))
    peer_s = float(measure(*PEER, "segment", *files, repeats=1, environment=PEER_ENVIRONMENT).stdout)
    show_cost(f"nuclei-desc, {path.name}, {len(boxes)} tiles", ours)
    show_figure(f"  CellProfiler, seconds a tile over {len(files)} of them", peer_s)
    show_figure("  times faster per tile", peer_s * len(boxes) / ours.cpu_s, at_least=20)
    show_figure("  the same", peer_s * len(boxes) / ours.cpu_s, at_least=40, aim=True)
    show_figure("  peak MB", ours.peak_mb, at_most=1024)


def compare_libraries(path):
    """The command's time with cp-measure's shapes and neighbours, and scikit-image's reconstruction."""
    ours = measure("nuclei-desc", path, "-o", FOLDER / "features.parquet", "--threads", 1, "--quiet")
    boxes = read_slide_features(FOLDER / "features.parquet").header.tiles_level0
    core, neighbors = get_core_measurements(), get_multimask_measurements()["neighbors"]

    def by_library(nuclei, cells, stains):
        for labels, name in product((nuclei, cells, cells - nuclei), ("sizeshape", "zernike", "feret")):
            core[name](labels, None)
        neighbors(nuclei, nuclei, "Within a specified distance", 5)
        neighbors(cells, cells, "Adjacent", 1)
        for stain in stains:
            eroded = signal = stain[::4, ::4]
            for _ in range(MeasureOptions().granularity_steps):
                eroded = erosion(eroded, disk(1))
                reconstruction(eroded, signal, footprint=disk(1))

    def by_us(nuclei, cells, stains):
        for labels in (nuclei, cells, cells - nuclei):
            measure_shapes(labels, MeasureOptions().zernike_degree)
        measure_neighbors(nuclei, centroids(nuclei), 5)
        measure_neighbors(cells, centroids(cells), 1)
        for stain in stains:
            granular_spectrum(stain, MeasureOptions().granularity_steps)

    extra_s = []
    with open_slide(path) as slide:
        for x, y, _, _ in boxes[::PEER_EVERY]:
            rgb = slide.read(x, y, 500, 500, 0.5)
            nuclei = _measure(rgb).nuclei
            given = nuclei, grow_cells(nuclei, 10), list(map(absorbed, unmix(rgb)))
            theirs, own = (
                min(repeat(partial(way, *given), number=1, repeat=2)) for way in (by_library, by_us)
            )
            extra_s.append(theirs - own)
    ratio = 1 + np.mean(extra_s) * len(boxes) / ours.wall_s
    show_figure("nuclei-desc, times faster than with libraries for all measures", ratio, at_least=2)


def _measure(rgb):
    return measure_tile(
        Tile((0, 0), rgb, np.s_[:, :], np.ones(rgb.shape[:2], bool)), H_AND_E, MeasureOptions()
    )


def compare_threads(path):
    command = "nuclei-desc", path, "-o", FOLDER / "features.parquet", "--tiles", 64, "--quiet", "--threads"
    one, two = (measure(*command, threads, repeats=2) for threads in (1, 2))
    show_cost("nuclei-desc, 64 tiles, one thread", one)
    show_cost("nuclei-desc, 64 tiles, two threads", two)
    show_figure("  times faster on two threads", one.wall_s / two.wall_s, at_least=1.7)


def compare_values(path):
    with open_slide(path) as slide:
        rgb = slide.read(1000, 1000, 500, 500, 0.5)
    found = _measure(rgb)
    hematoxylin, eosin = map(absorbed, unmix(rgb))
    cells = grow_cells(found.nuclei, 10)
    labels = {"Nuclei": found.nuclei, "Cells": cells, "Cytoplasm": cells - found.nuclei}
    np.savez(FOLDER / "given.npz", Hematoxylin=hematoxylin, Eosin=eosin, **labels)
    measure(
        *PEER, "measure", FOLDER / "given.npz", FOLDER / "peer.npz", repeats=1, environment=PEER_ENVIRONMENT
    )
    peer, families = dict(np.load(FOLDER / "peer.npz")), defaultdict(list)
    whole_tile = {
        name: value for name, value in found.features.items() if name.startswith(("Tex", "Gr", "Int"))
    }
    for name, ours in (found.measures | whole_tile).items():
        family = re.match(r"((?:Nuclei|Cytoplasm|Cells)_)?((?:AreaShape_Zernike|[A-Za-z]+))", name)
        families[f"{'objects' if family[1] else 'tile'}, {family[2]}"].append((ours, peer[name]))
    print(f"{len(found.cut)} nuclei. Values within 0.01% of CellProfiler's, and the worst shift of a mean:")
    for family, pairs in families.items():
        equal = np.mean([np.isclose(ours, theirs, rtol=1e-4, atol=1e-7) for ours, theirs in pairs])
        shift = max(
            abs(np.nanmean(ours) - np.mean(theirs)) / (abs(np.mean(theirs)) + 1e-7) for ours, theirs in pairs
        )
        print(f"  {family:<40} {equal:8.1%} {shift:8.2%}")


def main():
    FOLDER.mkdir(parents=True, exist_ok=True)
    install_cellprofiler()
    warm_up()
    slides = [data_folder() / "crops" / name for name in SLIDES]
    for slide in slides:
        compare_time(slide)
    compare_libraries(slides[0])
    compare_threads(slides[0])
    compare_values(slides[1])


if __name__ == "__main__":
    main()
