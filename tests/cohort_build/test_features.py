"""From slide files and feature tables to patients."""

import math

import numpy as np
import pyarrow.parquet as pq
import pytest

from histomine_schemas.slide_features import SlideFeatures, SlideFeaturesHeader, write_slide_features
from tests.tables.studies import left_out, save, table

SHEET = "path,slide_id,patient_id,set\n1.svs,a1,A,\n2.svs,a2,A,\n3.svs,b,B,\n4.svs,c,C,codebook\n5.svs,d,D,\n"


@pytest.fixture
def slide(tmp_path):
    def write(slide_id, family="codebook", family_id="first", area=10.0, name=None, **values):
        header = SlideFeaturesHeader(
            tool="test", tool_version="1", family=family, family_id=family_id, tissue_area_mm2=area
        )
        path = tmp_path / (name or f"{slide_id}.{'features' if family == 'codebook' else family}.parquet")
        write_slide_features(path, SlideFeatures(header, slide_id, values))
        return path

    return write


def image(cohort):
    return dict(zip(cohort.image.names, cohort.image.values.T.tolist(), strict=True))


def test_families_join_side_by_side_and_slides_are_averaged(build, slide, tmp_path):
    files = [slide(name, freq=value) for name, value in {"a1": 1, "a2": 2, "b": 3, "c": 4, "x": 5}.items()]
    files += [
        slide("a1", "nuclei", size=10),
        slide("a2", "nuclei", size=math.nan),
        slide("b", "nuclei", size=30),
    ]
    cohort = build("--features", *files, "--slides", save(tmp_path / "slides.csv", SHEET))
    assert (cohort.patient_id, image(cohort)) == (["A", "B"], {"freq": [1.5, 3], "size": [10, 30]})
    assert (cohort.outcome, cohort.tissue_area_mm2.tolist()) == (None, [20, 10])
    assert cohort.header.slides == {"A": ["a1", "a2"], "B": ["b"]}
    assert cohort.header.families == {"codebook": "first", "nuclei": "first"}
    assert left_out(cohort.header, "in the codebook set") == ["c"]
    assert left_out(cohort.header, "not in the slide sheet") == ["x"]
    assert left_out(cohort.header, "has no features") == ["d"]


def test_the_file_is_the_same_for_any_order_thread_count_or_a_folder(build, slide, tmp_path):
    rng = np.random.default_rng(0)
    files = [slide(f"TCGA-AA-000{n % 3}-01Z-00-DX{n}", x=rng.random(), y=rng.random()) for n in range(12)]
    made = []
    for features, threads in ((files, 1), (files[::-1] + files[:1], 3), ([tmp_path], 1)):
        assert len(build("--features", *features, "--threads", threads).patient_id) == 3
        made.append((tmp_path / "cohort.h5").read_bytes())
    assert made[0] == made[1] == made[2]


def test_normal_slides_are_never_averaged_in(build, slide, tmp_path):
    values = {"TCGA-AA-0001-01Z-00-DX1": 1, "TCGA-AA-0001-11A-01-TS1": 9}
    rows = "".join(f"{name[:12]},{name},{value}\n" for name, value in values.items())
    for files in (
        [slide(name, x=x) for name, x in values.items()],
        [save(tmp_path / "f.csv", "patient,name,x\n" + rows)],
    ):
        cohort = build("--features", *files)
        assert (cohort.patient_id, image(cohort)) == (["TCGA-AA-0001"], {"x": [1]})
        assert left_out(cohort.header, "normal tissue") == ["TCGA-AA-0001-11A-01-TS1"]


def test_features_that_do_not_belong_together_are_refused(refused, slide, tmp_path):
    first = slide("a", x=1)
    assert "another codebook" in refused("--features", first, slide("b", family_id="second", x=1))
    assert "gives `x` for `a`" in refused("--features", first, slide("a", name="copy.parquet", x=2))
    assert "in another way" in refused("--features", first, save(tmp_path / "f.csv", table(x="1|2")))


def test_damaged_slide_files_are_refused_by_name(refused, slide, tmp_path):
    path = slide("a", x=1.5)
    content = path.read_bytes()
    flipped = content.replace(np.float64(1.5).tobytes(), np.float64(2.5).tobytes())
    for damaged in (content[:-20], flipped):
        assert "bad.parquet: is truncated, damaged" in refused(
            "--features", save(tmp_path / "bad.parquet", damaged)
        )
    assert "infinite" in refused("--features", slide("b", x=math.inf))
    assert "no such file" in refused("--features", tmp_path / "*.parquet")


def test_a_slide_file_from_another_program_may_order_its_columns_freely(build, slide):
    path = slide("a", x=1, y=2)
    with pq.ParquetFile(path) as file:
        reordered = file.read().select(["y", "slide_id", "x"]).replace_schema_metadata(file.metadata.metadata)
    pq.write_table(reordered, path)
    assert image(build("--features", path, slide("b", x=3, y=4))) == {"x": [1, 3], "y": [2, 4]}


