"""From descriptor files to a codebook."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from histomine.codebook_fit.choose_k import by_gap, by_psi
from histomine.codebook_fit.kmeans import kmeans
from histomine.codebook_fit.options import DEFAULT_K, DEFAULT_K_RANGE, FitOptions
from histomine.codebook_fit.spread import spread
from histomine.codebook_fit.stability import stability
from histomine.codebook_fit.training import Training, draw_training, require_distinct
from histomine.codebook_fit.tree import ward_tree
from histomine.shared.command.messages import say
from histomine.shared.command.provenance import provenance
from histomine.shared.command.threads import thread_map
from histomine.shared.descriptors.nearest import nearest_centers
from histomine_schemas.codebook import Codebook, CodebookHeader, Exemplar, KCurve
from histomine_schemas.identity import identify_by_sample

_CANDIDATES_PER_EXEMPLAR = 4


def _choose_k(
    training: Training, folder: Path | None, options: FitOptions
) -> tuple[int, KCurve | None, list[Path]]:
    """Also returns the example files that were used."""
    if not (options.k_range or folder):
        require_distinct(training, k := options.k or DEFAULT_K)
        return k, None, []
    low, high, step = options.k_range or DEFAULT_K_RANGE
    ks, sources = list(range(low, high + 1, step)), list[Path]()
    require_distinct(training, ks[-1])
    if folder:
        from histomine.codebook_fit.examples import read_examples

        examples = read_examples(folder, training, options)
        sources = list({example.source for example in examples})
        centred = [(example.category, example.descriptors - training.mean) for example in examples]
        k, curve = by_psi(training.points, centred, ks, options.k_penalty, options.seed)
    else:
        k, curve = by_gap(training.points, ks, options.gap_references, options.seed)
    edge = " That is an end of the range: a wider --k-range may do better." if k in (ks[0], ks[-1]) else ""
    say(f"{'Ψ' if folder else 'The gap statistic'} chooses K = {k}.{edge}")
    return k, curve, sources


def _exemplar_points(
    members: NDArray[np.intp], squared: NDArray[np.float64], slides: NDArray[np.intp], count: int
) -> NDArray[np.intp]:
    """Among a codeword's nearest windows, from as many slides as possible; the nearest first."""
    nearest = members[np.argsort(squared[members], kind="stable")[: _CANDIDATES_PER_EXEMPLAR * count]]
    repeats = np.tril(slides[nearest, None] == slides[nearest]).sum(axis=1)
    return nearest[np.sort(np.argsort(repeats, kind="stable")[:count])]


def _locate(training: Training, chosen: list[NDArray[np.intp]]) -> list[list[Exemplar]]:
    points, found = np.concatenate(chosen), {}
    for slide in np.unique(training.slides[points]):
        file = training.files[slide]
        coords = file.coords()
        for point in points[training.slides[points] == slide]:
            x, y = coords[training.rows[point]].tolist()
            found[point] = Exemplar(slide_id=file.slide_id, x=x, y=y, size=file.window, unit=file.unit)
    return [[found[point] for point in own] for own in chosen]


def fit(paths: list[Path], examples: Path | None, options: FitOptions) -> Codebook:
    training = draw_training(paths, options)
    points, slides, files = training.points, training.slides, training.files
    k, curve, example_files = _choose_k(training, examples, options)
    centers, _ = kmeans(points, k, np.random.default_rng(options.seed))
    order, linkage, group = ward_tree(centers, options.groups)
    centers = centers[order]
    labels, squared = nearest_centers(points, centers)
    placed = np.array([file.has_coords for file in files])[slides]
    chosen = [
        _exemplar_points(np.flatnonzero(placed & (labels == codeword)), squared, slides, options.exemplars)
        for codeword in range(k)
    ]
    stable = (
        stability(points, slides, centers, labels, options.refits, options.seed) if options.refits else None
    )
    # Half of a Gabor descriptor's columns hold one number, which standardising would count 24 times.
    around = spread(points, centers, labels, standardise=training.recipe.method != "gabor")
    inputs = [*thread_map(identify_by_sample, [*paths, *example_files])]
    header = CodebookHeader(
        **provenance("codebook-fit", options, inputs),
        name=options.name,
        recipe=training.recipe,
        slide_ids=[file.slide_id for file in files],
        windows=len(points),
        inertia=float(squared.sum()),
        outlier_distance=float(np.sqrt(np.quantile(squared, 0.99))),
        soft_width=around.soft_width or None,
        k_curve=curve,
        stability=stable,
        exemplars=_locate(training, chosen),
    )
    agreement = f"; refits agree on {stable.frequency_agreement:.0%} of the frequencies" if stable else ""
    say(f"{k} codewords from {len(points):,} windows of {len(files)} slides{agreement}.")
    share = np.bincount(labels, minlength=k) / len(labels)
    return Codebook(header, centers + training.mean, group, share, linkage, around.scale, around.axes)
