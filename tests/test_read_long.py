"""Long tables, and the words that mean missing."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import assert_refused, lines, read

from hdlssstat.errors import OptionError

WIDE = pd.DataFrame(
    np.random.default_rng(0).normal(size=(6, 4)),
    [f"0{i}" for i in range(1, 7)],
    ["IL6", "TNF", "1.10", "HGF"],
)
LABELS = dict(zip(WIDE.index, "ababab", strict=True))
NAMES = ("SampleID", "Assay", "NPX")
LONG = WIDE.rename_axis(index=NAMES[0], columns=NAMES[1]).stack().reset_index(name=NAMES[2])
LONG["class"] = LONG["SampleID"].map(LABELS)


def csv(frame):
    return frame.to_csv(index=False)


@given(st.permutations(range(24)), st.integers(0, 3), st.sampled_from(["csv", "parquet"]))
def test_any_order_of_lines_gives_the_wide_table(order, lost, ending):
    file = getattr(LONG.iloc[order[lost:]], f"to_{ending}")(index=False)
    data, expected = read(file, "class", f"long.{ending}", long=NAMES), WIDE.to_numpy().copy()
    expected.flat[order[:lost]] = np.nan
    assert data.endog.to_dict() == LABELS
    np.testing.assert_array_equal(data.exog.loc[WIDE.index, WIDE.columns], expected)


@pytest.mark.parametrize("names", [NAMES, ("R.FileName", "PG.ProteinGroups", "Q"), ("u", "v", "w")])
@pytest.mark.parametrize(("label", "features"), [(None, None), ("class", None), (None, ["IL6"])])
def test_a_long_table_is_refused_however_many_columns_it_has(names, label, features):
    table = LONG.assign(SampleID="s" + LONG["SampleID"])
    more = {f"note{k}": table[NAMES[k % 2]].factorize()[0] + k for k in range(40)}
    more |= {f"flag{k}": "pass" for k in range(40)}
    table = pd.concat([pd.DataFrame(more), table.set_axis([*names, "class"], axis=1)], axis=1)
    assert_refused('long=("{}", "{}", "{}")'.format(*names), csv(table), label, features=features)


def test_two_columns_whose_names_cross_show_a_long_table():
    for is_long, names, pairs in (
        (True, "sample,gene", "ax ay az bx by bz cx cy cz " * 4),
        (False, "sample,gene", "ax ay az bx by bz cx cy cz " * 5),  # too many for replicate wells
        (True, "sample,gene", "ax ay bx by cx dy"),
        (False, "sample,gene", "ax ay bx cx dy"),  # hardly crossed
        (False, "sample,gene", "aw ax by bz cw cx"),  # too few genes come again
        (False, "sample,gene", "ax ay bx by ax"),  # two samples, and a fifth of the rows repeat
        (True, "u,v", "ax ay az bx by bz cx cy cz"),
        (False, "u,v", "ax ay az bx by bz 1x 1y 1z 2x 2y 2z"),  # u is half numbers
    ):
        file = lines([names, "w"], *([*p, k] for k, p in enumerate(pairs.split())))
        assert_refused("It is a long table" if is_long else "`label` names 'tumour'", file)
    assert_refused('"Assay", "NPX")', csv(LONG.assign(NPX=1)[[*NAMES]]))  # no value varies
    for marks in ("SampleID,OlinkID,NPX", "Run,Precursor.Id,Precursor.Normalised"):  # signatures
        assert_refused("It is a long table", f"{marks}\na,x,1\n", samples="rows")
    assert len(read(csv(LONG), None, samples="rows", exclude="Assay").exog) == 24


def test_visits_of_patients_and_factors_of_a_study_are_no_long_table():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 5))).add_prefix("g")
    about = {"patient": list("pqrs") * 3, "visit": np.repeat(list("xyz"), 4), "y": ["a", "b"] * 6}
    assert read(csv(table.assign(**about)), "y", groups="patient").exog.shape == (12, 5)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(18, 4))).add_prefix("g")
    table = table.assign(sample_type=list("pqr") * 6, marker=np.repeat(["high", "low"], 9))
    assert read(csv(table), "marker").exog.shape == (18, 4)


def test_a_repeated_pair_is_refused_unless_it_is_an_unlabelled_control():
    file = csv(pd.concat([LONG, LONG[1:2]]).assign(Index=range(25)))
    assert_refused("Line 26 has 'TNF' of sample '01'", file, "class", long=NAMES)
    assert read(file, "class", long=NAMES, exclude="TNF").exog.shape == (6, 3)
    assert read(file, "class", long=NAMES, exclude="01").exog.shape == (5, 4)
    control = LONG[:4].assign(SampleID="pool", **{"class": ""})
    data = read(csv(pd.concat([control, LONG, control]).assign(plate=1)), "class", long=NAMES)
    np.testing.assert_array_equal(data.exog, WIDE)
    for phrase in ("It is a long table", "of the long table: 'plate'", "have no label: 'pool'"):
        assert phrase in data.description


def test_olinks_index_keeps_two_wells_of_a_sample_apart():
    table = pd.concat([LONG.assign(Index=1), LONG[:4].assign(Index=2, NPX=9.5)]).assign(OlinkID="x")
    file = csv(table)
    np.testing.assert_array_equal(read(file, None, long=NAMES).exog, [*WIDE.to_numpy(), [9.5] * 4])
    assert_refused('groups="SampleID"', file, "class", long=NAMES)


def test_what_is_said_of_a_sample_must_be_constant_within_it():
    table = LONG.assign(age=np.repeat(range(40, 46), 4), patient=np.repeat(list("ppqrst"), 4))
    data = read(csv(table), "class", long=NAMES, covariates="age", groups="patient")
    assert list(data.covariates["age"]) == list(range(40, 46)) and "".join(data.groups) == "ppqrst"
    assert_refused('groups="patient"', csv(table), "class", long=NAMES)
    table.loc[5, "class"] = "a"
    assert_refused("'class' has several values for sample '02'", csv(table), "class", long=NAMES)


def test_long_must_name_three_columns_of_the_file():
    for long in ("NPX", NAMES[:2], ("Assay", "Assay", "NPX")):
        assert_refused("three columns", csv(LONG), None, long=long, error=OptionError)
    assert_refused("Did you mean 'Assay'", csv(LONG), None, long=("SampleID", "Asay", "NPX"))
    nameless = LONG.replace({"Assay": {"IL6": ""}})
    assert_refused("Line 2 … two names", csv(nameless), None, long=NAMES)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize("form", ["rows", "columns", "long"])
def test_named_words_are_missing(form, ending):
    wide, long = WIDE.map(repr), LONG.assign(NPX=LONG["NPX"].map(repr))
    wide.iloc[1, 1] = long.loc[5, "NPX"] = "Undetermined"
    wide = wide.assign(**{"class": list("ababab")}).rename_axis("sample")
    tables = {"rows": wide.reset_index(), "columns": wide.T.reset_index(names="gene"), "long": long}
    table, options = tables[form], {"long": NAMES if form == "long" else None}
    if ending == "parquet":  # only a column with a word in it is stored as text
        table = table.astype(dict.fromkeys(["IL6", "1.10", "HGF"] * (form == "rows"), float))
        file = (table.set_index("gene") if form == "columns" else table).to_parquet()
    else:
        mentions = f'Line {7 if form == "long" else 3} … na_values="Undetermined"'
        assert_refused(mentions, file := csv(table), "class", **options)
    data = read(file, "class", f"data.{ending}", na_values=["undetermined", "<LOD"], **options)
    np.testing.assert_array_equal(data.exog, WIDE.replace(WIDE.iloc[1, 1], np.nan))


def test_a_named_number_is_missing_among_the_features_alone():
    data = read("sample,y,g,h\ns1,0,0,2\ns2,1,40.0,0.0\ns3,?,3,4\n", "y", na_values=[0, "40", "?"])
    np.testing.assert_array_equal(data.exog, [[np.nan, 2], [np.nan, np.nan], [3, 4]])
    assert list(data.endog[:2]) == [0, 1] and pd.isna(data.endog.iloc[2])
