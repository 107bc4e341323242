"""An export is read by its signature, or is a question. It is never read as another table."""

import numpy as np
import pytest
import reading

IDS, FEATURES = [f"S{i}" for i in range(1, 9)], ["IL6", "TNF", "CCL2", "CXCL8", "VEGFA", "HGF"]
X = np.random.default_rng(0).uniform(1, 900, (8, 6)).round(2)
Y = ["case", "control"] * 4
LABELLED = [[IDS[i], Y[i], *X[i]] for i in range(8)]
SHEET = reading.lines(["id", "class"], *zip(IDS[::-1], Y[::-1], strict=True))


def read(rows, label=None, **options):
    return reading.read(reading.lines(*rows, separator="\t"), label, **options)


def assert_refused(mentions, rows, label=None, **options):
    reading.assert_refused(mentions, reading.lines(*rows, separator="\t"), label, **options)


def by_feature(about, *quantities):
    """`about` is like 'gene|Note:t|Score:n', for text and numbers. The last quantity is X."""
    columns = [each.partition(":")[::2] for each in about.split("|")]
    header = [name for name, _ in columns] + [q.format(i) for q in quantities for i in IDS]
    rows = [
        [{"": feature, "t": f"about {j}", "n": j + 3}[kind] for _, kind in columns]
        + [*np.tile(X[:, j] + 1, len(quantities) - 1), *X[:, j]]
        for j, feature in enumerate(FEATURES)
    ]
    return [header, *rows]


def assert_study(data):
    assert list(data.exog.columns) == FEATURES
    np.testing.assert_array_equal(data.exog, X)


FRAGPIPE = "Protein|Protein ID:t|Protein Length:n|Protein Probability:n|Combined Spectral Count:n"
PRECURSORS = "Protein.Group:t|Protein.Names:t|Proteotypic:n|Precursor.Charge:n|Precursor.Id"
MAXQUANT = "Protein IDs|Majority protein IDs:t|Intensity:n|iBAQ peptides:n"
KNOWN = {
    "DIA-NN 1": by_feature("Protein.Group|Protein.Ids:t|Protein.Names:t|Genes:t", "{}"),
    "DIA-NN 2": by_feature("Protein.Group|Protein.Names:t|N.Proteotypic.Sequences:n", "{}"),
    "DIA-NN genes": by_feature("Genes|N.Sequences:n|N.Proteotypic.Sequences:n", "{}"),
    "DIA-NN precursors": by_feature(PRECURSORS, "{}"),
    "FragPipe": by_feature(
        FRAGPIPE, "{} Intensity", "{} MaxLFQ Unique Intensity", "{} MaxLFQ Intensity"
    ),
    "FragPipe without MaxLFQ": by_feature(FRAGPIPE, "{} Total Intensity", "{} Intensity"),
    "FragPipe's counts": by_feature(FRAGPIPE, "{} Unique Spectral Count", "{} Spectral Count"),
    "MaxQuant": by_feature(MAXQUANT, "iBAQ {}", "Intensity {}", "LFQ intensity {}"),
    "MZmine": by_feature("row ID|row m/z:n|row retention time:n", "{} Peak height", "{} Peak area"),
    "featureCounts": by_feature("Geneid|Chr:n|Start:n|End:n|Strand:t|Length:n", "{}"),
    "MZmine, with plain names": by_feature("row ID|row m/z:n|row retention time:n", "{}"),
    "NanoString": by_feature("Code Class:t|Name|Accession:t", "{}"),
    "NanoString's RCC": by_feature("CodeClass:t|Name", "{}"),
    "Salmon": by_feature("gene_id|gene_name:t", "{}"),
    "cBioPortal": by_feature("Hugo_Symbol|Entrez_Gene_Id:n", "{}"),
    "kallisto": by_feature("target_id|eff_length:n", "{}"),
    "PLINK": by_feature("CHR:n|SNP|(C)M:n|POS:n|COUNTED:t|ALT:t", "{}"),
}
UNKNOWN = {
    "Spectronaut": ("PG.ProteinGroups|PG.Genes:t", "{}.raw.PG.IBAQ", "{}.raw.PG.Quantity"),
    "Spectronaut, bare": ("PG.ProteinGroups", "{}.PG.NrOfPrecursorsIdentified", "{}.PG.Quantity"),
    "Proteome Discoverer": ("Checked:t|Accession|Coverage [%]:n|# PSMs:n", "Abundance: {}: Sample"),
    "TMT-Integrator": ("Gene|NumberPSM:n|ReferenceIntensity:n", "{}"),
    "XCMS": ("name|mzmed:n|rtmed:n|npeaks:n|KO:n", "{}"),
    "nSolver": ("Probe Name|Class Name:t|Avg Count:n|%CV:n", "{}"),
    "two measures": ("gene_id", "{}_count", "{}_FPKM"),
    "statistics": ("gene|log2FoldChange:n", "{}"),
    "a newer DIA-NN": ("Protein.Group|Protein.Names:t|Coverage:n", "{}"),
}


