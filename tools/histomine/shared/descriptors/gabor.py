"""Gabor descriptors without convolution.

With wrap-around borders, a response's mean is the window's mean times the kernel's sum, and by Parseval its
variance is the window's power spectrum, less the constant term, weighted by the kernel's.
"""

from itertools import product
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from histomine.shared.command.threads import thread_map
from histomine.shared.descriptors.gabor_options import GaborOptions

_BATCH_PIXELS = 1 << 17
_BAND_ROWS = 512


def kernel(frequency: float, sigma: float, angle: float) -> NDArray[np.float64]:
    """The real part of a Gabor kernel with unit L2 norm, cut off where scikit-image cuts it."""
    cosine, sine = np.cos(angle), np.sin(angle)
    reach = int(np.ceil(max(abs(3 * sigma * cosine), abs(3 * sigma * sine), 1)))
    y, x = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    values: NDArray[np.float64] = np.exp(-(x**2 + y**2) / (2 * sigma**2))
    values *= np.cos(2 * np.pi * frequency * (x * cosine + y * sine))
    return values / np.linalg.norm(values)


def _spectra(options: GaborOptions) -> NDArray[np.complex128]:
    """Each kernel wrapped onto a window, and transformed."""
    side = options.window
    angles = np.arange(options.orientations) * np.pi / options.orientations
    kernels = [kernel(*values) for values in product(options.frequencies, options.sigmas, angles)]
    wrapped = np.zeros((len(kernels), side, side))
    for target, values in zip(wrapped, kernels, strict=True):
        places = np.arange(len(values)) % side
        np.add.at(target, np.ix_(places, places), values)
    return np.fft.rfft2(wrapped)


def describe(image: Any, corners: NDArray[np.int64], options: GaborOptions) -> NDArray[np.float32]:
    """The responses' means, then their standard deviations, for the window at each x, y.

    `image` is an array or an HDF5 dataset of uint8, and is read a band of rows at a time.
    """
    side = options.window
    spectra = _spectra(options)
    sums = spectra[:, 0, 0].real / 255
    power = np.abs(spectra / 255) ** 2
    power[:, :, 1 : (side + 1) // 2] *= 2  # these columns stand for their mirror images too
    power[:, 0, 0] = 0
    # By the spectrum's row; then the real and imaginary part of each column; then the kernel.
    weights = np.ascontiguousarray(power.transpose(1, 2, 0).repeat(2, axis=1) / side**4, np.float32)
    # At this size, two products with the Fourier matrix are quicker than an FFT.
    fourier = np.fft.fft(np.eye(side)).astype(np.complex64)
    half_fourier = np.ascontiguousarray(fourier[:, : side // 2 + 1]).view(np.float32)

    def describe_batch(batch: NDArray[np.uint8]) -> NDArray[np.float32]:
        rows = batch.transpose(1, 0, 2).astype(np.float32, order="C")
        across = (rows.reshape(-1, side) @ half_fourier).view(np.complex64).reshape(side, -1)
        spectrum = (fourier @ across).view(np.float32).reshape(side, len(batch), -1)
        means = spectrum[0, :, 0] / side**2
        variances = (np.square(spectrum, out=spectrum) @ weights).sum(axis=0)
        return np.hstack([np.outer(means, sums), np.sqrt(variances)], dtype=np.float32)

    size, bands = _BATCH_PIXELS // side**2, corners[:, 1] // _BAND_ROWS
    descriptors = np.empty((len(corners), 2 * len(sums)), np.float32)

    def describe_band(band: int) -> None:
        own = np.flatnonzero(bands == band)
        (left, top), (right, bottom) = corners[own].min(axis=0), corners[own].max(axis=0) + side
        windows = sliding_window_view(image[top:bottom, left:right], (side, side))
        for batch in np.split(own, range(size, len(own), size)):
            descriptors[batch] = describe_batch(windows[corners[batch, 1] - top, corners[batch, 0] - left])

    list(thread_map(describe_band, np.flatnonzero(np.bincount(bands)).tolist()))
    return descriptors
