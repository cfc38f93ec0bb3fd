"""One embedding per slide, as other programs write them."""

import h5py
import numpy as np
import pytest

from tests.tables.studies import save

VECTORS = {"a.1": [1.0, 2.0, 3.0], "b": [4.0, 5.0, 6.0]}


def write(path, encoder=None, **datasets):
    path.parent.mkdir(exist_ok=True)
    with h5py.File(path, "w") as file:
        file.update(datasets)
        file.attrs.update({"encoder": encoder} if encoder else {})
    return path


LAYOUTS = {
    "trident": lambda folder: [
        write(folder / f"{name}.h5", features=np.float32(row), coords=np.zeros((7, 2)))
        for name, row in VECTORS.items()
    ],
    "stamp": lambda folder: [
        write(folder / f"{name}.h5", "titan", feats=np.float16([row])) for name, row in VECTORS.items()
    ],
    "a dataset each": lambda folder: [write(folder / "all.h5", **VECTORS)],
    "regions": lambda folder: [
        write(folder / "all.h5", **{name: np.add(row, [[-1], [1]]) for name, row in VECTORS.items()})
    ],
    "a matrix": lambda folder: [
        write(folder / "all.h5", features=list(VECTORS.values()), slide_ids=list(VECTORS))
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_files_or_their_folder_give_a_block(build, tmp_path, layout):
    sheet = save(tmp_path / "slides.csv", "slide_id,patient_id\na.1,A\nb,B\n")
    by_file = build("--features", *LAYOUTS[layout](tmp_path / "e"))
    by_folder = build("--features", tmp_path / "e", "--slides", sheet)
    assert (by_file.patient_id, by_folder.patient_id) == (list(VECTORS), ["A", "B"])
    assert by_file.image.values.tolist() == by_folder.image.values.tolist() == list(VECTORS.values())
    assert list(by_file.image_blocks) == ["embedding"]


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"encoder": "prism", "features": [1, 2, 3]}, "other embedding settings"),
        ({"encoder": "titan", "features": [1, 2]}, "other embedding settings"),
        ({"features": np.ones((5, 3))}, "histomine run --slides"),
        ({"features": [1, np.inf, 3]}, "infinity"),
        ({"features": "text"}, "holds no numbers"),
        ({}, "without slide embeddings"),
    ],
)
def test_what_is_no_comparable_embedding_is_refused(refused, tmp_path, other, cause):
    first = write(tmp_path / "a.h5", "titan", features=[1, 2, 3])
    assert cause in refused("--features", first, write(tmp_path / "b.h5", **other))
