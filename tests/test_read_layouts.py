"""Tables as people save them: the clean file's result, or a message that names the cause."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdlssstat.errors import DataError, OptionError
from hdlssstat.readers import read

CLEAN = "sample,tumour,g1,g2\ns1,a,1.5,-2\ns2,b,0.25,2000.5\ns3,a,3,4.5\ns4,b,7.125,1e-3\n"
TURNED = "gene,s1,s2,s3,s4\ntumour,a,b,a,b\ng1,1.5,0.25,3,7.125\ng2,-2,2000.5,4.5,1e-3\n"
GENES = TURNED.replace("tumour,a,b,a,b\n", "")
VALUES = [[1.5, -2], [0.25, 2000.5], [3, 4.5], [7.125, 0.001]]


@pytest.fixture
def load(tmp_path):
    def load(content, label="tumour", sheet=None, **options):
        (tmp_path / "d.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        if sheet is not None:
            options["sample_sheet"] = tmp_path / "sheet.csv"
            options["sample_sheet"].write_text(sheet)
        return read(tmp_path / "d.csv", label, **options)

    return load


def assert_clean(data, labels="abab"):
    assert list(data.exog.columns) == ["g1", "g2"]
    assert data.exog.to_numpy().tolist() == VALUES
    assert list(data.endog) == list(labels)


def measurements(rows=12, counts=False):
    random = np.random.default_rng(0)
    values = random.poisson(5000, (rows, 8)) if counts else random.normal(size=(rows, 8))
    return pd.DataFrame(values).add_prefix("g").assign(tumour=list("ab") * (rows // 2))


CHANGES = {
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": lambda text: text.replace(",", "\t").replace(".", ","),
    "thousands": lambda text: text.replace("2000.5", '"2,000.5"'),
    "byte-order mark": lambda text: "\ufeff" + text,
    "Windows line ends": lambda text: text.replace("\n", "\r\n"),
    "titles": lambda text: "A study, of tumours\nExported:,2024\n\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n,,,\n \n"),
    "spaces": lambda text: text.replace(",", " , ").replace("\n", "\xa0\n"),
    "quotes and spaces": lambda text: text.replace(",a,", ', "a" ,'),
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "letter case": lambda text: text.replace("tumour", "Tumour "),
    "minus signs": lambda text: text.replace("-2", "−2"),
    "short header": lambda text: text.split(",", 1)[1],
    "write.table": lambda text: text.split(",", 1)[1].replace(",", " "),
    "write.table with decimal commas": lambda text: re.sub(
        r"\b[a-z]\w*", r'"\g<0>"', text.split(",", 1)[1].replace(",", " ").replace(".", ",")
    ),
    "footnotes": lambda text: text + "\nValues are log2 ratios\nExported in May\n",
    "empty first column": lambda text: "".join(f",{line}\n" for line in text.split()),
    "empty corner": lambda text: "," + text.split(",", 1)[1],
}


@pytest.mark.parametrize("text", [CLEAN, TURNED], ids=["rows", "columns"])
@pytest.mark.parametrize("change", CHANGES)
def test_untidy_files_give_the_clean_result(load, text, change):
    data = load(CHANGES[change](text))
    assert_clean(data)
    assert list(data.exog.index) == ["s1", "s2", "s3", "s4"]


@given(st.permutations(range(4)))
def test_column_order_changes_nothing(tmp_path_factory, order):
    path = tmp_path_factory.getbasetemp() / "order.csv"
    rows = np.array([line.split(",") for line in CLEAN.split()])
    path.write_text("\n".join(map(",".join, rows[:, order])))
    data = read(path, "tumour")
    assert data.exog.loc[["s1", "s2", "s3", "s4"], ["g1", "g2"]].to_numpy().tolist() == VALUES
    assert "".join(data.endog) == "abab"


def test_the_description_says_how_the_file_was_read(load):
    text = "Title\n" + CLEAN.replace("sample,", "sample,site,").replace("\ns", "\nX")
    for k in "1234":
        text = text.replace(f"X{k},", f"s{k},north,")
    assert load(CHANGES["decimal commas"](text)).description == (
        "Read d.csv: 4 samples by 2 features. It is text separated by semicolons, with a decimal "
        "comma. The header is line 2; what is above it is left out. Samples are in rows. Sample "
        "ids come from the column 'sample'. Left out as text: 'site'. Labels come from the "
        "column 'tumour'."
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("4.5", "about 4"), "Line 4 holds 'about 4' for 'g2' of sample 's3'"),
        (TURNED.replace("4.5", "#DIV/0!"), "Line 4 holds '#DIV/0!' for 'g2' of sample 's3'"),
        (TURNED.replace("g1,1.5", "g1,ND") + "g3,1,2,3,4\ng4,ND,2,3,4\n", "'ND' for 'g1'"),
        (CLEAN.replace("4.5", "4_5"), "'4_5'"),
        (CLEAN.replace("4.5", '"4,5"'), "decimal mark"),
        ("tumour,g,h\na,1.5,5%\nb,2.5,7%\n", "'5%'"),
        (CLEAN.replace("\ns1", "\n,,mg,mg\ns1"), "units"),
        (CLEAN[:-6], "Line 5, which starts with 's4', has 3 fields"),
        (CLEAN + "s5", "Line 6, which starts with 's5', has 1 field"),
        (CLEAN.replace("4.5", "4,5"), "Line 4, which starts with 's3', has 5 fields"),
        (CLEAN.replace("s2", '"s2'), "Line 3 has a quotation mark"),
        (CLEAN.split("\n", 1)[1], "should be the header"),
        ("4,0,17\n2,1,30\n", "should be the header"),
        (CLEAN.replace("sample,tumour,g1,g2", "tumour,g1,g2,"), "one cell short"),
        (CLEAN.replace("tumour", "tumor"), "Did you mean 'tumor'"),
        (CLEAN.replace("g1", "tumour"), "there 2 times"),
        (CLEAN.replace("s3", "tumour"), 'samples="rows"'),
        (GENES.replace("s1,s2,s3,s4", "a,b,a,b"), 'label="header"'),
        (CLEAN.split("\n")[0], "no rows of data"),
        ("", "nothing in it"),
    ],
)
def test_faults_are_named(load, text, message):
    with pytest.raises(DataError, match=f"^d.csv: .*{message}"):
        load(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("stated", ["utf-8", "cp1252"])
def test_a_byte_order_mark_gives_the_encoding(load, encoding, stated):
    content = ("\ufeff" + CLEAN.replace(",a,", ",é,")).encode(encoding)
    assert_clean(load(content, encoding=stated), "ébéb")


def test_other_encodings_are_named_by_the_user(load):
    content = CLEAN.replace(",a,", ",é,").encode("cp1252")
    with pytest.raises(DataError, match='encoding="cp1252"'):
        load(content)
    assert_clean(load(content, encoding="cp1252"), "ébéb")


@pytest.mark.parametrize(("separator", "mark", "other"), [("\t", ",", "."), (";", ".", ",")])
def test_thousands_are_not_guessed_at(load, separator, mark, other):
    text = f"tumour g\na 1{mark}234\nb 15\n".replace(" ", separator)
    with pytest.raises(DataError, match="decimal or a number of thousands"):
        load(text)
    assert list(load(text, decimal=mark).exog["g"]) == [1.234, 15]
    assert list(load(text, decimal=other).exog["g"]) == [1234, 15]


@pytest.mark.parametrize("word", ["", "NA", "NaN", ".", "#N/A", "null"])
def test_missing_numbers(load, word):
    values = load(CLEAN.replace("4.5", word)).exog
    np.testing.assert_array_equal(values["g2"], [-2, 2000.5, np.nan, 0.001])


@pytest.mark.parametrize(("separator", "number"), [(";", "1.5"), (";", "1,5"), ("\t", "1,5")])
def test_the_first_decimal_may_come_late(load, separator, number):
    text = "tumour g h\n" + "a 1 2\n" * 600 + f"b {number} 2\n"
    assert load(text.replace(" ", separator)).exog["g"].iloc[-1] == 1.5


def test_true_and_false_are_ones_and_zeros(load):
    data = load("tumour,g,smoker\na,1.5,TRUE\nb,2,false\na,3,NA\n")
    np.testing.assert_array_equal(data.exog["smoker"], [1, 0, np.nan])
    assert "Read as 1 for true and 0 for false: 'smoker'" in data.description


def test_a_sample_with_no_values_is_still_a_sample(load):
    data = load(TURNED.replace("7.125", "NA").replace("1e-3", ""))
    assert list(data.endog) == list("abab")


def test_ranks_and_a_late_run_of_numbers_are_not_dropped_as_ids(load):
    ranks = measurements().iloc[:, :8].rank().astype(int).assign(tumour=list("ab") * 6)
    assert load(ranks.to_csv(index=False)).exog.shape == (12, 8)
    with pytest.raises(DataError, match="ids=False if it is a feature"):
        load(measurements().assign(score=ranks["g0"]).rename(index="s{}".format).to_csv())


def test_a_total_is_left_out_but_a_feature_of_that_name_is_not(load):
    assert_clean(load(CLEAN + "Total,,11.875,2003.001\n"))
    assert list(load(TURNED + "Total,9,9,9,9\n").exog.columns) == ["g1", "g2", "Total"]


@pytest.mark.parametrize(
    ("header", "label"),
    [("GENES,a,b,a,b", "header"), ("tumour,a,b,a,b", "tumour"), ("gene,a,b,a.1,b.1", "header")],
)
def test_labels_in_the_header(load, header, label):
    assert_clean(load(GENES.replace("gene,s1,s2,s3,s4", header), label))


def test_numeric_gene_ids_and_descriptions_are_no_samples(load):
    data = load("clone,Description,0,1,0,1\n83,kinase,1,2,3,4\n164,,5,6,7,8\n", "header")
    assert data.exog.to_dict("list") == {"83": [1, 2, 3, 4], "164": [5, 6, 7, 8]}
    assert list(data.endog) == [0, 1, 0, 1]


@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize(
    ("name", "place", "ids"),
    [
        *[(name, 3, [7, 90, 3] * 4) for name in ("ID", "Patient No.", "SampleID", "USUBJID")],
        ("", 0, range(50, 2, -4)),
        ("biopsy", 0, [3, 1, 2, *range(4, 13)]),
        ("biopsy", 9, [f"{k * k:04}" for k in range(12)]),
    ],
)
def test_numeric_ids_are_never_features(load, counts, name, place, ids):
    frame = measurements(counts=counts)
    frame.insert(place, name, list(ids))
    data = load(frame.to_csv(index=False), groups=False)
    assert list(data.exog.columns) == [f"g{j}" for j in range(8)]
    assert list(data.exog.index) == list(map(str, ids))


def test_whole_numbers_that_may_be_ids_are_asked_about(load):
    frame = measurements().assign(biopsy=np.random.default_rng(0).permutation(99)[:12])
    for text in (frame.to_csv(index=False), frame.to_csv()):
        with pytest.raises(DataError, match='ids="biopsy"'):
            load(text)
        assert "biopsy" in load(text, ids=False).exog
        assert load(text, ids="biopsy").exog.shape == (12, 8)


def test_whole_numbers_that_stay_features_are_named(load):
    frame = measurements().assign(biopsy=[907, 12, 55] * 4, zeros=0)
    assert "kept as features: 'biopsy'. " in load(frame.to_csv()).description
    assert "kept as" not in load(frame.to_csv(), exclude="biopsy").description
    assert (
        "first feature is 'g0'" in load(measurements(counts=True).to_csv(index=False)).description
    )


def test_masses_are_names_beside_the_label(load):
    text = CLEAN.replace("g1,g2", "524.42,375.06")
    assert list(load(text).exog.columns) == ["524.42", "375.06"]
    assert load(text, None, features=["524.42", "375.06"]).exog.to_numpy().tolist() == VALUES
    with pytest.raises(DataError, match="should be the header"):
        load(CLEAN.split("\n", 1)[1], "a")


@pytest.mark.parametrize("name", ["Entrez_Gene_Id", "entrezgene_id", "Length", "Start"])
def test_numbers_that_describe_genes_are_no_sample(load, name):
    text = GENES.replace("gene,", f"gene,{name},").replace("g1,", "g1,7157,")
    text = text.replace("g2,", "g2,4609,")
    assert_clean(load(text, sheet=SHEET))
    assert load(text, None, features=["g1", "g2"]).exog.to_numpy().tolist() == VALUES


def test_genes_with_names_like_ids_stay_features(load):
    frame = measurements(counts=True).rename(columns={"g0": "ID1", "g1": "BID", "g2": "MID1"})
    assert load(frame.to_csv(index=False)).exog.shape == (12, 8)


def test_a_row_of_serial_numbers_is_no_feature(load):
    frame = measurements().assign(biopsy=range(101, 113)).rename(index="s{}".format)
    assert load(frame.T.to_csv()).exog.shape == (12, 8)
    assert load(frame.T.to_csv(), ids="biopsy").exog.index[0] == "101"
    with pytest.raises(DataError, match="`ids` names 'biospy'"):
        load(frame.T.to_csv(), ids="biospy")


def test_groups_and_excluded_names(load):
    frame = measurements().assign(family=np.repeat(range(6), 2), sample=list("ABCDEFGHIJKL"))
    for text in (frame.to_csv(index=False), frame.set_index("sample").T.to_csv()):
        data = load(text, groups="Family", exclude=["g0", "L"])
        assert list(data.groups) == list(frame["family"][:11])
        np.testing.assert_array_equal(data.exog, frame.iloc[:11, 1:8])
        with pytest.raises(DataError, match="`exclude` names 'g00'"):
            load(text, exclude="g00")


def test_repeated_names_are_kept_and_reported(load):
    data = load(TURNED.replace("g2", "g1").replace("s2", "s1"))
    assert data.exog.to_numpy().tolist() == VALUES
    assert "Several features are named 'g1'" in data.description
    assert "Several samples have the id 's1'" in data.description


def test_a_label_na_is_asked_about(load):
    text = CLEAN.replace(",a,", ",NA,")
    with pytest.raises(DataError, match="'NA' may be a missing value or the name of a class"):
        load(text)
    assert_clean(load(text, na_labels="class"), ["NA", "b"] * 2)
    assert list(load(text, na_labels="missing").endog.isna()) == [True, False] * 2


def test_labels_are_numbers_only_where_nothing_is_lost(load):
    assert_clean(load(CLEAN.replace(",a,", ",01,").replace(",b,", ",2,")), ["01", "2"] * 2)
    assert_clean(load(CLEAN.replace(",a,", ",10,").replace(",b,", ",2,")), [10, 2] * 2)


@pytest.mark.parametrize(
    ("first", "second"), [("Tumor", "tumor "), ("01", "1"), ("Tumor", "Tumor.")]
)
def test_similar_labels_are_asked_about(load, first, second):
    text = CLEAN.replace("s1,a", f"s1,{first}").replace("s3,a", f"s3,{second}")
    with pytest.raises(DataError, match=f"'{first}', '{second.strip()}' differ only"):
        load(text)
    assert_clean(load(text, similar_labels="merge"), [first, "b"] * 2)
    assert_clean(load(text, similar_labels="keep"), [first, "b", second.strip(), "b"])


SHEET = "age;array;Tumour\n50;s4;b\n61;s3;a\n47;s2;b\n39;s1;a\n"


def test_a_sheet_is_joined_by_id_and_strays_are_named(load):
    data = load(GENES, sheet=SHEET + "70;s9;a\n", groups="age")
    assert_clean(data)
    assert list(data.groups) == [39, 47, 61, 50]
    assert "In the sheet but not in the data: 's9'" in data.description
    with pytest.raises(DataError, match=r"1 sample is not in .*: 's2'\. Only in the sheet: 'S2'"):
        load(GENES, sheet=SHEET.replace("s2", "S2"))
    assert list(load(GENES, sheet=SHEET.replace("s2", "S2"), exclude="s2").endog) == list("aab")
    with pytest.raises(DataError, match=r"'s1' is in .* more than once"):
        load(GENES, sheet=SHEET + "39;s1;b\n")


def test_row_numbers_do_not_stand_in_for_ids(load):
    sheet = ",case,tumour\n1,4,b\n2,3,a\n3,2,b\n4,1,a\n"
    assert_clean(load(GENES.replace(",s", ","), sheet=sheet))


def test_numbers_in_a_sheet_do_not_turn_a_table_with_row_numbers(load):
    genes = measurements().drop(columns="tumour").iloc[:, :4].add_prefix("s")
    sheet = ",array,age,tumour\n0,sg0,4,a\n1,sg1,5,b\n2,sg2,6,a\n3,sg3,7,b\n"
    data = load(genes.assign(gene=list("ABCDEFGHIJKL")).to_csv(), sheet=sheet)
    np.testing.assert_array_equal(data.exog, genes.T)


def test_numeric_gene_ids_name_the_features_rather_than_row_numbers(load):
    text = ",entrez,s1,s2,s3,s4\n1,{},1.5,0.25,3,7.125\n2,{},-2,2000.5,4.5,1e-3\n"
    genes = load(text.format(7157, 4609), sheet=SHEET).exog.columns
    assert list(genes) == ["7157", "4609"]
    swapped = load(text.format(4609, 7157), None, features=genes)
    assert swapped.exog.to_numpy()[:, ::-1].tolist() == VALUES


def test_ids_that_r_has_renamed_are_shown_beside_the_sheets(load):
    text = GENES.replace("gene", "").replace(",s", ",X")
    with pytest.raises(DataError, match=r"4 samples are not in .*: 'X1', .* sheet: '4'"):
        load(text, sheet=SHEET.replace(";s", ";"))


def test_a_label_in_both_files_is_no_feature(load):
    assert_clean(load(CLEAN.replace(",a,", ",0,").replace(",b,", ",1,"), sheet=SHEET))


def test_orientation_without_a_clue_is_asked_about(load):
    text = ",u,v\nx,1.5,2\ny,3,4\nz,5,6\n"
    with pytest.raises(DataError, match="which way round"):
        load(text, None)
    assert load(text, None, samples="columns").exog.shape == (2, 3)
    assert load(text, None, features=["z", "x"]).exog.to_numpy().tolist() == [[5, 1.5], [6, 2]]


def test_features_asked_for_ignore_the_rest_and_must_all_be_there(load):
    text = CLEAN.replace("4.5", "?")
    assert list(load(text, None, features=["g1"]).exog["g1"]) == [1.5, 0.25, 3, 7.125]
    with pytest.raises(DataError, match="lack 'g3'"):
        load(text, None, features=["g1", "g3"])


@pytest.mark.parametrize(
    "option",
    [{"samples": "cols"}, {"decimal": ";"}, {"separator": "::"}, {"encoding": "x"}, {"ids": 0}],
)
def test_bad_options(load, option):
    with pytest.raises(OptionError, match=f"`{next(iter(option))}`"):
        load(CLEAN, **option)
