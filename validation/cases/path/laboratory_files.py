"""The files of archives and laboratory tools, as those write them."""

import gzip
import re
from collections.abc import Sequence
from math import nan
from typing import Any

from ...agreement import Check
from ...case import Catalogue, Checks, Trial
from . import reading
from .reading import STUDY, Known, Names, file_case, gives, read, refused, same, tabbed

case = Catalogue()
_SHEET = "id,tumour\nB1,high\nA1,low\nA2,mid\n"
_COUNTS = Known("TP53 MYC", "A1 A2 B1", [[5, 0], [6, 10], [7, 2]], "low mid high")
_GENES = "TP53|5|6|7\nMYC|0|10|2\n"
_UNASSIGNED = "Left out as counts of unassigned reads: "
_DECOYS = ["Decoys (REV__), contaminants", "features: 'Majority", "as other quantities"]
_MAXQUANT = (
    "Protein IDs|Majority protein IDs|Score|Intensity|iBAQ peptides|iBAQ A1|LFQ intensity A1|"
    "LFQ intensity A2|LFQ intensity B1|Reverse|id\n"
    "TP53|TP53|1.5|99|3|44|5|6|7||0\nMYC|MYC|2.5|98|4|43|0|10|2|+|1\n"
)
# Each tool's table, and what the description must say of it.
_TABLES = {
    "HTSeq": (
        f"|A1|A2|B1\n{_GENES}__no_feature|90|91|92\nX__ambiguous|1|2|3\n",
        [f"{_UNASSIGNED}'__no_feature', 'X__ambiguous'."],
    ),
    "old HTSeq": (
        f"|A1|A2|B1\n{_GENES}no_feature|90|91|92\nambiguous|1|2|3\n",
        [f"{_UNASSIGNED}'no_feature', 'ambiguous'."],
    ),
    "STAR": (f"id|A1|A2|B1\nN_unmapped|9|9|9\nN_multimapping|8|8|8\n{_GENES}", [_UNASSIGNED]),
    "featureCounts": (
        '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "x.gtf" \n'
        "Geneid|Chr|Start|End|Strand|Length|A1|A2|B1\n"
        "TP53|17;17|10;50|20;90|-;-|52|5|6|7\nMYC|8|100|200|+|101|0|10|2\n",
        ["header is line 2", "features: 'Chr', 'Start', 'End', 'Strand', 'Length'."],
    ),
    "Salmon": ("gene_id|gene_name|A1|A2|B1\nTP53|p53|5|6|7\nMYC|myc|0|10|2\n", ["'gene_name'"]),
    "cBioPortal": (
        "#version 2\nHugo_Symbol|Entrez_Gene_Id|A1|A2|B1\nTP53|7157|5|6|7\nMYC||0|10|2\n",
        ["header is line 2", "'Entrez_Gene_Id'"],
    ),
    "kallisto": ("target_id|eff_length|A1|A2|B1\nTP53|9.5|5|6|7\nMYC|8|0|10|2\n", ["'eff_length'"]),
    "MZmine": (
        "row ID|row m/z|row retention time|A1|A2|B1\nTP53|90.1|1.5|5|6|7\nMYC|80.2|2.5|0|10|2\n",
        ["features: 'row m/z', 'row retention time'."],
    ),
    "GenomeStudio": (
        "ID_REF|A1|Detection Pval|A2|Detection Pval|B1|B1.Detection.Pval\n"
        "TP53|5|0|6|0|7|0\nMYC|0|1|10|0|2|0\n",
        ["features: 'Detection Pval'"],
    ),
    "nanoString": (
        "CodeClass|Name|A1|A2|B1\nEndogenous|TP53|5|6|7\nEndogenous|MYC|0|10|2\n",
        ["features: 'CodeClass'."],
    ),
    "PLINK": (
        "CHR|SNP|(C)M|POS|COUNTED|ALT|A1|A2|B1\n1|TP53|0|9|A|G|5|6|7\n1|MYC|0|11|C|T|0|10|2\n",
        ["features: 'CHR', '(C)M', 'POS', 'COUNTED', 'ALT'."],
    ),
    "DIA-NN": (
        "Protein.Group|Protein.Names|N.Sequences|A1|A2|B1\nTP53|p53|3|5|6|7\nMYC|myc|4|0|10|2\n",
        ["features: 'Protein.Names', 'N.Sequences'."],
    ),
    "mothur": (
        "label|Group|numOtus|TP53|MYC\n0.03|A1|2|5|0\n0.03|A2|2|6|10\n0.03|B1|2|7|2\n",
        ["samples: 'label', 'numOtus'."],
    ),
    "Olink": (
        "Study\nNPX data\nPanel|I|I|I\nAssay|TP53|MYC|Plate ID\nOlinkID|OID00001|OID00002|\n\n"
        "A1|5|0|1\nA2|6|10|1\nB1|7|2|2\n\nLOD|1|1|\n",
        ["assays: 'LOD'.", "samples: 'Plate ID'."],
    ),
    "SomaScan": (
        "^HEADER\n^TABLE_BEGIN\n||SeqId|TP53|MYC\n||Dilution|20|20\nSampleId|NormScale|||\n"
        "A1|0.9||5|0\nA2|1.1||6|10\nB1|1||7|2\n",
        ["samples: 'NormScale'."],
    ),
    "pandas": (f"sample|A1|A2|B1\ngene|||\n{_GENES}", ["as text: 'gene'"]),
    "QIIME": (f"# Constructed from biom file\n#OTU ID|A1|A2|B1\n{_GENES}", ["header is line 2"]),
}
GCT = tabbed(
    "#1.2\n2|4\nName|Description|s1|s2|s3|s4|\n"
    'g1|5" end|1.5|0.25|3|7.125\ng2|7|-2|2000.5|4.5|1e-3\n'
)
GEO = tabbed(
    '!Series_title|"Two tumours"\n\n!Sample_title|t1|t2\n!Sample_status|Public|Public\n'
    '!Sample_characteristics_ch1|"Status: AD"|"drug: y"\n'
    "!Sample_characteristics_ch1|drug: x|Status: CTL\n"
    "!Sample_characteristics_ch1|drug: z: 5|drug: w\n"
    "!Sample_characteristics_ch1||sex: f\n"
    "!Sample_characteristics_ch2|drug: none|drug: some\n"
    "!Sample_characteristics_ch2|drug: p|drug: q\n"
    "!Sample_channel_count|2|2\n!Sample_characteristics_ch2|channel_count: m|channel_count: n\n"
    "!Sample_description|a: b|c\n!Sample_description|d|e\n"
    '!series_matrix_table_begin\n"ID_REF"|"GSM1"|"GSM2"\np1|1.5|null\np2|2|3\n'
    "!series_matrix_table_end\n"
)


