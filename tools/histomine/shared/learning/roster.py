"""Knowing a model's training patients again, by their features or their ids, without keeping either."""

import hashlib
from base64 import b64decode, b64encode
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import norm

from histomine.shared.learning.frozen import features_of
from histomine.shared.statistics.arrays import Flags, Floats, in_pieces, standardise
from histomine.shared.statistics.multiple_testing import q_values
from histomine_schemas.cohort import Block
from histomine_schemas.linear_score import FrozenScore, Roster

Scales = dict[str, tuple[float, float]]
"""The mean and standard deviation of features, by name."""

_SKETCH_SIZE = 16
_FEWEST_FEATURES = 64
_ROUNDING = 1e-5
_FALSE_MATCHES = 1e-3
_FEWEST_NAMESAKES = 10


def _keys(salt: str, ids: Sequence[str]) -> list[str]:
    return [hashlib.sha256(f"{salt}{each.casefold()}".encode()).hexdigest()[:16] for each in ids]


def _sketches(frozen: FrozenScore, further: Scales, image: Block) -> Floats:
    """Patients x sums. Features are not trimmed, which would make extreme patients alike."""

    def sums(scales: Scales) -> Floats:
        mean, sd = np.array([*scales.values()]).T
        seeds = b"".join(hashlib.shake_128(name.encode()).digest(_SKETCH_SIZE) for name in scales)
        signs = np.where(np.frombuffer(seeds, np.uint8).reshape(-1, _SKETCH_SIZE) < 128, -1, 1)
        values = features_of(scales, image).T
        return np.asarray(np.arcsinh((values - mean) / sd) @ signs / np.sqrt(len(signs)))

    own = sums({term.feature: (term.mean, term.sd) for term in frozen.terms})
    return np.hstack([own, sums(further)]) if further and further.keys() <= set(image.names) else own


def _further(frozen: FrozenScore, image: Block) -> Scales:
    """A few codeword shares are all zero in many patients, strangers among them."""
    used = {term.feature for term in frozen.terms}
    if len(used) >= _FEWEST_FEATURES:
        return {}
    varies = standardise(image.values.T).any(axis=1)
    others = [at for at in np.flatnonzero(varies) if image.names[at] not in used]
    count = min(_FEWEST_FEATURES - len(used), len(others))
    chosen = [others[at * len(others) // count] for at in range(count)]
    return {image.names[at]: (image.values[:, at].mean(), image.values[:, at].std()) for at in chosen}


def enrol(frozen: FrozenScore, ids: Sequence[str], image: Block) -> Roster:
    """`ids` and `image` are those of the training patients."""
    further = _further(frozen, image)
    sketches = _sketches(frozen, further, image).astype("<f4")
    salt = hashlib.sha256(sketches.tobytes()).hexdigest()[:16]
    entries = sorted(
        zip(_keys(salt, ids), (b64encode(row.tobytes()).decode() for row in sketches), strict=True)
    )
    keys, coded = map(list, zip(*entries, strict=True))
    return Roster(salt=salt, keys=keys, sketches=coded, further=further)


def _look_alikes(known: Floats, given: Floats) -> Flags:
    """Whether each given patient lies far nearer to a known one than that one's nearest neighbour does.

    In d dimensions, a stranger comes within a fraction f of that distance with a chance of about f^d. These
    chances are corrected over the patients, or a large cohort of strangers would nearly always hold a match.
    """
    variances = np.linalg.svd(known - known.mean(axis=0), compute_uv=False) ** 2
    dimensions = variances.sum() ** 2 / (variances**2).sum() if variances.any() else 1

    def fractions(piece: slice) -> Floats:
        apart, distances = cdist(known[piece], known), cdist(known[piece], given)
        nearest = apart.min(axis=1, where=apart > _ROUNDING, initial=max(apart.max(), _ROUNDING))
        return np.asarray((distances * (distances > _ROUNDING) / nearest[:, None]).min(axis=0, initial=1))

    return q_values(np.min(in_pieces(fractions, len(known)), axis=0) ** dimensions) <= _FALSE_MATCHES


def _are_strangers(known: Floats, given: Floats) -> bool:
    """Whether patients who share their ids with known ones, row by row, are no more like them than chance.

    Two studies may both count from P001.
    """
    if len(given) < _FEWEST_NAMESAKES:
        return False
    known, given = known - known.mean(axis=0), given - given.mean(axis=0)
    permutation_variance = np.vdot(known.T @ known, given.T @ given) / (len(given) - 1)
    return bool(np.vdot(known, given) < norm.isf(_FALSE_MATCHES) * np.sqrt(permutation_variance))


def recognise(roster: Roster, frozen: FrozenScore, ids: Sequence[str], image: Block) -> Flags:
    """Which patients the model was trained on: under any id, or with other slides under their own."""
    known = np.array([np.frombuffer(b64decode(sketch), "<f4") for sketch in roster.sketches], float)
    given = _sketches(frozen, roster.further, image)
    known = known[:, : given.shape[1]]  # a cohort need not have the further features
    seen = _look_alikes(known, given)
    place = {key: at for at, key in enumerate(roster.keys)}
    rows = np.array([place.get(key, -1) for key in _keys(roster.salt, ids)])
    namesakes = (rows >= 0) & ~seen
    # Ids that have been right for some patients are trusted for all.
    if (seen & (rows >= 0)).sum() >= _FEWEST_NAMESAKES or not _are_strangers(
        known[rows[namesakes]], given[namesakes]
    ):
        seen |= namesakes
    return seen
