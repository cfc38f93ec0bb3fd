"""From RGB windows to descriptors, through some layers of a model."""

import hashlib
import threading
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import JsonValue

from histomine.neural_desc.hub import ModelFiles
from histomine.neural_desc.libraries import load_model
from histomine.neural_desc.options import USAGES, NeuralOptions, Usage
from histomine_schemas.errors import InputError, UsageError
from histomine_schemas.identity import identify

_BATCH_PIXELS = {"cpu": 1 << 18, "cuda": 1 << 20}  # a CPU is fastest while the maps fit its cache


class _EnoughError(Exception):
    """Ends a forward pass once the last layer that is needed has run."""


def _digest(files: list[Path]) -> str:
    digests = [identify(file).digest for file in files]
    return (
        digests[0] if len(files) == 1 else f"sha256:{hashlib.sha256(''.join(digests).encode()).hexdigest()}"
    )


class Network:
    """Several threads may call `describe` at once. Their number changes no value."""

    def __init__(self, files: ModelFiles, device: str, options: NeuralOptions) -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise UsageError("PyTorch finds no GPU; leave out --device cuda, or install its CUDA build.")
        torch.set_num_threads(1)
        torch.backends.cudnn.allow_tf32 = False  # so that a GPU's descriptors mix with a CPU's
        self._name, self._device, self._model = files.name, device, load_model(files)
        usage = USAGES.get(self._model.architecture, Usage())
        self.mpp = options.model_mpp or usage.mpp
        self.window = options.window or usage.window or self._model.input_size
        self._module = self._model.module.eval().to(device, memory_format=torch.channels_last)
        self._has_class_token = any(
            name.endswith(("cls_token", "class_embedding")) for name, _ in self._module.named_parameters()
        )
        self._square_root = usage.square_root and not options.layers
        self._pass = threading.local()
        self._layers = self._tap(options.layers or usage.layers)
        self.width = self._checked_width()
        self.settings: dict[str, JsonValue] = {
            "architecture": self._model.architecture,
            "weights": _digest(files.weights),
            "configuration": _digest(files.settings),
            "layers": [*self._layers],
            "square_root": self._square_root,
            "model_mpp": self.mpp,
            "window": self.window,
            "mean": [*self._model.mean],
            "std": [*self._model.std],
        }

    def _tap(self, patterns: tuple[str, ...]) -> list[str]:
        modules = dict(self._module.named_modules())
        if unknown := [each for each in patterns if not any(fnmatchcase(name, each) for name in modules)]:
            found = ", ".join(name for name, _ in self._module.named_children())
            raise InputError(self._name, f"has no layer {unknown[0]}", f"give --layers among {found}")
        layers = [name for name in modules if any(fnmatchcase(name, each) for each in patterns)]

        def keep(module: Any, _: Any, output: Any) -> None:
            self._pass.kept[module] = self._pooled(output)
            if len(self._pass.kept) == len(layers):
                raise _EnoughError

        for name in layers:
            modules[name].register_forward_hook(keep)
        return layers

    def _pooled(self, output: Any) -> Any:
        """A map gives its mean; tokens give the class token, or else their mean."""
        values = output if isinstance(output, torch.Tensor) else output[0]
        if values.ndim == 4:
            channels_last = getattr(self._module, "output_fmt", None) == "NHWC"
            return values.mean((1, 2) if channels_last else (2, 3))
        if values.ndim == 3:
            return values[:, 0] if self._has_class_token else values.mean(1)
        return values

    def _forward(self, windows: NDArray[np.uint8]) -> NDArray[np.float32]:
        self._pass.kept = {}
        with torch.inference_mode():
            pixels = self._model.prepare(windows).to(self._device)
            with suppress(_EnoughError):
                embedding = self._pooled(self._module(pixels))
                if self._layers:
                    raise ValueError("a module in --layers is never called")
            values = torch.cat([*self._pass.kept.values()], dim=1) if self._layers else embedding
            if self._square_root:
                values = values.sign() * values.abs().sqrt()
        return np.asarray(values.cpu().numpy(), np.float32)

    def _checked_width(self) -> int:
        noise = np.random.default_rng(0).integers(256, size=(1, self.window, self.window, 3), dtype=np.uint8)
        try:
            first, second = self._forward(noise), self._forward(noise)
        except (RuntimeError, ValueError, AssertionError, TypeError) as error:
            cause = f"cannot describe a window of {self.window} pixels ({str(error)[:200]})"
            raise InputError(
                self._name, cause, "check --window and --layers, or give another model"
            ) from error
        if not np.array_equal(first, second):
            raise InputError(self._name, "gives random or undefined values", "give another model")
        return first.size

    def describe(self, windows: NDArray[np.uint8]) -> NDArray[np.float32]:
        """`windows` is count x rows x columns x 3."""
        size = max(_BATCH_PIXELS[self._device] // windows[0, ..., 0].size, 1)
        try:
            return np.concatenate(
                [self._forward(windows[at : at + size]) for at in range(0, len(windows), size)]
            )
        except torch.OutOfMemoryError as error:
            raise MemoryError from error
