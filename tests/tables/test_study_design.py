"""Several endpoints, the sets, and which slides stand for a patient."""

import pytest

from histomine.shared.tables.account import Account
from histomine.shared.tables.identifiers import unmangled
from histomine.shared.tables.options import TableOptions
from histomine.shared.tables.slide_sheet import read_slide_sheet
from histomine.shared.tables.specimens import sample_code
from histomine.shared.tables.study import check_study, join_study
from histomine_schemas.errors import InputError, UsageError
from tests.tables.studies import join, left_out, save, table

ENDPOINTS = table(
    OS_MONTHS="10|20|NA|40",
    OS_STATUS="1:DECEASED|0:LIVING|0:LIVING|0:LIVING",
    pfi_days="5||7|8",
    PFI="2|1|1|2",
)


def check(folder, sheet, clinical=None, **options):
    rows = read_slide_sheet(save(folder / "slides.csv", sheet))
    return check_study(
        rows, clinical and save(folder / "clinical.csv", clinical), None, TableOptions(**options)
    )


@pytest.mark.parametrize(
    "options",
    [
        {"endpoints": ("OS", "PFI=2")},
        {"endpoints": ("OS", "PFI"), "event_value": ("2",)},
        {"endpoints": ("pfi_days:PFI=2", "OS"), "event": "OS_STATUS"},
    ],
)
def test_each_endpoint_has_its_own_patients_unit_and_coding(tmp_path, options):
    study, account = join(tmp_path, clinical=ENDPOINTS, **options)
    first, second = study.clinical.endpoints
    assert (first.name, first.unit, second.name, second.unit) == ("OS", "months", "PFI", "days")
    assert first.by_patient == {"A": (10, True), "B": (20, False), "D": (40, False)}
    assert second.by_patient == {"A": (5, True), "C": (7, False), "D": (8, True)}
    assert (study.patients, account.exclusions) == (["A", "B", "C", "D"], [])
    assert "PFI is analysed without 1 of the patients (no follow-up time)." in account.choices


def test_two_endpoints_may_have_the_same_values(tmp_path):
    clinical = table(os_days="1|2", os="1|0", dss_days="1|2", dss="1|0")
    assert len(join(tmp_path, clinical=clinical, endpoints=("OS", "DSS"))[0].clinical.endpoints) == 2


def test_an_unknown_or_repeated_endpoint_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no endpoints named `DSS`.*OS_MONTHS:OS_STATUS or pfi_days:PFI"):
        join(tmp_path, clinical=ENDPOINTS, endpoints=("OS", "DSS"))
    with pytest.raises(UsageError, match="twice"):
        join(tmp_path, clinical=ENDPOINTS, endpoints=("OS", "os"))


@pytest.mark.parametrize("others", ["", "x.svs,X,codebook\n"])
def test_each_set_means_the_same_whatever_the_other_rows_say(tmp_path, others):
    sheet = "path,patient,set\na.svs,A,\nb.svs,B,analysis\nc.svs,C,discovery\nd.svs,D,validation\nd2.svs,D,\n"
    result = check(tmp_path, sheet + others)
    assert "".join(row.slide_id for row in result.slides if row.trains_codebook) == "ac" + others[:1]
    assert [row.slide_id for row in result.slides if row.is_analysed] == ["a", "b", "c", "d", "d2"]
    assert result.sets == dict.fromkeys("ABC", "discovery") | {"D": "validation"}


def test_a_clinical_column_keeps_validation_slides_from_the_codebook(tmp_path):
    clinical = table(time="1|2|3|4", event="1|0|1|0", split="Train|test||validation")
    sheet = "path,patient,set\na.svs,A,\nb.svs,B,\nb2.svs,B,codebook\nc.svs,C,\nd.svs,D,\n"
    result = check(tmp_path, sheet, clinical, set_column="split")
    assert [row.slide_id for row in result.slides if row.trains_codebook] == ["a", "c"]
    options, expression = (
        TableOptions(set_column="split"),
        save(tmp_path / "e.csv", table(TP53="1.5|2.5|3.5|4.5")),
    )
    for subset, members, genes, others in (
        ("discovery", ["A", "C"], [1.5, 3.5], ["B", "D"]),
        ("validation", ["B", "D"], [2.5, 4.5], ["A", "C"]),
    ):
        account = Account()
        study = join_study("ABCD", {}, tmp_path / "clinical.csv", expression, options, account, subset=subset)
        assert (study.patients, study.expression.values.ravel().tolist()) == (members, genes)
        assert left_out(account, " set") == others
    assert check_study([], tmp_path / "clinical.csv", None, options).has_validation


