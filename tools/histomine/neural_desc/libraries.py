"""Building a model with timm or transformers. No code of the model's own is run."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from histomine.neural_desc.hub import ModelFiles
from histomine_schemas.errors import InputError


@dataclass(frozen=True)
class Model:
    """`prepare` turns windows x rows x columns x 3 into the input of `module`."""

    module: Any
    architecture: str
    input_size: int
    prepare: Callable[[NDArray[np.uint8]], Any]
    mean: list[float]
    std: list[float]


def _read_weights(files: ModelFiles) -> dict[str, Any]:
    from safetensors.torch import load_file

    weights: dict[str, Any] = {}
    for file in files.weights:
        if file.suffix == ".safetensors":
            weights |= load_file(file)
        elif file.suffix == ".bin":
            weights |= torch.load(file, map_location="cpu", weights_only=True)
    return weights


def _unstated_arguments(weights: dict[str, Any]) -> dict[str, Any]:
    """What the cards of pathology transformers tell the user to pass. The weights show it too."""
    from timm.layers import SwiGLUPacked

    arguments: dict[str, Any] = {"init_values": 1.0} if "blocks.0.ls1.gamma" in weights else {}
    into, out_of = (weights.get(f"blocks.0.mlp.fc{number}.weight") for number in (1, 2))
    if into is not None and out_of is not None and len(into) == 2 * out_of.shape[1]:
        arguments |= {"mlp_layer": SwiGLUPacked, "act_layer": torch.nn.SiLU}
    return arguments


def _require_fit(files: ModelFiles, strays: list[str]) -> None:
    if strays:
        cause = f"its weights do not fit its config.json ({len(strays)} tensors, such as {min(strays)})"
        remedy = "for a timm model, fetch it and put its card's arguments under `model_args` in config.json"
        raise InputError(files.name, cause, remedy)


def _fold_batch_norms(module: Any) -> None:
    """For architectures in which a batch norm follows the convolution that is declared before it."""
    for parent in list(module.modules()):
        for (first, convolution), (second, norm) in pairwise(list(parent.named_children())):
            if isinstance(convolution, torch.nn.Conv2d) and isinstance(norm, torch.nn.BatchNorm2d):
                setattr(parent, first, torch.nn.utils.fuse_conv_bn_eval(convolution, norm))
                setattr(parent, second, norm.act)


def _timm_model(files: ModelFiles, config: dict[str, Any]) -> Model:
    import timm

    architecture, stated = config["architecture"], config.get("pretrained_cfg", config)
    if not timm.is_model(architecture):  # create_model would follow a name like hf-hub:...
        raise InputError(files.name, f"timm has no architecture `{architecture}`", "upgrade timm")
    weights = _read_weights(files)
    inputs = {key: stated[key] for key in ("input_size", "fixed_input_size", "mean", "std") if key in stated}
    arguments = _unstated_arguments(weights) | config.get("model_args", {}) | {"num_classes": 0}
    build = timm.models.model_entrypoint(architecture.split(".")[0])
    module = build(**arguments | {"pretrained": False, "pretrained_cfg_overlay": inputs})
    used, own = module.pretrained_cfg, module.state_dict()
    classifier = used["classifier"] if isinstance(used["classifier"], tuple) else (used["classifier"],)
    weights = {key: value for key, value in weights.items() if key.rpartition(".")[0] not in classifier}
    shapes = [{(key, value.shape) for key, value in each.items() if value.ndim} for each in (own, weights)]
    _require_fit(files, list({key for key, _ in shapes[0] ^ shapes[1]}))
    module.load_state_dict(weights, strict=False)
    if architecture.startswith("mobilenetv3"):
        _fold_batch_norms(module.eval())
    table = ((np.arange(256)[:, None, None] / 255 - used["mean"]) / used["std"]).astype(np.float32)

    def prepare(windows: NDArray[np.uint8]) -> Any:
        pixels = cv2.LUT(np.concatenate(windows), table).reshape(windows.shape)
        return torch.from_numpy(pixels).permute(0, 3, 1, 2)

    return Model(module, architecture, used["input_size"][-1], prepare, [*used["mean"]], [*used["std"]])


def _transformers_model(files: ModelFiles, config: dict[str, Any]) -> Model:
    import transformers

    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    transformers.logging.disable_progress_bar()
    if config.get("model_type") not in transformers.CONFIG_MAPPING:
        cause = "is of no architecture that timm or transformers has, and a model's own code is never run"
        raise InputError(files.name, cause, "upgrade transformers, or give another model")
    if len(files.settings) < 2:
        raise InputError(files.name, "has no preprocessor_config.json", "give a vision model")
    safely = {"trust_remote_code": False, "local_files_only": True}
    processor = transformers.AutoImageProcessor.from_pretrained(files.folder, **safely)
    module, loading = transformers.AutoModel.from_pretrained(
        files.folder, weights_only=True, output_loading_info=True, **safely
    )
    _require_fit(files, [key for key in loading["missing_keys"] if "pooler" not in key])  # which goes unused
    size = dict(processor.crop_size if getattr(processor, "do_center_crop", False) else processor.size)
    processor.do_resize = processor.do_center_crop = False  # either would change the scale or the window

    def prepare(windows: NDArray[np.uint8]) -> Any:
        return processor(list(windows), return_tensors="pt")["pixel_values"]

    normalizes = getattr(processor, "do_normalize", False)
    mean, std = (processor.image_mean, processor.image_std) if normalizes else ([0.0] * 3, [1.0] * 3)
    vision = getattr(module, "vision_model", module).float()
    side = size.get("height") or size["shortest_edge"]
    return Model(vision, config["model_type"], side, prepare, [*mean], [*std])


def load_model(files: ModelFiles) -> Model:
    try:
        config = json.loads(files.settings[0].read_bytes())
        return (_timm_model if "architecture" in config else _transformers_model)(files, config)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # three libraries read a user's files here, and state no exceptions
        cause = f"is damaged, or not a vision model with plain tensors for weights ({type(error).__name__})"
        raise InputError(files.name, cause, "fetch it again, or give another model") from error
