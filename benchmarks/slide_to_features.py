"""A slide of 150,000 x 100,000 pixels to 420 features, as three whole processes, against other ways.

python -m benchmarks.slide_to_features [usual] [harder]
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.big_slide import KINDS, big_slide
from benchmarks.harness import Cost, measure, show_cost, show_figure


def three_processes(slide, folder, threads):
    prep, descriptors, codebook = (folder / name for name in ("prep.h5", "desc.h5", "codebook.h5"))
    common = "--threads", threads, "--quiet"
    costs = {
        "wsi-prep": measure("wsi-prep", slide, "-o", prep, *common),
        "gabor-desc": measure("gabor-desc", prep, "-o", descriptors, *common),
    }
    if not codebook.exists():
        measure("codebook-fit", descriptors, "-o", codebook, *common, repeats=1)
    recode = "codebook-recode", descriptors, "--codebook", codebook, "-o", folder / "features.parquet"
    costs["codebook-recode"] = measure(*recode, *common)
    for tool, cost in costs.items():
        show_cost(f"  {tool}", cost)
    walls, cpus, peaks = zip(
        *((cost.wall_s, cost.cpu_s, cost.peak_mb) for cost in costs.values()), strict=True
    )
    total = Cost(sum(walls), sum(cpus), max(peaks), "")
    show_cost(f"slide to features, {threads} thread(s)", total)
    return total


def usual(folder):
    slide = big_slide()
    one, two = (three_processes(slide, folder, threads) for threads in (1, 2))

    def peer(way, repeats):
        return measure(
            sys.executable,
            "-m",
            "benchmarks.slide_peers",
            way,
            slide,
            folder / "codebook.h5",
            repeats=repeats,
        )

    tuned, paper_s, decode_s = (
        peer("tuned", 2),
        float(peer("paper", 1).stdout),
        float(peer("decode", 3).stdout),
    )
    show_cost("tuned OpenSlide and OpenCV script", tuned)
    show_figure("the paper's way, scaled from a sample (s)", paper_s)
    show_figure("bare JPEG decode of the level (s)", decode_s)
    show_figure("times faster than the paper's way", paper_s / one.wall_s, at_least=75)
    show_figure("times faster than the tuned script", tuned.wall_s / one.wall_s, at_least=2)
    show_figure("time on two cores, over the bare decode", two.wall_s / decode_s, at_most=5)
    show_figure("time on one thread, over the bare decode", one.wall_s / decode_s, at_most=4, aim=True)
    show_figure("peak memory (MB)", one.peak_mb, at_most=1000)


def harder(folder):
    for kind in [kind for kind in KINDS if kind not in ("standard", "225-mm2")]:
        command = "wsi-prep", big_slide(kind), "-o", folder / "prep.h5", "--quiet", "--threads"
        one, two = (measure(*command, threads, repeats=1) for threads in (1, 2))
        show_cost(f"wsi-prep, {kind}, 1 thread", one)
        show_figure(
            "  times faster on two cores", one.wall_s / two.wall_s, at_least=1.7 if one.wall_s > 5 else None
        )


def main():
    with tempfile.TemporaryDirectory() as folder:
        for part in usual, harder:
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(Path(folder))


if __name__ == "__main__":
    main()
