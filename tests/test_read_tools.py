"""The files of archives and laboratory tools, as those write them."""

import numpy as np
import pytest

from hdlssstat.errors import DataError
from hdlssstat.readers import read

SHEET = "id,grade\nB1,high\nA1,low\nA2,low\n"
COUNTS = {"TP53": [5, 6, 7], "MYC": [0, 10, 2]}


@pytest.fixture
def load(tmp_path):
    """Bars in the text stand for tabs."""

    def load(text, label=None, sheet=None, name="data.txt", **options):
        (tmp_path / name).write_text(text.replace("|", "\t"))
        if sheet is not None:
            options["sample_sheet"] = tmp_path / "sheet.txt"
            options["sample_sheet"].write_text(sheet.replace("|", "\t"))
        return read(tmp_path / name, label, **options)

    return load


TABLES = {
    "HTSeq": "|A1|A2|B1\nTP53|5|6|7\nMYC|0|10|2\n__no_feature|90|91|92\n__ambiguous|1|2|3\n",
    "old HTSeq": "|A1|A2|B1\nTP53|5|6|7\nMYC|0|10|2\nno_feature|90|91|92\nambiguous|1|2|3\n",
    "STAR": "id|A1|A2|B1\nN_unmapped|9|9|9\nN_multimapping|8|8|8\nTP53|5|6|7\nMYC|0|10|2\n",
    "featureCounts": '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "x.gtf" \n'
    "Geneid|Chr|Start|End|Strand|Length|A1|A2|B1\n"
    "TP53|17;17|10;50|20;90|-;-|52|5|6|7\nMYC|8|100|200|+|101|0|10|2\n",
    "Salmon": "gene_id|gene_name|A1|A2|B1\nTP53|p53|5|6|7\nMYC|myc|0|10|2\n",
    "cBioPortal": "#version 2\nHugo_Symbol|Entrez_Gene_Id|A1|A2|B1\nTP53|7157|5|6|7\nMYC||0|10|2\n",
    "QIIME": "# Constructed from biom file\n#OTU ID|A1|A2|B1\nTP53|5.0|6.0|7.0\nMYC|0.0|10.0|2.0\n",
    "MaxQuant": "Protein IDs|Majority protein IDs|Score|Intensity|Intensity A1|LFQ intensity A1|"
    "LFQ intensity A2|LFQ intensity B1|Reverse|id\n"
    "TP53|TP53|1.5|99|44|5|6|7||0\nMYC|MYC|2.5|98|43|0|10|2|+|1\n",
}


@pytest.mark.parametrize("tool", TABLES)
def test_only_the_measurements_are_read(load, tool):
    data = load(TABLES[tool], "grade", SHEET)
    assert data.exog.to_dict("list") == COUNTS
    assert data.endog.to_dict() == {"A1": "low", "A2": "low", "B1": "high"}
    assert load(TABLES[tool]).exog.to_dict("list") == COUNTS
    assert load(TABLES[tool], features=["MYC"]).exog.to_dict("list") == {"MYC": [0, 10, 2]}


def test_summary_rows_are_named_and_can_still_be_asked_for(load):
    assert "unassigned reads: '__no_feature', '__ambiguous'" in load(TABLES["HTSeq"]).description
    assert list(load(TABLES["HTSeq"], features=["__ambiguous"]).exog["__ambiguous"]) == [1, 2, 3]


@pytest.mark.parametrize("end", ["\n", "|\n"])
def test_a_first_gene_is_never_the_header(load, end):
    text = "TP53|5|6|7\nMYC|0|10|2\n".replace("\n", end)
    assert load(text + "__no_feature|9|9|9" + end).exog.to_dict("list") == COUNTS
    with pytest.raises(DataError, match="Line 1 should be the header"):
        load(text)


def test_numbered_samples_are_a_header(load):
    assert list(load("gene|7|3|12\nTP53|5|6|7\nMYC|0|10|2\n").exog.index) == ["7", "3", "12"]


@pytest.mark.parametrize(
    ("text", "measure"),
    [
        ("N_unmapped|9|9|9\nTP53|11|5|6\nMYC|1|0|1\n", "stranded_first"),
        ("Name|Length|EffectiveLength|TPM|NumReads\nTP53|9|8.5|1.5|5\nMYC|7|6.5|0|0\n", "NumReads"),
    ],
)
def test_the_measures_of_one_sample_are_not_samples(load, text, measure):
    with pytest.raises(DataError, match=f"one sample.*'{measure}'"):
        load(text)
    assert load(text, table=measure).exog.to_dict("list") == {"TP53": [5], "MYC": [0]}