@pytest.mark.parametrize(
    ("sheet", "split", "cause"),
    [
        ("a.svs,A,discovery\nb.svs,A,validation", "|", "A is marked both"),
        ("a.svs,A,discovery\nb.svs,B,", "test|train", "A is marked both"),
        ("a.svs,A,\nb.svs,B,", "train|2", "line 3 has `2` in the column `split`"),
        ("a.svs,A,\nb.svs,B,", "test|test", "No patient of the cohort is in the discovery set"),
    ],
)
def test_sets_that_cannot_hold_are_refused(tmp_path, sheet, split, cause):
    with pytest.raises((InputError, UsageError), match=cause):
        check(
            tmp_path,
            f"path,patient,set\n{sheet}",
            table(time="1|2", event="1|0", split=split),
            set_column="split",
        )


SLIDE_ROWS = "case_id,slide_id,time,event\nP,a.svs,1,1\nP,b.svs,1,1\nQ,c.svs,2,0\n"


def test_slides_find_their_patient_in_the_clinical_table(tmp_path):
    result = check(tmp_path, "path\na.svs\nb.svs\nc.svs\n", SLIDE_ROWS)
    assert [row.patient_id for row in result.slides] == ["P", "P", "Q"]
    assert result.lines[-1] == "The tables give 2 patients, 1 event."


def test_a_table_of_slides_that_names_no_patients_is_refused_if_people_repeat(tmp_path):
    def read(people):
        rows = [
            f"S{n},{person % 40 + 1},{int(person % 3 == 0)},{40 + person * 7 % 43}"
            for n, person in enumerate(people)
        ]
        slides = [f"S{n}" for n in range(len(people))]
        return join(tmp_path, clinical="\n".join(["slide_id,time,event,age", *rows]), patients=slides)[0]

    assert len(read(range(300)).patients) == 300
    with pytest.raises(InputError, match=r"same outcome and `age`.*column named patient_id"):
        read([*range(40), *range(12)])


def test_numbered_slides_do_not_pass_for_numbered_patients(tmp_path):
    result = check(
        tmp_path, "path\n1.svs\n2.svs\n3.svs\n", "case_id,slide_id,time,event\n1,1,5,1\n1,2,5,1\n2,3,9,0\n"
    )
    assert [row.patient_id for row in result.slides] == ["1", "1", "2"]


@pytest.mark.parametrize("column", ["case_id", "Subject", "MRN"])
def test_rows_matched_by_slide_never_count_a_patient_twice(tmp_path, column):
    clinical = SLIDE_ROWS.replace(".svs", "").replace("case_id", column)
    with pytest.raises(InputError, match="would count patient `P` 2 times"):
        join(tmp_path, clinical=clinical, patients="abc")
    with pytest.raises(InputError, match="leave out --id"):
        check(tmp_path, "path\na.svs\nb.svs\nc.svs\n", clinical, id="slide_id")


