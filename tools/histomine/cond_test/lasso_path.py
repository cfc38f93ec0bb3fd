"""The exact lasso path, by homotopy, and its best point on a grid of penalties."""

import numpy as np

from histomine.shared.command.compiled import kernel
from histomine.shared.statistics.arrays import Flags, Floats

_TINY = 1e-10


@kernel
def _sum_of_products(first: Floats, second: Floats) -> float:
    """Over the length of `first`, which may be empty or strided."""
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@kernel
def _add_multiple(target: Floats, source: Floats, factor: float) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@kernel
def _append(basis: Floats, triangle: Floats, size: int, column: Floats) -> bool:
    """Extend the QR factors of the active columns, unless these span `column` already."""
    if size == len(basis):
        return False
    left = column.copy()
    triangle[:size, size] = 0
    for _ in range(2 if size else 0):
        along = basis[:size] @ left
        left -= along @ basis[:size]
        for i in range(size):
            triangle[i, size] += along[i]
    if left @ left <= _TINY * (column @ column):
        return False
    triangle[size, size] = np.sqrt(left @ left)
    for i in range(len(left)):
        basis[size, i] = left[i] / triangle[size, size]
    return True


@kernel
def _rotate(first: Floats, second: Floats, cosine: float, sine: float) -> None:
    for i in range(len(first)):
        first[i], second[i] = cosine * first[i] + sine * second[i], cosine * second[i] - sine * first[i]


@kernel
def _remove(basis: Floats, triangle: Floats, pull: Floats, size: int, position: int) -> None:
    """Take a column out of the QR factors, by Givens rotations."""
    for i in range(size):
        for j in range(position, size - 1):
            triangle[i, j] = triangle[i, j + 1]
    for i in range(position, size - 1):
        length = np.hypot(triangle[i, i], triangle[i + 1, i])
        cosine, sine = triangle[i, i] / length, triangle[i + 1, i] / length
        _rotate(triangle[i, i : size - 1], triangle[i + 1, i : size - 1], cosine, sine)
        _rotate(basis[i], basis[i + 1], cosine, sine)
        _rotate(pull[i : i + 1], pull[i + 1 : i + 2], cosine, sine)


@kernel
def _next_to_enter(correlation: Floats, drift: Floats, barred: Flags, penalty: float) -> tuple[float, int]:
    """How far the penalty falls before another column's correlation reaches it, and that column."""
    step, entering = penalty, -1
    for j in range(len(drift)):
        for side in (1.0, -1.0):
            gap, closing = penalty - side * correlation[j], 1 - side * drift[j]
            if gap < step * closing and closing > _TINY and not barred[j]:
                step, entering = max(gap, 0.0) / closing, j
    return step, entering


@kernel
def best_lasso(response: Floats, columns: Floats, free: Floats, penalties: Floats, costs: Floats) -> Floats:
    """Minimise |response - b @ columns - a free|²/2 + penalty |b|₁, at each of the falling `penalties`.

    `free` is a unit vector, or zero. Return the b with the least log |residual|² + costs[its non-zeros].
    """
    most = min(columns.shape)
    basis, triangle = np.empty((most, len(response))), np.zeros((most + 1, most + 1))
    # pull solves triangle' pull = signs; as the penalty falls by 1, the fit moves by pull @ basis.
    pull, rates, coefficients = np.zeros(most), np.zeros(most), np.zeros(most)
    active, size = np.zeros(most, np.int64), 0
    barred = np.zeros(len(columns), np.bool_)
    residual = response - free * (free @ response)
    correlation = columns @ residual
    penalty, point = max(penalties[0], np.abs(correlation).max()), 0
    least, best = np.inf, np.zeros(len(columns))
    while point < len(penalties):
        move = pull[:size] @ basis[:size] if size else np.zeros(len(response))
        drift = columns @ move
        step, entering = _next_to_enter(correlation, drift, barred, penalty)
        leaving = -1
        for i in range(size - 1, -1, -1):
            known = _sum_of_products(triangle[i, i + 1 : size], rates[i + 1 : size])
            rates[i] = (pull[i] - known) / triangle[i, i]
            if rates[i] * correlation[active[i]] < 0 and abs(coefficients[i] / rates[i]) < step:
                step, leaving = abs(coefficients[i] / rates[i]), i
        while point < len(penalties) and penalties[point] >= penalty - step:
            there = residual - (penalty - penalties[point]) * move
            criterion = np.log(there @ there) + costs[size]
            if criterion < least:
                least, best = criterion, np.zeros(len(columns))
                for i in range(size):
                    best[active[i]] = coefficients[i] + (penalty - penalties[point]) * rates[i]
            point += 1
        penalty -= step
        _add_multiple(residual, move, -step)
        _add_multiple(correlation, drift, -step)
        _add_multiple(coefficients[:size], rates, step)
        if leaving >= 0:
            _remove(basis, triangle, pull, size, leaving)
            barred[active[leaving]] = False
            size -= 1
            for i in range(leaving, size):
                active[i], coefficients[i] = active[i + 1], coefficients[i + 1]
        elif entering >= 0:
            barred[entering] = True
            if _append(basis, triangle, size, columns[entering] - free * (free @ columns[entering])):
                known = _sum_of_products(triangle[:size, size], pull)
                pull[size] = (np.sign(correlation[entering]) - known) / triangle[size, size]
                active[size], coefficients[size] = entering, 0
                size += 1
    return best