@pytest.mark.parametrize(
    ("features", "with_sheet"),
    [
        ("slide_id,x\na1,1\na2,2\nb,3\nc,9\n", True),
        ("file,x\nC:\\scans\\1.svs,1\n2.svs,2\n3,3\n", True),
        ("id,x\nA,1.5\nB,3\nC,9\n", True),
        (",site,x\nA,north,1.5\nB,north,3\n", False),
        ("slide,patient,x\na1,A,1\na2,A,2\nb,B,3\n", False),
        ("case,stain,OS,OS.time,x\nA,HE,1,5,1\nA,HE,1,5,2\nB,HE,0,7,3\n,HE,0,7,9\n", False),
    ],
)
def test_any_table_by_slide_or_by_patient_is_taken(build, tmp_path, features, with_sheet):
    sheet = ["--slides", save(tmp_path / "slides.csv", SHEET)] if with_sheet else []
    cohort = build("--features", save(tmp_path / "features.csv", features), *sheet)
    assert (cohort.patient_id, image(cohort)) == (["A", "B"], {"x": [1.5, 3]})


@pytest.mark.parametrize(
    "features", [",mrn,x\n0,2,0.5\n1,01,1.5\n2,0,2.5\n", "mrn,site,x\n2,n,0.5\n01,n,1.5\n0,s,2.5\n"]
)
def test_numeric_ids_under_any_name_are_neither_features_nor_row_numbers(build, tmp_path, features):
    cohort = build("--features", save(tmp_path / "features.csv", features))
    assert (cohort.patient_id, image(cohort)) == (["0", "01", "2"], {"x": [2.5, 1.5, 0.5]})


def test_a_table_joins_slide_files_through_a_sheet_without_paths(build, refused, slide, tmp_path):
    sheet = ["--slides", save(tmp_path / "slides.csv", "slide_id,patient_id\na1,A\na2,A\nb,B\n")]
    files = [slide("a1", x=1), slide("a2", x=2), slide("b", x=3), save(tmp_path / "f.csv", table(y="7|8"))]
    assert image(build("--features", *files, *sheet)) == {"x": [1.5, 3], "y": [7, 8]}
    assert "not in the slide sheet" in refused("--features", slide("z", x=1), *sheet)
    assert "two rows for slide `b`" in refused(
        "--features", save(tmp_path / "f.csv", "slide,y\nb,1\nb,2\n"), *sheet
    )


def test_sparse_patients_go_and_gaps_get_the_median_of_the_cohort(build, tmp_path):
    features = table(w="1|inf|4|50|", x="1|1|1|1|", y="1|1|1|1|1", z="1|1|1|1|1", empty="||||")
    clinical = save(tmp_path / "clinical.csv", table(time="1|2|3||5", event="0|0|0|1|1"))
    cohort = build("--features", save(tmp_path / "features.csv", features), "--clinical", clinical)
    assert image(cohort) == {"w": [1, 2.5, 4], "x": [1] * 3, "y": [1] * 3, "z": [1] * 3}
    assert not cohort.outcome.event.any()
    assert {each.reason: each.ids for each in cohort.header.exclusions} == {
        "over 25% of image features missing": ["E"],
        "no follow-up time": ["D"],
        "missing in most patients": ["empty"],
    }


def test_one_slide_with_nuclei_features_does_not_push_the_others_out(build, slide):
    cohort = build("--features", *(slide(name, freq=1) for name in "abc"), slide("a", "nuclei", size=10))
    assert (cohort.patient_id, cohort.image.names) == (["a", "b", "c"], ["freq"])


def test_no_outcome_keeps_the_clinical_columns(build, refused, tmp_path):
    arguments = ["--features", save(tmp_path / "f.csv", table(x="1|2"))]
    arguments += ["--clinical", save(tmp_path / "c.csv", table(age="50|NA"))]
    assert "--no-outcome" in refused(*arguments)
    cohort = build(*arguments, "--no-outcome")
    assert (cohort.outcome, cohort.clinical["age"]) == (None, ["50", ""])


def test_an_input_is_never_overwritten(cli, tmp_path):
    path = save(tmp_path / "f.csv", table(x="1|2"))
    cli("cohort-build", "--features", path, "-o", path, status=2)
    assert path.read_text() == table(x="1|2")


