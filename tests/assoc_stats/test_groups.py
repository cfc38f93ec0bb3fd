import pytest

from histomine.assoc_stats.groups import two_groups


@pytest.mark.parametrize(
    ("name", "low", "high", "neither"),
    [
        ("x", "pT2a|T1|ypT1mi|cT2|t1c|T 2|pT1b(m)|pT2N0M0|T1-2", "T3|pT4d|ypT3 N1|T3/4", "TX|Tis|T0||T2-3"),
        ("PATH_T_STAGE", "1|2.0|2a|T1", "3|4b", "X"),
        ("pT", "1|2", "3", "9"),
        ("x", "G1|g2|Grade 2|grade II|Grade 2 of 3", "G3|Grade III|G4|G3: Poorly differentiated", "GX|G2/3"),
        ("tumorGrade", "1|2.0|II|low|Intermediate grade", "3|III|High Grade", "[Not Available]"),
        ("x", "Well differentiated|moderately-differentiated", "Poorly differentiated|undifferentiated", ""),
        ("ajcc_pathologic_tumor_stage", "Stage IA|Stage IIB|STAGE I", "Stage IIIA|Stage IV", "[Discrepancy]"),
        ("ER", "Negative|negative ", "Positive|POSITIVE", "NA|Unknown|"),
        ("smoker", "0|0.0", "1", ""),
        ("grade", "low", "high", ""),
        ("性别", "女", "男", ""),
    ],
)
def test_spellings_fall_in_the_right_group(name, low, high, neither):
    expected = {
        value: group for values, group in ((low, 0), (high, 1), (neither, -1)) for value in values.split("|")
    }
    comparison, groups = two_groups(name, list(expected))
    assert dict(zip(expected, groups.tolist(), strict=True)) == expected
    assert sum(comparison.sizes) + sum(comparison.left_out.values()) == len(expected)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("gleason_grade", "3|4|6|7|8"),
        ("grade_group", "1|2|3|4|5"),
        ("batch", "1|2|3|4"),
        ("n_stage", "0|1|2|3"),
        ("t", "1|2|3|4|12|40"),
        ("site", "A|B|C"),
        ("sex", "F|f|"),
    ],
)
def test_other_columns_make_no_groups(name, values):
    assert two_groups(name, values.split("|")) is None


def test_labels_name_the_levels_present():
    assert two_groups("grade", ["G1", "G2", "G3"])[0].labels == ("G1-2", "G3")
