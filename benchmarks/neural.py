"""neural-desc on a slide with 225 mm² of tissue, as a whole process on two cores, against two other ways.

    python -m benchmarks.neural

The others read windows through OpenSlide in a DataLoader, and are given our windows for nothing. They are
timed on a run of neighbouring windows, and their loop is scaled to the slide.
"""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks.big_slide import big_slide
from benchmarks.harness import measure, show_cost, show_figure
from histomine.neural_desc.options import DEFAULT_MODEL

# Model, the last of its stages that is run, level, side read, side shown, and windows timed.
PEERS = {
    "plain": (DEFAULT_MODEL, 3, 1, 128, 128, 2048),
    "clam": ("timm/resnet50.a1_in1k", 3, 0, 512, 256, 128),
}


def peer(way, path, descriptors):
    """Print the seconds of the loop, which is all that grows with the slide."""
    import h5py
    import openslide
    import timm
    import torch
    from torchvision import transforms

    name, stage, level, side, shown, count = PEERS[way]
    with h5py.File(descriptors) as file:
        coords = file["coords"][len(file["coords"]) // 2 :][:count].tolist()
    slide, model = openslide.OpenSlide(path), timm.create_model(f"hf-hub:{name}", pretrained=True).eval()
    if way == "plain":
        model = torch.nn.Sequential(model.conv_stem, model.bn1, model.blocks[:stage])
    else:  # CLAM ends ResNet-50 after its third stage
        model = torch.nn.Sequential(*list(model.children())[: 4 + stage])
    statistics = timm.data.IMAGENET_DEFAULT_MEAN, timm.data.IMAGENET_DEFAULT_STD
    prepare = transforms.Compose(
        [transforms.Resize(shown), transforms.ToTensor(), transforms.Normalize(*statistics)]
    )

    class Windows(torch.utils.data.Dataset):
        def __len__(self):
            return count

        def __getitem__(self, at):
            return prepare(slide.read_region(coords[at], level, (side, side)).convert("RGB"))

    torch.set_num_threads(2)
    start = time.perf_counter()
    with torch.inference_mode():
        for batch in torch.utils.data.DataLoader(Windows(), 32):
            model(batch).mean((2, 3))
    print(time.perf_counter() - start)


def main():
    from histomine_schemas.descriptors import read_descriptors

    slide = big_slide("225-mm2")
    with tempfile.TemporaryDirectory() as folder:
        model, output = Path(folder) / "model", Path(folder) / "desc.h5"
        measure("neural-desc", "fetch", "-o", model, "--quiet", repeats=1)
        ours = measure("neural-desc", slide, "--model", model, "-o", output, "--threads", 2, repeats=1)
        show_cost("neural-desc", ours)
        windows = len(read_descriptors(output)[1])
        for way, label, goal in (
            ("plain", "a plain loop over the same network", 2),
            ("clam", "CLAM's recipe", 15),
        ):
            cost = measure(
                sys.executable, "-m", "benchmarks.neural", way, slide, output, repeats=1, environment={}
            )
            seconds = cost.wall_s + float(cost.stdout) * (windows / PEERS[way][-1] - 1)
            show_figure(f"{label}, scaled from a sample (s)", seconds)
            show_figure("  times faster", seconds / ours.wall_s, at_least=goal)
    show_figure("peak memory (MB)", ours.peak_mb, at_most=2000)


if __name__ == "__main__":
    peer(*sys.argv[1:]) if sys.argv[1:] else main()