@file_case(case, "FIL-8")
def counting_tools(_: Trial) -> Checks:
    """Of a counting tool's table, only the genes' counts in the samples are read."""
    bare = _COUNTS.but(labels=None)
    for tool, (text, says) in _TABLES.items():
        yield gives(f"{tool}, with a sheet", _COUNTS, tabbed(text), sheet=_SHEET, says=says)
        yield gives(f"{tool}, alone", bare, tabbed(text), None, says=says)
    text, known = tabbed(_TABLES["HTSeq"][0]), Known("__no_feature", "A1 A2 B1", [[90], [91], [92]])
    yield gives(
        "unassigned reads, asked for", known, text, None, features="__no_feature", says="not among"
    )
    text = tabbed(f"gene|A1|A2|B1\n{_GENES}").replace("MYC", "ambiguous")
    yield gives("a gene called ambiguous", bare.but(features="TP53 ambiguous"), text, None)
    says = ["It has no header, so the samples are numbered from the left.", _UNASSIGNED]
    for end in ("\n", "|\n"):
        text = tabbed(f"{_GENES}__no_feature|9|9|9\n".replace("\n", end))
        yield gives(
            f"no header, lines ending {end!r}", bare.but(ids="1 2 3"), text, None, says=says
        )
    text, gappy = tabbed(f"{_GENES}__no_feature|9|9|9\n".replace("|6|", "||")), bare.only()
    gappy.values[1, 0] = nan
    yield gives("no header, and a gap", gappy.but(ids="1 2 3"), text, None, says=says)
    text = tabbed("N_unmapped|9|9\nTP53|5|6\nMYC|0|10\n")
    yield gives("two samples from STAR", bare.but(ids="1 2 3").only([0, 1]), text, None, says=says)
    yield refused("no header, from no known tool", "should be the header", tabbed(_GENES), None)
    for measure, text, says in (
        ("stranded_first", "N_unmapped|9|9|9\nTP53|11|5|6\nMYC|1|0|1\n", [_UNASSIGNED]),
        ("NumReads", "Name|Length|TPM|NumReads\nTP53|9|1.5|5\nMYC|7|0|0\n", []),
        ("est_counts", "target_id|est_counts|tpm\nTP53|5|1.5\nMYC|0|0\n", []),
    ):
        yield refused(f"{measure} and other measures", f"{measure!r}", tabbed(text), None)
        known, says = Known("TP53 MYC", [measure], [[5, 0]]), [*says, "Left out as"]
        yield gives(f"{measure}, named", known, tabbed(text), None, table=measure, says=says)
    known, text = Known("TPM FPKM", "u v", [[1.5, 2], [3, 4]]), "Name,TPM,FPKM\nu,1.5,2\nv,3,4\n"
    yield gives("such names over samples in rows", known, text, None, samples="rows")
    yield gives("such names beside samples", known, text.replace("Name", "sample"), None)