@pytest.mark.parametrize(
    ("sheet", "kept"),
    [
        (
            "path\nTCGA-AA-0001-01Z-00-DX1.svs\nTCGA-AA-0001-01Z-00-DX2.svs\nTCGA-AA-0001-01A-01-TS1.svs",
            [1, 2],
        ),
        (
            "path\nTCGA-AA-0001-01A-01-BSA.1f.svs\nTCGA-AA-0001-06Z-00-DX1.svs\nTCGA-AA-0001-11A-01-TS1.svs",
            [0],
        ),
        ("path\nTCGA-AA-0001-06Z-00-DX1.svs\nTCGA-AA-0002-01A-01-TS1.svs", [0, 1]),
        ("path,patient,Sample Type\na.svs,P,Tumor\nb.svs,P,Liver metastasis\nc.svs,Q,Normal", [0]),
        ("path,patient,preservation\na.svs,P,FFPE\nb.svs,P,Frozen", [0]),
        ("path,patient,prep\na.svs,P,FFPE\nb.svs,P,frozen", [0]),
        ("path,patient,slide_type\na.svs,P,DX\nb.svs,P,TS1", [0]),
        ("path,patient,tissue\na.svs,P,Tumor\nb.svs,P,Benign\nc.svs,Q,Benign", [0, 2]),
        ("path,patient,origin\na.svs,P,primary\nb.svs,P,metastasis of primary", [0]),
        ("path,patient\nP1-N.svs,P\nP1-T.svs,P\nP1_frozen.svs,P\nQ_normal.svs,Q", [1]),
        ("path,patient\nnormal_1.svs,P\ntumor_2.svs,Q\ntumor_3.svs,Q", [0, 1, 2]),
        ("path,patient,is_ffpe\na.svs,P,false\nb.svs,P,true", [1]),
        ("path,patient,is_tumor\na.svs,P,1\nb.svs,P,0\nc.svs,Q,0", [0]),
        ("path,patient,tumor\na.svs,P,1\nb.svs,P,1\nc.svs,Q,0", [0, 1, 2]),
        ("path,patient,sample_type_id\na.svs,P,01\nb.svs,P,11", [0]),
        ("path,patient,tissue\na.svs,P,HCC\nb.svs,P,para-carcinoma\nc.svs,P,lymph node", [0]),
        ("path,patient,source\na.svs,P,LUAD\nb.svs,P,normal lung", [0]),
        ("path,patient,taken\na.svs,P,post-treatment\nb.svs,P,pre-treatment", [1]),
        ("path,patient\n3 Oct_normalised.svs,P\nP_A1.svs,P\nP_N1.svs,P", [0, 1, 2]),
    ],
)
def test_unlike_slides_of_a_patient_are_left_out(tmp_path, sheet, kept):
    result = check(tmp_path, sheet)
    assert [at for at, row in enumerate(result.slides) if row.is_analysed] == kept
    assert all(row.trains_codebook == row.is_analysed for row in result.slides)


def test_the_clinical_table_tells_a_slide_of_normal_tissue(tmp_path):
    clinical = "case_id,slide,tissue_type,time,event\nP,a,Tumor,1,1\nP,b,Normal,1,1\n"
    result = check(tmp_path, "path\na.svs\nb.svs\n", clinical)
    assert "Left out 1 slide (normal tissue or a control, by its sample type): b." in result.lines


@pytest.mark.parametrize(
    ("text", "code"),
    [("Non-tumour", 11), ("Normal-like", 0), ("non-metastatic", 1), ("Recurrent Tumor", 2), ("abnormal", 0)],
)
def test_kinds_of_tissue_are_read_from_whole_words(text, code):
    assert sample_code(text) == code


def test_ids_that_r_rewrote_match_only_where_one_id_fits(tmp_path):
    assert unmangled(["X1A", "P.2", "X3", "3", "a.b"], ["1A", "P-2", "3", "a-b", "a b"]) == {
        "X1A": "1A",
        "P.2": "P-2",
    }
    study, account = join(tmp_path, clinical="id,time,event\n1A,1,1\nB,2,0\n", patients=["X1A", "B"])
    assert study.patients == ["B", "X1A"]
    assert "1 id matched as R rewrites them: 1A is X1A." in account.choices


def test_samples_of_one_person_are_refused_but_censoring_on_one_day_is_not(tmp_path):
    ids = [f"S{n}" for n in range(60)]
    twice = [f"{name},F{n // 2},{n // 2 + 1},1" for n, name in enumerate(ids)]
    with pytest.raises(InputError, match="same outcome and `Fall`"):
        join(tmp_path, clinical="\n".join(["Schnitt,Fall,time,event", *twice]), patients=ids)
    closed = [f"{name},2020-01-{n // 2 + 1:02},{99 - n // 2},0" for n, name in enumerate(ids)]
    study, _ = join(tmp_path, clinical="\n".join(["slide_id,surgery,time,event", *closed]), patients=ids)
    assert len(study.patients) == 60
