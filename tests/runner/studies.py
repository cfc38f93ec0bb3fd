"""Studies of tiny simulated embeddings, whose jobs run in the test's own process."""

import h5py
import numpy as np

from histomine.orchestration.calls import parse_call
from histomine.shared.command import messages
from histomine.shared.command.app import invoke


def write_embeddings(path, seed, shift=0.0):
    with h5py.File(path, "w") as file:
        file["features"] = (shift + np.random.default_rng(seed).normal(size=(16, 3))).astype(np.float32)
        file["coords"] = 256 * np.stack(np.divmod(np.arange(16), 4), axis=1)


def run_in_process(_, tool, argv):
    """Stands in for `Worker.run`, and spares a worker's start-up."""
    was_quiet = messages.is_quiet()
    try:
        invoke(*parse_call(tool, argv))
    finally:
        messages.set_quiet(was_quiet)