def test_slides_count_by_their_tissue_where_all_are_known(build, slide, tmp_path):
    files = [slide("a1", area=30, x=1, same=0.1), slide("a2", area=10, x=5, same=0.1)]
    files += [slide("b1", area=30, x=1, same=0.1), slide("b2", area=None, x=5, same=0.1)]
    clinical = save(
        tmp_path / "c.csv", "case_id,slide_id,time,event\nA,a1,1,1\nA,a2,1,1\nB,b1,2,0\nB,b2,2,0\n"
    )
    cohort = build("--features", *files, "--clinical", clinical)
    assert (cohort.patient_id, image(cohort)) == (["A", "B"], {"x": [2, 3], "same": [0.1, 0.1]})
    by_table = save(tmp_path / "f.csv", "patient,tissue_area_mm2,x\nA,30,1\nA,10,5\n")
    assert image(build("--features", by_table))["x"] == [2]


@pytest.mark.parametrize(
    "features",
    [
        "slide,x\nTCGA-AA-0001-01Z-00-DX1,1\nTCGA-AA-0001-01A-01-TS1,9\nTCGA-AA-0001-06Z-00-DX1,9\n",
        "patient,sample_type,x\nA,Primary Tumor,1\nA,Normal,9\nA,Metastasis,9\nB,Normal,9\n",
    ],
)
def test_unlike_slides_are_not_averaged_without_a_sheet(build, tmp_path, features):
    assert image(build("--features", save(tmp_path / "f.csv", features))) == {"x": [1]}


def test_slides_may_be_numbered_within_patients(build, tmp_path):
    features = save(tmp_path / "f.csv", "patient,slide,x\nA,1,1\nA,2,2\nB,1,3\n")
    assert image(build("--features", features)) == {"x": [1.5, 3]}


def test_a_copied_slide_leaves_its_patient_the_others(build, slide, tmp_path):
    rng = np.random.default_rng(0)
    first, second, third = ({f"x{at}": rng.random() for at in range(20)} for _ in range(3))
    files = [slide("a1", **first), slide("a2", **second), slide("b", **first), slide("b2", **third)]
    sheet = save(tmp_path / "slides.csv", "slide_id,patient_id\na1,A\na2,A\nb,B\nb2,B\n")
    cohort = build("--features", *files, "--slides", sheet)
    assert cohort.header.slides == {"A": ["a1", "a2"], "B": ["b2"]}
    assert cohort.image.values[1].tolist() == list(third.values())


def test_each_family_and_table_is_a_block(build, slide, tmp_path):
    files = [slide("A", freq=1), slide("A", "nuclei", size=2), save(tmp_path / "mine.csv", table(x="1"))]
    assert list(build("--features", *files).image_blocks) == ["codewords", "nuclei", "table"]
    files.append(save(tmp_path / "theirs.csv", table(y="1")))
    assert list(build("--features", *files).image_blocks)[2:] == ["mine", "theirs"]


def test_several_endpoints_keep_each_ones_patients(build, tmp_path):
    clinical = table(os_days="1|2||", os_event="1|0||", pfs_months="|3|4|", pfs_event="|1|0|")
    arguments = [
        "--features",
        save(tmp_path / "f.csv", table(x="1|2|3|4")),
        "--clinical",
        save(tmp_path / "c.csv", clinical),
    ]
    cohort = build(*arguments, "--endpoints", "os", "pfs")
    assert cohort.patient_id == ["A", "B", "C"]
    for name, event in zip(cohort.endpoints, ("os_event", "pfs_event"), strict=True):
        one, alone = cohort.for_endpoint(name, tmp_path), build(*arguments, "--event", event)
        assert (one.patient_id, one.header.time_unit) == (alone.patient_id, alone.header.time_unit)
        np.testing.assert_equal(vars(one.outcome), vars(alone.outcome))


def test_exclusions_that_follow_the_outcome_reach_the_header(build, tmp_path):
    rows = "".join(f"P{n},{'' if n < 10 else n % 7},{n + 1},{int(n < 12)}\n" for n in range(60))
    both = save(tmp_path / "t.csv", "patient,x,time,event\n" + rows)
    (caution,) = build("--features", both, "--clinical", both).header.cautions
    assert "10 of 10 had the event" in caution


def test_huge_values_get_one_line(refused, slide, tmp_path):
    assert "`x` reaches 1e+200" in refused("--features", save(tmp_path / "f.csv", table(x="1|1e200")))
    assert "`x` reaches 1e+308" in refused("--features", slide("a", x=-1e308))


def test_rows_are_told_apart_by_their_samples_and_weighted_by_their_tiles(build, tmp_path):
    rows = ["A,A_T1,10,1", "A,A_T2,30,5", "A,A_N,50,90", "B,B_T,20,7", "C,C_N,20,8"]
    (tmp_path / "f.csv").write_text("\n".join(["patient_id,sample_id,n_tiles,x", *rows]))
    cohort = build("--features", tmp_path / "f.csv")
    assert (cohort.patient_id, cohort.image.values[:, 1].tolist()) == (["A", "B"], [4, 7])