@file_case(case, "FIL-8")
def protein_groups(_: Trial) -> Checks:
    """Of MaxQuant's protein groups, one quantity is read: the LFQ intensities, or what is named."""
    text = tabbed(_MAXQUANT)
    long = [f"LFQ intensity {name}" for name in ("A1", "A2", "B1")]
    yield gives("alone", _COUNTS.but(ids=long, labels=None), text, None, says=_DECOYS)
    yield gives("with a sheet of short names", _COUNTS, text, sheet=_SHEET, says=_DECOYS)
    sheet = _SHEET.replace("\nA", "\nLFQ intensity A").replace("\nB", "\nLFQ intensity B")
    yield gives("with a sheet of columns", _COUNTS.but(ids=long), text, sheet=sheet, says=_DECOYS)
    known = Known("TP53 MYC", ["iBAQ A1"], [[44, 43]])
    yield gives("iBAQ", known, text, None, table="iBAQ", says=_DECOYS)
    says = [*_DECOYS, "as asked"]
    yield gives("less a column", known, text, None, table="iBAQ", exclude="Score", says=says)


@file_case(case, "FIL-8")
def plink_files(_: Trial) -> Checks:
    """Of PLINK's table, only the allele counts are features, and its codes for unknown are gaps."""
    text = (
        "FID IID PAT MAT SEX PHENOTYPE rs1_A rs2_G\n"
        "0 11 0 0 1 2 0 1\n0 12 0 0 2 1 2 NA\n0 13 0 0 0 -9 1 1\n0 14 0 0 1 0 0 2\n"
    )
    known = Known("rs1_A rs2_G", "11 12 13 14", [[0, 1], [2, nan], [1, 1], [0, 2]])
    pedigree = "Left out as descriptions of the samples"
    yield gives("with no label", known, text, None, says=pedigree)
    says = [pedigree, "have no value there"]
    labelled = known.but(labels=[2, 1, None, None])
    yield gives("cases and controls", labelled, text, "PHENOTYPE", says=says)
    trait, says = text.replace("1 2 0 1", "1 3 0 1"), [pedigree, "has no value there"]
    yield gives("another trait", known.but(labels=[3, 1, None, 0]), trait, "PHENOTYPE", says=says)
    sheet = "IID,tumour\n12,b\n13,a\n14,b\n11,a\n"
    yield gives("with a sheet", known.but(labels="a b a b"), text, sheet=sheet, says=pedigree)
    sexes = read(text, None, covariates="SEX").covariates["SEX"]
    yield same("sex as a covariate", [1.0, 2.0, nan, 1.0], sexes)
    people = re.sub(r"\n0 (1\d)", r"\n\1 1", text)
    yield gives("people named in FID", known, people, None, says=pedigree)
    related = text.replace("\n0 11", "\nf 11").replace("\n0 12", "\nf 12").replace("\n0", "\ng")
    yield refused("relatives", 'groups="FID"', related, "SEX")


