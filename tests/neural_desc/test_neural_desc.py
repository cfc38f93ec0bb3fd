"""One file, so that one process pays for importing PyTorch."""

import json
import os
import shutil
import socket
import subprocess
from unittest.mock import Mock

import h5py
import numpy as np
import pytest
import timm
import torch
import transformers
from huggingface_hub.errors import GatedRepoError
from safetensors.torch import load_file, save_file

from histomine.neural_desc import normalization
from histomine.neural_desc.hub import find_model
from histomine.neural_desc.options import DEFAULT_MODEL
from histomine_schemas.descriptors import read_descriptors
from tests.conftest import call
from tests.slides.made import GLASS, disc, enlarged, section, stained, write_leica, write_pyramid

FIELD = stained((448, 448))
RAW = "--no-stain-normalization"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("neural")
    write_pyramid(folder / "disc.tif", np.tile(enlarged(section(), 4)[:, 300:2260], (1, 2, 1)), 1, (1, 4))
    write_pyramid(folder / "field.tif", FIELD, 0.5, compression="zlib")
    assert call("neural-desc", "fetch", "-o", folder / "model") == 0
    return folder


@pytest.fixture
def describe(cli, folder, tmp_path):
    def run(slide, *options):
        cli("neural-desc", folder / slide, "-o", tmp_path / "desc.h5", *options)
        return read_descriptors(tmp_path / "desc.h5")

    return run


@pytest.fixture
def refused(refusal, folder, tmp_path):
    return lambda *options, slide="field.tif": refusal(
        "neural-desc", folder / slide, "-o", tmp_path / "desc.h5", *options
    )


def normalized_windows(coords, side, mean, std):
    pixels = np.stack([FIELD[y : y + side, x : x + side] for x, y in coords])
    return torch.tensor((pixels / 255 - mean) / std).float().permute(0, 3, 1, 2)


def test_name_folder_and_thread_count_change_no_byte(describe, folder, tmp_path):
    header, features, _ = describe("disc.tif", "--threads", 3)
    first = (tmp_path / "desc.h5").read_bytes()
    describe("disc.tif", "--threads", 1, "--model", folder / "model")
    assert (tmp_path / "desc.h5").read_bytes() == first
    assert (header.recipe.window_um, header.window_level0) == (128, 128)
    assert 0.75 < len(features) * 0.128**2 / header.tissue_area_mm2 <= 1


def test_the_default_model_gives_the_roots_of_timms_own_activations(describe):
    header, features, coords = describe("field.tif", RAW, "--model-mpp", 0.5)
    model, maps = timm.create_model(f"hf-hub:{DEFAULT_MODEL}", pretrained=True).eval(), []
    for name in header.recipe.settings["layers"]:
        model.get_submodule(name).register_forward_hook(lambda _, __, out: maps.append(out.mean((2, 3))))
    with torch.inference_mode():
        model(normalized_windows(coords, 128, model.pretrained_cfg["mean"], model.pretrained_cfg["std"]))
    np.testing.assert_allclose(features * abs(features), torch.cat(maps, 1), atol=2e-3)


def test_a_real_convolutional_model_gives_its_own_embedding(describe):
    header, features, coords = describe("field.tif", RAW, "--model", "resnet18.a1_in1k")
    model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
    with torch.inference_mode():
        expected = model(
            normalized_windows(coords, 224, model.pretrained_cfg["mean"], model.pretrained_cfg["std"])
        )
    np.testing.assert_allclose(features, expected, atol=1e-3)
    assert header.recipe.window_um == 112


def test_a_real_transformer_gives_its_class_token(describe):
    header, features, coords = describe("field.tif", RAW, "--model", "facebook/dinov2-small")
    model, settings = transformers.AutoModel.from_pretrained("facebook/dinov2-small"), header.recipe.settings
    assert (settings["mean"], settings["window"]) == ([0.485, 0.456, 0.406], 224)
    with torch.inference_mode():
        expected = model(normalized_windows(coords, 224, settings["mean"], settings["std"])).pooler_output
    np.testing.assert_allclose(features, expected, atol=2e-3)