@pytest.mark.parametrize("tool", KNOWN)
def test_a_known_export_gives_one_quantity_and_names_all_else(tool):
    rows = KNOWN[tool]
    alone, joined = read(rows), read(rows, "class", sheet=SHEET)
    for data in (alone, joined, read(rows, features=FEATURES)):
        assert_study(data)
    assert joined.endog.to_dict() == dict(zip(IDS, Y, strict=True))
    assert len(alone.left_out) == len(rows[0]) - len(IDS) - 1
    assert all(repr(name) in alone.description for name in alone.left_out)


def test_table_or_a_sheet_of_columns_names_another_quantity():
    rows, sheet = KNOWN["MaxQuant"], SHEET.replace("\nS", "\niBAQ S")
    named, listed = read(rows, table="iBAQ", exclude="Intensity"), read(rows, "class", sheet=sheet)
    for data in (named, listed, read(KNOWN["FragPipe"], table="Intensity")):
        np.testing.assert_array_equal(data.exog, X + 1)
    assert "as MaxQuant wrote them. The data are its quantity 'iBAQ'." in named.description
    assert list(named.exog.index) == [f"iBAQ {name}" for name in IDS]
    assert_study(reading.read(reading.workbook(iBAQ=rows), None, "data.xlsx", table="iBAQ"))


@pytest.mark.parametrize("tool", UNKNOWN)
def test_an_unknown_export_is_a_question_that_a_pattern_answers(tool):
    rows, quantity = by_feature(*UNKNOWN[tool]), UNKNOWN[tool][-1]
    pattern = "S*" if quantity == "{}" else quantity.format("*")
    for options in ({}, {"samples": "columns"}, {"features": FEATURES}):
        assert_refused(f"It starts [{rows[0][0]} …samples=", rows, **options)
    assert_study(read(rows, samples=pattern, features=FEATURES))
    data = read(rows, "class", sheet=SHEET, samples=pattern, features=FEATURES)
    assert list(data.endog) == Y


def test_samples_that_come_again_or_are_named_unalike_are_a_question():
    assert_refused("or twice", [["gene", *"abcd" * 3], ["IL6", *range(12)]])
    assert len(read([["gene", *"abc" * 2], ["IL6", *range(6)]]).exog) == 6  # these may be classes
    assert_refused("'A1', 'B1'", [["gene", "note", "A1", "B1"], ["IL6", "secreted", 1, 2]])
    rows = [["gene", "pool", "S1"], ["IL6", 1, 2]]
    assert_refused("'pool', 'S1'", rows)
    assert list(read(rows, samples="*").exog.index) == ["pool", "S1"]
    assert list(read(rows, exclude="pool").exog.index) == ["S1"]
    for labels in ("ab", "12"):
        assert len(read([*rows, ["class", *labels]], "class").exog) == 2
    assert_refused("'pool', 'S1'", [*rows, ["class", "", "b"]], "class")


@pytest.mark.parametrize("label", [None, "class"])
def test_numbers_about_the_run_are_a_question(label):
    about = ["Sample Identification", "class", "Well Position", "Sample Volume"]
    rows = [[*about, *FEATURES], *([IDS[i], Y[i], i % 3, 10, *X[i]] for i in range(8))]
    assert_refused("'Well Position', 'Sample Volume' … `exclude`", rows, label, samples="rows")
    assert_study(read(rows, label, samples="rows", exclude=about[2:]))
    assert read(rows, label, samples="rows", ids=False).exog.shape == (8, 8)


def test_numbers_among_the_words_that_open_an_export_are_a_question_without_labels():
    def export(kinds):
        """Each w is a column of words, and each n a column of numbers."""
        return [list("abcdefghi"[: len(kinds)]), [{"w": "word", "n": 0.5}[k] for k in kinds]]

    assert_refused("at 'c' may be", export("wwnwnnnnn"), samples="rows")
    assert "c" in read(export("wwnwnnnnn"), "a").exog
    for kinds in ("nwnnn", "wnwn"):  # a lone column of words; one in the middle of the numbers
        assert read(export(kinds), samples="rows").exog.shape[1] == kinds.count("n")
    assert "b" in read(export("wnnnnnn"), samples="rows", exclude="c").exog