def test_a_sheet_picks_its_samples_from_among_other_columns(load):
    text = "protein|Score|Area A1|Area B1|Peptides A1|Peptides B1\nP1|9.5|1|2|3|4\nP2|8.5|5|6|7|8\n"
    sheet = "column,grade\nArea A1,low\nArea B1,high\n"
    data = load(text, "grade", sheet)
    assert data.exog.to_dict("list") == {"P1": [1, 2], "P2": [5, 6]}
    assert "does not name: 'Score', 'Peptides A1', 'Peptides B1'" in data.description
    with pytest.raises(DataError, match=r"1 sample is not in .*: 'Area C1'"):
        load(text.replace("Peptides B1", "Area C1"), "grade", sheet)


def test_comment_lines_in_a_sheet(load):
    sheet = "#Patient|Sample|Grade\n#STRING|STRING|STRING\n#1|1|1\nPATIENT_ID|SAMPLE_ID|GRADE\n"
    sheet += "p1|B1|high\np2|A2|low\np3|A1|low\n"
    assert list(load(TABLES["Salmon"], "GRADE", sheet).endog) == ["low", "low", "high"]
    marked = "#SampleID|grade\nB1|high\nA2|low\nA1|low\n"
    assert list(load(TABLES["Salmon"], "grade", marked).endog) == ["low", "low", "high"]


def test_xena_writes_sample_over_its_genes(load):
    text = "sample|TCGA-01|TCGA-02\nTP53|1.5|2\nMYC|3|4\nEGFR|5|6\n"
    assert list(load(text).exog.index) == ["TCGA-01", "TCGA-02"]
    with pytest.raises(DataError, match='samples="columns"'):
        load(text.replace("TCGA-", "line"))


@pytest.mark.parametrize("gene", ["IDS", "PTS", "PID", "NO", "CHIP", "Index"])
def test_a_gene_named_like_an_id_is_a_feature(load, gene):
    values = [[91, 82, 95, 70, 64, 88], [15, 93, 27, 44, 81, 60], [7, 7, 9, 3, 1, 2]]
    columns = [["y", *"ababab"], ["TP53", *values[0]], [gene, *values[1]], ["MYC", *values[2]]]
    turned = [["gene", *"uvwxyz".upper().replace("Y", "Q")], *columns]
    for rows in (zip(*columns, strict=True), turned):
        data = load("".join("|".join(map(str, row)) + "\n" for row in rows), "y")
        assert data.exog.to_dict("list") == dict(zip(["TP53", gene, "MYC"], values, strict=True))


def test_a_gct_file_says_what_is_data_and_what_is_missing(load):
    text = "#1.3\n2|3|0|1\nid|a|b|c\ndose|10|-666|1\nID|1|2|3\nsample|1.5|-666|2\n"
    data = load(text, "dose", name="data.gct")
    assert list(data.endog.fillna(0)) == [10, 0, 1]
    np.testing.assert_array_equal(data.exog[["ID", "sample"]].T, [[1, 2, 3], [1.5, np.nan, 2]])
    assert list(load(text, "header", name="data.gct").endog) == ["a", "b", "c"]
    assert list(load(text, "ID", name="data.gct").exog.columns) == ["sample"]
    assert list(load(text, name="data.gct", samples="rows").exog.columns) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("status", ["AD", "CTL"]),
        ("Sample_status", ["Public", "Public"]),
        ("drug", ["x", "y"]),
        ("drug_2", ["z", "w"]),
        ("drug_ch2", ["none", "none"]),
    ],
)
def test_fields_of_a_series_matrix_are_never_merged(load, label, expected):
    text = (
        "!Sample_status|Public|Public\n!Sample_characteristics_ch1|Status: AD|drug: y\n"
        "!Sample_characteristics_ch1|drug: x|Status: CTL\n"
        "!Sample_characteristics_ch1|drug: z|drug: w\n"
        "!Sample_characteristics_ch2|drug: none|drug: none\n"
        "!series_matrix_table_begin\nID_REF|GSM1|GSM2\np1|1.5|null\n!series_matrix_table_end\n"
    )
    assert list(load(text, label).endog) == expected