def test_layer_scale_and_gated_units_are_recognised_from_the_weights(describe, tmp_path):
    stated = {"depth": 1, "img_size": 64, "global_pool": ""}
    unstated = {"init_values": 0.1, "mlp_layer": timm.layers.SwiGLUPacked, "act_layer": torch.nn.SiLU}
    model = timm.create_model("vit_tiny_patch16_224", num_classes=0, **stated, **unstated).eval()
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    inputs = {"input_size": [3, 64, 64], "mean": [0.7] * 3, "std": [0.2] * 3}
    config = {"architecture": "vit_tiny_patch16_224", "model_args": stated, "pretrained_cfg": inputs}
    (tmp_path / "config.json").write_text(json.dumps(config))
    _, features, coords = describe("field.tif", RAW, "--model", tmp_path)
    with torch.inference_mode():
        np.testing.assert_allclose(features, model(normalized_windows(coords, 64, 0.7, 0.2))[:, 0], atol=1e-4)


def test_windows_lie_on_the_tissue_of_a_slide_with_bounds_with_or_without_prep(describe, cli, tmp_path):
    slide = write_leica(tmp_path / "a.scn", enlarged(section(), 2), 2, [(1500, 700)])
    header, features, coords = describe(slide, "--model-mpp", 2, "--window", 64)
    x, y = ((coords - (1500, 700) + 32) // 2).T
    assert disc(radius=185)[y, x].all()
    cli("wsi-prep", slide, "-o", tmp_path / "prep.h5", "--slide-id", "007")
    for _ in range(2):
        again = describe(slide, "--model-mpp", 2, "--window", 64, "--prep", tmp_path / "prep.h5")
        assert (again[0].slide_id, again[0].recipe) == ("007", header.recipe)
        np.testing.assert_array_equal(again[1], features)
        with h5py.File(tmp_path / "prep.h5", "r+") as file:  # as release 0.1.0 wrote it
            file.attrs["histomine"] = json.dumps(json.loads(file.attrs["histomine"]) | {"glass_rgb": None})


def test_a_cap_draws_from_the_same_windows(describe):
    _, features, coords = describe("disc.tif")
    header, few, places = describe("disc.tif", "--max-windows", 5)
    assert (header.layout, len(few)) == ("sample", 5)
    np.testing.assert_allclose(
        few, features[[coords.tolist().index(at) for at in places.tolist()]], atol=0.02
    )


def test_other_weights_or_preprocessing_are_another_recipe(describe, folder, tmp_path):
    recipe = describe("field.tif", "--window", 64)[0].recipe
    assert describe("field.tif", "--window", 64, RAW)[0].recipe != recipe
    copy = shutil.copytree(folder / "model", tmp_path / "model")
    weights = {name: values * 0.99 for name, values in load_file(folder / "model/model.safetensors").items()}
    save_file(weights, copy / "model.safetensors")
    assert describe("field.tif", "--window", 64, "--model", copy)[0].recipe != recipe


def test_a_change_of_stain_is_undone_and_the_amount_of_stroma_is_not():
    cellular, stroma = (
        stained((40 * 64, 64), *dyes).reshape(40, 64, 64, 3) for dyes in [(0.3, 0.1), (0.03, 0.25)]
    )

    def seen(share, strength=(1, 1, 1)):
        count = round(40 * share)
        slide = np.concatenate([cellular[:count], stroma[count:]])
        slide = (GLASS * (slide / GLASS) ** strength).round().astype(np.uint8)
        normalized = normalization.apply(normalization.fit(slide, np.array(GLASS, float)), slide)
        return normalized[[0, -1]].mean(axis=(1, 2))

    np.testing.assert_allclose(seen(0.5, (1.6, 1.3, 1.5)), seen(0.5), atol=2)
    scarce, plentiful = seen(0.15), seen(0.85)
    moved_by_matching_means = 0.7 * np.linalg.norm(scarce[0] - scarce[1])
    assert np.linalg.norm(scarce - plentiful, axis=1).max() < moved_by_matching_means / 2


def test_unfit_slides_and_options_are_refused_by_name(refused, cli, folder, tmp_path):
    coarse = write_pyramid(tmp_path / "a.tif", section(), 4)
    assert "too coarse" in refused(slide=coarse)
    assert "give --window 224 or less" in refused("--window", 512)
    assert "has no layer nope; give --layers among conv_stem" in refused("--layers", "nope")
    cli("wsi-prep", coarse, "-o", tmp_path / "prep.h5")
    assert "another slide" in refused("--prep", tmp_path / "prep.h5")


def test_no_code_of_a_model_is_run(refused, folder, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    assert "holds no model" in refused("--model", tmp_path)
    shutil.copy(folder / "model" / "config.json", tmp_path)
    torch.save({"weight": Payload()}, tmp_path / "pytorch_model.bin")
    assert "plain tensors" in refused("--model", tmp_path)
    torch.save({"weight": torch.ones(3)}, tmp_path / "pytorch_model.bin")
    assert "do not fit" in refused("--model", tmp_path)
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / "config.json").write_text('{"model_type": "own", "auto_map": {"AutoModel": "own.Model"}}')
    assert "never run" in refused("--model", tmp_path)
    assert not (tmp_path / "ran").exists()


def test_fetching_again_is_harmless_and_replaces_no_other_file(cli, folder, tmp_path):
    cli("neural-desc", "fetch", "-o", folder / "model")
    assert find_model(str(folder / "model")).weights == [folder / "model" / "model.safetensors"]
    (tmp_path / "config.json").write_text("mine")
    cli("neural-desc", "fetch", "-o", tmp_path, status=74)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_gated_model_a_wrong_folder_and_a_missing_extra_have_their_remedies(refused, cli, monkeypatch):
    def gated(*_, local_files_only, **__):
        response = Mock(status_code=403, headers={})
        raise FileNotFoundError if local_files_only else GatedRepoError("", response=response)

    assert "neither a folder" in refused("--model", "/no/such/folder")
    monkeypatch.setattr("huggingface_hub.snapshot_download", gated)
    assert "ask for access" in refused("--model", "lab/gated")
    monkeypatch.setattr("histomine.neural_desc.cli.find_spec", lambda _: None)
    assert "histomine[neural]" in cli("neural-desc", "a.svs", "-o", "a.h5", status=2).stderr


def test_no_network_is_one_line_with_the_remedy(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_HUB_CACHE": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        command = ["neural-desc", "fetch", "-o", tmp_path / "model"]
        done = subprocess.run(
            command, env=os.environ | hub | {"no_proxy": "*"}, capture_output=True, text=True
        )
    (line,) = done.stderr.splitlines()
    assert "then give --model FOLDER" in line
    assert not (tmp_path / "model").exists()


def test_a_study_runs_with_both_descriptors(cli, tmp_path):
    (tmp_path / "slides").mkdir()
    for seed in range(3):
        write_pyramid(tmp_path / "slides" / f"S{seed}.tif", stained((320, 320), seed=seed), 4)
    neural = "--model-mpp", 4, "--neural-desc-args=--window 32"
    study = "--slides", tmp_path / "slides", "-o", tmp_path / "out", "-k", 4, "--threads", 1
    cli("histomine", "run", *study, "--descriptors", "gabor", "neural", *neural)
    for branch, method in ("", "gabor"), ("neural", "neural"):
        assert (
            read_descriptors(tmp_path / "out" / branch / "slides" / "S0.desc.h5")[0].recipe.method == method
        )
        assert (tmp_path / "out" / branch / "slides" / "S0.map.h5").exists()