def test_a_row_of_limits_is_a_question_and_a_row_of_types_is_no_sample():
    rows = [["sample", "class", *FEATURES], ["LOD (calc.)", "", *X[0]], *LABELLED]
    assert_refused("'LOD (calc.)' may be no measurements", rows, "class")
    assert_study(read(rows, "class", exclude="LOD (calc.)"))
    for types in (["#q2:types", "categorical"], ["#!{Type}T", "C"]):
        header = [["#SampleID", "class", *FEATURES], types + ["numeric"] * 6]
        assert read(header + LABELLED[:1], "class").exog.to_numpy().tolist() == X[:1].tolist()


def olink(*more_headings):
    extra = ["Inc Ctrl 1", "Plate ID", "Plate ID", "QC Deviation from median"]
    return [
        ["A study", "NPX Manager"],
        ["NPX data"],
        ["Panel", *"AAABBB", *"AABA", ""],
        ["Assay", *FEATURES, *extra],
        ["OlinkID", *(f"OID0000{j}" for j in range(6)), "", ""],
        *more_headings,
        [],
        *([IDS[i], *X[i], 1.5, i // 4, 7, 0.25] for i in range(8)),
        [],
        ["Plate LOD", *[0.5] * 6],
        ["Missing Data freq.", *["5%"] * 6],
        ["Normalization", *["Intensity"] * 6],
    ]


@pytest.mark.parametrize("headings", [[], [["Uniprot ID", *"PQRSTU"], ["Unit", *["pg/mL"] * 6]]])
def test_olinks_limits_controls_and_plates_are_no_data(headings):
    rows = olink(*headings)
    data = read(rows, batch="Plate ID (A)")
    assert_study(data)
    assert list(data.exog.index) == IDS and list(data.batch) == [0] * 4 + [1] * 4
    assert list(data.left_out)[:3] == ["Plate LOD", "Missing Data freq.", "Normalization"]
    assert list(data.left_out)[3:] == ["Inc Ctrl 1", "Plate ID (B)", "QC Deviation from median"]
    assert all(text in data.description for text in ("by tabs", "Olink's wide", "samples: 'Inc"))
    rows[-5][2] = "No Data"
    assert np.argwhere(read(rows).exog.isna()).tolist() == [[7, 1]]


def test_somascans_scale_factors_are_no_data_and_its_controls_no_patients():
    rows = [
        ["!Checksum", "0a"],
        ["^HEADER"],
        ["!Title", '5" tubes'],
        ["^TABLE_BEGIN"],
        ["", "", "", "", "SeqId", *FEATURES],
        ["", "", "", "", "Dilution", *[20] * 6],
        ["SlideId", "SampleId", "NormScale_20", "Group", *[""] * 7],
        *([i // 2, IDS[i], 0.9 + i, Y[i], "", *X[i]] for i in range(8)),
        *[[9, "QC", 1, "", "", *X[0]]] * 2,
    ]
    assert read(rows, "Group").endog.isna().sum() == 2
    data = read(rows, "Group", exclude="QC")
    assert_study(data)
    assert list(data.endog) == Y and list(data.left_out) == ["SlideId", "NormScale_20"]
    assert "It is a SomaScan ADAT file" in data.description
    assert_refused("lacks the line ^TABLE_BEGIN", rows[:2], name="study.adat")
    for part in (rows[:4], rows[:6], rows[:4] + rows[5:]):
        assert_refused("lacks the row of SeqIds, or the samples", part)
    assert_refused("no rows of data", rows[:7])


def test_decoys_and_contaminants_are_left_out_unless_they_are_asked_for():
    flags = [["Reverse", "Potential contaminant", "Only identified by site"]]
    flags += np.where(np.eye(6, 3), "+", "").tolist()
    rows = [a + b for a, b in zip(KNOWN["MaxQuant"], flags, strict=True)]
    np.testing.assert_array_equal(read(rows).exog, X[:, 3:])
    assert "Left out as decoys: 'IL6'." in read(rows).description
    assert_study(asked := read(rows, features=FEATURES))
    assert "IL6" not in asked.left_out
    rows = [[str(cell).replace("TNF", "contam_TNF") for cell in row] for row in KNOWN["FragPipe"]]
    assert read(rows).left_out["contam_TNF"] == "contaminants"
    assert "Zeros are kept as FragPipe wrote them." in read(rows).description


def test_a_line_may_lack_empty_fields_that_are_no_measurement():
    rows = [list(row) for row in KNOWN["MaxQuant"]]
    rows[0] += ["Reverse", "Potential contaminant"]
    rows[2] += [""]
    assert_study(read(rows))
    rows[3].pop()
    assert_refused('Line 4, … na_values=""', rows)
    assert np.argwhere(read(rows, na_values="").exog.isna()).tolist() == [[7, 2]]
