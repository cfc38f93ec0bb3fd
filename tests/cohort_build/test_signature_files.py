import pytest

from histomine.shared.signatures import read_gene_list
from histomine_schemas.errors import InputError
from tests.tables.studies import save


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("one.gmt", "Hypoxia\tgenes\tCA9\tVEGFA\n"),
        ("one.txt", "HYPOXIA\thttp://example.org/#set\tCA9\tVEGFA\t\n"),
        ("list.txt", "CA9\tVEGFA\tCA9\n"),
    ],
)
def test_one_set_gives_its_genes(tmp_path, name, content):
    assert read_gene_list(save(tmp_path / name, content)) == ["CA9", "VEGFA"]


def test_many_sets_are_not_averaged_and_the_remedy_works(data, tmp_path):
    for path in sorted((data / "gene-sets").glob("*.gmt")):
        with pytest.raises(InputError, match=r"gene sets .* keep the line of one set"):
            read_gene_list(save(tmp_path / "sets.txt", path.read_bytes()))
        line = path.read_text(encoding="utf-8").splitlines()[0]
        assert set(read_gene_list(save(tmp_path / "set.gmt", line))) == set(line.split("\t")[2:]) - {""}
