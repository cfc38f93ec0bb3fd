"""The descriptors that a codebook is learnt from."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from histomine.codebook_fit.options import FitOptions
from histomine.shared.command.messages import progress, say
from histomine.shared.descriptors.other_programs import MAX_VALUE
from histomine.shared.descriptors.reading import DescriptorFile, open_descriptors, whole_slide_error
from histomine.shared.descriptors.recipes import require_comparable
from histomine_schemas.descriptors import Recipe
from histomine_schemas.errors import InputError


@dataclass(frozen=True)
class Training:
    """`points` have `mean` removed. Point i is row `rows[i]` of `files[slides[i]]`."""

    files: list[DescriptorFile]
    recipe: Recipe
    points: NDArray[np.float32]
    mean: NDArray[np.float32]
    slides: NDArray[np.intp]
    rows: NDArray[np.int64]


def _readable(paths: list[Path]) -> Iterator[DescriptorFile]:
    errors = []
    for path in paths:
        try:
            file = open_descriptors(path)
            if file.count:
                deque(file.blocks(), maxlen=0)  # values are checked as they are read
            if file.count and file.has_coords:
                file.coords()
        except InputError as error:
            errors.append(error)
        else:
            yield file
    if len(errors) == len(paths):
        raise errors[0]
    for skipped in errors:
        say(f"{skipped.path} is left out: {skipped.cause}.")


def _open_all(paths: list[Path], skip_damaged: bool) -> list[DescriptorFile]:
    """In the order of their ids, so that the order given changes nothing."""
    by_id: dict[str, DescriptorFile] = {}
    for file in _readable(paths) if skip_damaged else map(open_descriptors, paths):
        if file.slide_id in by_id:
            cause = f"has the slide id `{file.slide_id}`, as does {by_id[file.slide_id].path}"
            raise InputError(file.path, cause, "give each slide once, under its own id")
        if file.count:
            by_id[file.slide_id] = file
        else:
            say(f"{file.path} has no windows and is left out.")
    if not by_id:
        cause = "has no windows that can be used, nor has any other file"
        raise InputError(paths[0], cause, "give slides with tissue")
    if all(file.count == 1 and not file.has_coords for file in by_id.values()):
        raise whole_slide_error(by_id[min(by_id)].path)
    return [by_id[slide_id] for slide_id in sorted(by_id)]


def _common_recipe(files: list[DescriptorFile]) -> Recipe:
    """Everything that any of the files states."""
    recipe = files[0].recipe
    for file in files[1:]:
        require_comparable(file, recipe, files[0].width, f"{files[0].path.name} or another file")
        recipe = Recipe(
            method=recipe.method,
            window_um=recipe.window_um or file.recipe.window_um,
            settings=recipe.settings | file.recipe.settings,
        )
    return recipe


def draw_training(paths: list[Path], options: FitOptions) -> Training:
    files = _open_all(paths, options.skip_damaged)
    recipe, width = _common_recipe(files), files[0].width
    counts = np.array([min(file.count, options.per_slide) for file in files])
    room = (options.memory_mb << 20) // (4 * width)
    if counts.sum() > room:
        counts = np.minimum(counts, max(room // len(files), 1))
        say(f"Drawing up to {counts.max():,} descriptors a slide, to stay within --memory-mb.")
    rng = np.random.default_rng(options.seed)
    rows = [
        np.sort(rng.choice(f.count, count, replace=False)) for f, count in zip(files, counts, strict=True)
    ]
    points = np.empty((counts.sum(), width), np.float32)
    targets = zip(files, rows, np.split(points, counts.cumsum()[:-1]), strict=True)
    for file, drawn, target in progress(targets, "Reading descriptors", len(files)):
        target[:] = file.rows(drawn)
    mean = points.mean(axis=0, dtype=np.float64).astype(np.float32)
    points -= mean
    if (spread := float(points.max() - points.min())) < 1 / MAX_VALUE:
        cause = f"this and the other files hold descriptors that differ by no more than {spread:.3g}"
        raise InputError(files[0].path, cause, "compute them again, or multiply all the files by one number")
    return Training(
        files, recipe, points, mean, np.repeat(np.arange(len(files)), counts), np.concatenate(rows)
    )


def require_distinct(training: Training, k: int) -> None:
    seen = set()
    for point in training.points:
        seen.add(point.tobytes())
        if len(seen) >= k:
            return
    cause = f"this and the other files hold {len(seen)} distinct descriptors, too few for {k} codewords"
    raise InputError(training.files[0].path, cause, "give more slides or a smaller K")
