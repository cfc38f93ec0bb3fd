"""A model's files, from a folder or the Hugging Face hub. Only settings and weights are ever fetched."""

import filecmp
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from histomine_schemas.atomic import as_output_error, output_folder
from histomine_schemas.errors import InputError, OutputError

_SETTINGS = ("config.json", "preprocessor_config.json")
_WEIGHTS = (
    ("model.safetensors",),
    ("model-*.safetensors", "model.safetensors.index.json"),
    ("pytorch_model.bin",),
)
_GIVE_MODEL = f"give a timm or transformers model, with config.json and {_WEIGHTS[0][0]} or {_WEIGHTS[-1][0]}"


@dataclass(frozen=True)
class ModelFiles:
    """`name` is what the user typed."""

    name: str
    folder: Path
    settings: list[Path]
    weights: list[Path]


def _files_in(name: str, folder: Path) -> ModelFiles | None:
    settings = [folder / file for file in _SETTINGS if (folder / file).is_file()]
    for patterns in _WEIGHTS:
        found = [sorted(folder.glob(pattern)) for pattern in patterns]
        if all(found) and folder / _SETTINGS[0] in settings:
            return ModelFiles(name, folder, settings, [file for files in found for file in files])
    return None


@contextmanager
def _hub_failures(name: str) -> Iterator[None]:
    from huggingface_hub import errors, utils

    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)
    utils.disable_progress_bars()
    try:
        yield
    except Exception as error:  # those of the network belong to whichever HTTP library the hub's client uses
        answer = next((e for e in (error, error.__cause__) if isinstance(e, errors.HfHubHTTPError)), None)
        status = answer.response.status_code if answer else None
        if isinstance(answer, errors.GatedRepoError):
            remedy = f"ask for access at huggingface.co/{name}, then set HF_TOKEN or run `hf auth login`"
            raise InputError(name, "is a gated model", remedy) from error
        if isinstance(error, errors.HFValidationError) or status in (401, 403, 404):
            cause = "is neither a folder nor a model that the hub gives you"
            raise InputError(name, cause, "check the name, and set HF_TOKEN for a private model") from error
        remedy = f"with a network, run `neural-desc fetch --model {name} -o FOLDER`; then give --model FOLDER"
        raise InputError(name, "is not in the cache, and could not be downloaded", remedy) from error


def _hub_name(name: str) -> str:
    """timm's users write `hf-hub:owner/model`, or `resnet18`."""
    name = name.removeprefix("hf-hub:").removeprefix("hf_hub:")
    if "/" not in name:
        import timm

        with suppress(RuntimeError, AttributeError):  # an unknown tag or architecture
            return str(timm.models.get_pretrained_cfg(name).hf_hub_id)
    return name


def find_model(name: str) -> ModelFiles:
    """The cache comes first, so the hub is asked once and an update there changes no study."""
    if Path(name).is_dir():
        if files := _files_in(name, Path(name)):
            return files
        raise InputError(name, "holds no model", _GIVE_MODEL)
    from huggingface_hub import snapshot_download

    repository = _hub_name(name)
    with _hub_failures(repository):
        for cached in (True, False):
            for patterns in _WEIGHTS:
                with suppress(*[FileNotFoundError] * cached):
                    wanted = [*_SETTINGS, *patterns]
                    folder = snapshot_download(repository, allow_patterns=wanted, local_files_only=cached)
                    if files := _files_in(name, Path(folder)):
                        return files
    raise InputError(name, "has no files that can be used", _GIVE_MODEL)


def save_model(files: ModelFiles, folder: Path) -> None:
    """Files that are already there must be this model's own."""
    sources = {file.name: file for file in [*files.weights, *files.settings]}
    for pattern in (*_SETTINGS, *(pattern for patterns in _WEIGHTS for pattern in patterns)):
        for there in folder.glob(pattern):
            if there.name not in sources or not filecmp.cmp(there, sources[there.name], shallow=False):
                raise OutputError(there, "is not this model's file, so it stays", "name another folder")
    with output_folder(folder, owned=tuple(sources), vouched_for=True) as scratch, as_output_error(folder):
        for name, source in sources.items():
            shutil.copyfile(source, scratch / name)