@file_case(case, "FIL-8")
def gct_files(_: Trial) -> Checks:
    """GCT files of both versions; −666 is missing in version 1.3 alone."""
    says: Names
    gct, bare = {"name": "data.gct"}, STUDY.but(labels=None)

    def gives(*file: Any, says: str | Sequence[str] = (), **options: Any) -> Check:
        phrases = [says] if isinstance(says, str) else says
        return reading.gives(*file, says=[*phrases, "descriptions of the features"], **options)

    says = "It is a GCT 1.2 file. Samples are in columns. Sample ids come from the header."
    yield gives("version 1.2", bare, GCT, None, says=says, **gct)
    yield gives("compressed", bare, gzip.compress(GCT.encode()), None, "data.GCT.gz")
    commas = "#1.2" + GCT[4:].replace(".", ",")
    yield gives("decimal commas", bare, commas, None, **gct)
    yield gives("with a sheet", STUDY, GCT, sheet="id,tumour\ns2,b\ns3,a\ns4,b\ns1,a\n", **gct)
    sheet = "id,g1\ns2,b\ns3,a\ns4,b\ns1,a\n"
    yield gives("a label named as a gene", STUDY, GCT, "g1", sheet=sheet, **gct)
    one = tabbed("#1.2\n1|1\nName|Description|s1\ng|2,5|-666\n")
    yield gives("−666 in version 1.2", Known("g", "s1", [[-666]]), one, None, **gct)
    one = one.replace("-666", "1,234")
    yield gives("a stated mark", Known("g", "s1", [[1234]]), one, None, decimal=".", **gct)
    yield refused("a mark in doubt", "number of thousands", one, None, **gct)
    text = tabbed(
        "#1.3\n2|3|2|2\nid|p|q|a|b|c\ndose|na|na|10|-666|1\ntube|na|na|u|v\n"
        "ID|x|y|1|2|3\nsample|x|y|1.5|-666|2\n"
    )
    known = Known("ID sample", "a b c", [[1, 1.5], [2, nan], [3, 2]])
    null = "The format's null, -666, is taken as missing."
    says = [null, "1 sample has no value"]
    yield gives("version 1.3", known.but(labels=[10, None, 1]), text, "dose", says=says, **gct)
    yield gives("a short row", known.but(labels=["u", "v", None]), text, "tube", says=says, **gct)
    yield gives(
        "labels in the header",
        known.but(ids=[1, 2, 3], labels="a b c"),
        text,
        "header",
        says=null,
        **gct,
    )
    by_feature = known.but(labels=[1, 2, 3]).only(columns=[1])
    yield gives("labels among the features", by_feature, text, "ID", says=null, **gct)
    turned = Known("a b c", "ID sample", [[1, 2, 3], [1.5, nan, 2]])
    says = [null, "Samples are in rows. Sample ids come from the column 'id'."]
    yield gives("samples in rows", turned, text, None, samples="rows", says=says, **gct)
    yield gives(
        "ids from a row",
        known.but(ids=["u", "v", ""]),
        text,
        None,
        ids="tube",
        says=[null, "as ids"],
        **gct,
    )
    wordy, says = GCT.replace("4.5", "x"), ["as asked"]
    yield refused("a word", "Line 5 holds 'x' for 'g2' of sample 's3'", wordy, None, **gct)
    yield gives(
        "less its sample", bare.only([0, 1, 3]), wordy, None, exclude="s3", says=says, **gct
    )
    yield gives(
        "less its gene", bare.only(columns=[0]), wordy, None, exclude="g2", says=says, **gct
    )
    yield refused("less a misspelt gene", "`exclude` names 'g3'", GCT, None, exclude="g3", **gct)
    for name, mentions, text in (
        (
            "a gene too few",
            "promises 3 features by 4 samples, but it holds 2 by 4",
            GCT.replace("2\t4", "3\t4", 1),
        ),
        ("a line cut short", "has 5 fields", GCT[:-6]),
        ("another version", "not a GCT file", GCT.replace("1.2", "1.4", 1)),
        ("sizes that are words", "not a GCT file", GCT.replace("2\t4", "2\tx", 1)),
        ("an empty file", "not a GCT file", ""),
    ):
        yield refused(name, mentions, text, None, **gct)


@file_case(case, "FIL-8")
def series_matrices(_: Trial) -> Checks:
    """A GEO series matrix gives its table, and each of its fields apart from the others."""
    known = Known("p1 p2", "GSM1 GSM2", [[1.5, 2], [nan, 3]])
    for field, labels in (
        ("status", "AD CTL"),
        ("Sample_status", "Public Public"),
        ("title", "t1 t2"),
        ("drug", "x y"),
        ("drug_2", ["z: 5", "w"]),
        ("drug_ch2", "none some"),
        ("drug_ch2_2", "p q"),
        ("channel_count", "m n"),
        ("description", ["a: b", "c"]),
        ("description_2", "d e"),
    ):
        yield gives(field, known.but(labels=labels), GEO, field, says="a GEO series matrix.")
    quoted = re.sub(r"(?m)^!S\w+", r'"\g<0>"', GEO)
    yield gives("quoted tags", known, quoted, None)
    three = tabbed(
        "!Sample_title|a|b|c\n!Sample_status|x|x|x\n!Sample_type|p|p|q\n!series_matrix_table_begin\n"
        "ID_REF|u|v|w\np1|1|2|3\n!series_matrix_table_end\n"
    )
    yield refused("fields like classes are offered first", "be 'type', 'title', 'status'", three)
    yield same("a field that one sample lacks", [None, "f"], read(GEO, "sex").endog)
    yield gives("only lines about samples", known, GEO.split("\n", 2)[2], None)
    text = "gene,GSM2,GSM1\ng,5,7\n"
    yield gives(
        "as a sample sheet",
        Known("g", "GSM2 GSM1", [[5], [7]], "CTL AD"),
        text,
        "status",
        sheet=GEO,
    )
    yield refused("cut short", "lacks the line !series_matrix_table_end", GEO[:-10], None)
    empty = GEO.replace(tabbed("p1|1.5|null\np2|2|3\n"), "")
    yield refused("no values", "holds no expression values", empty, None)
    one = GEO.replace(tabbed("p2|2|3\n"), "")
    yield gives("one probe", known.only(columns=[0]), one, None)
