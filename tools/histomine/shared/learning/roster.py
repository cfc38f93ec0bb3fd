"""Knowing a model's training patients again, by their features or their ids, without keeping either."""

import hashlib
from base64 import b64decode, b64encode
from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import norm

from histomine.shared.learning.frozen import features_of
from histomine.shared.statistics.arrays import Flags, Floats, in_pieces
from histomine_schemas.cohort import Block
from histomine_schemas.linear_score import FrozenScore, Roster

_SKETCH_SIZE = 16
_ROUNDING = 1e-5
_FALSE_MATCHES = 1e-3
_FEWEST_NAMESAKES = 10


def _keys(salt: str, ids: Sequence[str]) -> list[str]:
    return [hashlib.sha256(f"{salt}{each.casefold()}".encode()).hexdigest()[:16] for each in ids]


def _sketches(frozen: FrozenScore, image: Block) -> Floats:
    """Patients x sums. Features are not trimmed, which would make extreme patients alike."""
    mean, sd = np.array([(term.mean, term.sd) for term in frozen.terms]).T
    seeds = b"".join(hashlib.shake_128(term.feature.encode()).digest(_SKETCH_SIZE) for term in frozen.terms)
    signs = np.where(np.frombuffer(seeds, np.uint8).reshape(-1, _SKETCH_SIZE) < 128, -1, 1)
    return np.asarray(np.arcsinh((features_of(frozen, image).T - mean) / sd) @ signs / np.sqrt(len(signs)))


def enrol(frozen: FrozenScore, ids: Sequence[str], image: Block) -> Roster:
    """`ids` and `image` are those of the training patients."""
    sketches = _sketches(frozen, image).astype("<f4")
    salt = hashlib.sha256(sketches.tobytes()).hexdigest()[:16]
    entries = sorted(
        zip(_keys(salt, ids), (b64encode(row.tobytes()).decode() for row in sketches), strict=True)
    )
    return Roster(salt=salt, keys=[key for key, _ in entries], sketches=[sketch for _, sketch in entries])


def _look_alikes(known: Floats, given: Floats) -> Flags:
    """Whether each given patient lies far nearer to a known one than that one's nearest neighbour does.

    In d dimensions, a stranger comes within a fraction f of that distance with a chance of about f^d.
    """
    variances = np.linalg.svd(known - known.mean(axis=0), compute_uv=False) ** 2
    dimensions = variances.sum() ** 2 / (variances**2).sum() if variances.any() else 1

    def match(piece: slice) -> Flags:
        apart = cdist(known[piece], known)
        nearest = apart.min(axis=1, where=apart > _ROUNDING, initial=apart.max())
        radius = np.maximum(nearest * _FALSE_MATCHES ** (1 / dimensions), _ROUNDING)
        return np.asarray((cdist(known[piece], given) <= radius[:, None]).any(axis=0))

    return np.asarray(np.any(in_pieces(match, len(known)), axis=0))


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
    given = _sketches(frozen, image)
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
