"""The files of archives and laboratory tools, as those write them."""

import gzip
import re
from functools import partial
from math import nan

from few_rows import assert_same
from reading import STUDY, UNLABELLED, Known, assert_reads, assert_refused, read, tabbed, zipped

CLINIC = "id,tumour\nB1,high\nA1,low\nA2,mid\n"
READS = Known("TP53 MYC", "A1 A2 B1", [[5, 0], [6, 10], [7, 2]], "low mid high")
TWO = "TP53|5|6|7\nMYC|0|10|2\n"
UNASSIGNED = "Left out as counts of unassigned reads: "
# Each tool's table, and what the description must say of it.
TABLES = {
    "HTSeq": (f"|A1|A2|B1\n{TWO}__no_feature|90|91|92\nX__ambiguous|1|2|3\n", [UNASSIGNED]),
    "old HTSeq": (f"|A1|A2|B1\n{TWO}no_feature|90|91|92\nambiguous|1|2|3\n", [UNASSIGNED]),
    "STAR": (f"id|A1|A2|B1\nN_unmapped|9|9|9\nN_multimapping|8|8|8\n{TWO}", [UNASSIGNED]),
    "GenomeStudio": (
        "ID_REF|A1|Detection Pval|A2|Detection Pval|B1|B1.Detection.Pval\n"
        "TP53|5|0|6|0|7|0\nMYC|0|1|10|0|2|0\n",
        ["features: 'Detection Pval'"],
    ),
    "mothur": (
        "label|Group|numOtus|TP53|MYC\n0.03|A1|2|5|0\n0.03|A2|2|6|10\n0.03|B1|2|7|2\n",
        ["samples: 'label', 'numOtus'."],
    ),
    "pandas": (f"sample|A1|A2|B1\ngene|||\n{TWO}", ["as text: 'gene'"]),
    "QIIME": (f"# Constructed from biom file\n#OTU ID|A1|A2|B1\n{TWO}", ["header is line 2"]),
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
    '!series_matrix_table_begin\n"ID_REF"|"GSM1"|"GSM2"|\np1|1.5|null\np2|2|3\n'
    "!series_matrix_table_end\n"
)


def test_of_a_counting_tools_table_only_the_counts_of_genes_in_samples_are_read():
    bare = READS.but(labels=None)
    for text, says in TABLES.values():
        assert_reads(READS, tabbed(text), sheet=CLINIC, says=says)
        assert_reads(bare, tabbed(text), None, says=says)
    text, known = tabbed(TABLES["HTSeq"][0]), Known("__no_feature", "A1 A2 B1", [[90], [91], [92]])
    assert_reads(known, text, None, features="__no_feature", says="not among")
    text = tabbed(f"gene|A1|A2|B1\n{TWO}").replace("MYC", "ambiguous")
    assert_reads(bare.but(features="TP53 ambiguous"), text, None)  # a gene called ambiguous
    says = ["It has no header, so the samples are numbered from the left.", UNASSIGNED]
    for end in ("\n", "|\n"):
        text = tabbed(f"{TWO}__no_feature|9|9|9\n".replace("\n", end))
        assert_reads(bare.but(ids="1 2 3"), text, None, says=says)
    text, gappy = tabbed(f"{TWO}__no_feature|9|9|9\n".replace("|6|", "||")), bare.only()
    gappy.values[1, 0] = nan
    assert_reads(gappy.but(ids="1 2 3"), text, None, says=says)  # no header, and a gap
    text = tabbed("N_unmapped|9|9\nTP53|5|6\nMYC|0|10\n")
    assert_reads(bare.but(ids="1 2 3").only([0, 1]), text, None, says=says)  # two samples from STAR
    for measure, text, says in (
        ("stranded_first", "N_unmapped|9|9|9\nTP53|11|5|6\nMYC|1|0|1\n", [UNASSIGNED]),
        ("NumReads", "Name|Length|TPM|NumReads\nTP53|9|1.5|5\nMYC|7|0|0\n", []),
        ("est_counts", "target_id|est_counts|tpm\nTP53|5|1.5\nMYC|0|0\n", []),
    ):
        assert_refused(f"{measure!r}", tabbed(text), None)
        known, says = Known("TP53 MYC", [measure], [[5, 0]]), [*says, "Left out as"]
        assert_reads(known, tabbed(text), None, table=measure, says=says)
    assert_same(read("Name,CodeClass,A1\nx,p,1\nx,q,2\n", None).exog, "x x")  # though they repeat
    known, text = Known("TPM FPKM", "u v", [[1.5, 2], [3, 4]]), "Name,TPM,FPKM\nu,1.5,2\nv,3,4\n"
    assert_reads(known, text, None, samples="rows")  # such names over samples in rows
    assert_reads(known, text.replace("Name", "sample"), None)  # such names beside samples


def test_of_plinks_table_only_allele_counts_are_features_and_unknown_codes_are_gaps():
    text = (
        "FID IID PAT MAT SEX PHENOTYPE rs1_A rs2_G\n"
        "0 11 0 0 1 2 0 1\n0 12 0 0 2 1 2 NA\n0 13 0 0 0 -9 1 1\n0 14 0 0 1 0 0 2\n"
    )
    known = Known("rs1_A rs2_G", "11 12 13 14", [[0, 1], [2, nan], [1, 1], [0, 2]])
    pedigree = "Left out as descriptions of the samples"
    assert_reads(known, text, None, says=pedigree)  # with no label
    trait, says = text.replace("1 2 0 1", "1 3 0 1"), [pedigree, "no value there"]
    assert_reads(known.but(labels=[2, 1, None, None]), text, "PHENOTYPE", says=says)
    assert_reads(known.but(labels=[3, 1, None, 0]), trait, "PHENOTYPE", says=says)  # another trait
    assert read(text + "0 15 0 0 1 NA 0 0\n", "PHENOTYPE").endog.isna().sum() == 3  # every code
    sheet = "IID,tumour\n12,b\n13,a\n14,b\n11,a\n"
    assert_reads(known.but(labels="a b a b"), text, sheet=sheet, says=pedigree)  # with a sheet
    assert_same(read(text, None, covariates="SEX").covariates["SEX"], [1.0, 2.0, nan, 1.0])
    assert_reads(known, re.sub(r"\n0 (1\d)", r"\n\1 1", text), None, says=pedigree)  # named in FID
    related = text.replace("\n0 11", "\nf 11").replace("\n0 12", "\nf 12").replace("\n0", "\ng")
    assert_refused('groups="FID"', related, "SEX")


def assert_gct(*file, says=(), name="data.gct", **options):
    phrases = [says] if isinstance(says, str) else says
    assert_reads(*file, says=[*phrases, "descriptions of the features"], name=name, **options)


def test_gct_files_of_both_versions_are_read_and_only_the_later_has_a_null():
    bare, refused = UNLABELLED, partial(assert_refused, name="data.gct")
    says = "It is a GCT 1.2 file. Samples are in columns. Sample ids come from the header."
    assert_gct(bare, GCT, None, says=says)  # version 1.2
    assert_gct(bare, gzip.compress(GCT.encode()), None, name="data.GCT.gz")  # compressed
    assert_gct(bare, zipped({"data.GCT": GCT}), None, name="data.zip")
    assert_gct(bare, "#1.2" + GCT[4:].replace(".", ","), None)  # decimal commas
    assert_gct(STUDY, GCT, "g1", sheet="id,g1\ns2,b\ns3,a\ns4,b\ns1,a\n")  # a label named as a gene
    one = tabbed("#1.2\n1|1\nName|Description|s1\ng|2,5|-666\n")
    assert_gct(Known("g", "s1", [[-666]]), one, None)  # −666 in version 1.2
    one = one.replace("-666", "1,234")
    assert_gct(Known("g", "s1", [[1234]]), one, None, decimal=".")  # a stated mark
    refused("number of thousands", one, None)
    text = tabbed(
        "#1.3\n2|3|2|2\nid|p|q|a|b|c\ndose|na|na|10|-666|1\ntube|na|na|u|v\n"
        "ID|x|y|1|2|3\nsample|x|y|1.5|-666|2\n"
    )
    known = Known("ID sample", "a b c", [[1, 1.5], [2, nan], [3, 2]])
    null = "The format's null, -666, is taken as missing."
    says = [null, "1 sample has no value"]
    assert_gct(known.but(labels=[10, None, 1]), text, "dose", says=says)  # version 1.3
    assert_gct(known.but(labels=["u", "v", None]), text, "tube", says=says)  # a short row
    assert_gct(known.but(ids=[1, 2, 3], labels="a b c"), text, "header", says=null)
    assert_gct(known.but(labels=[1, 2, 3]).only(columns=[1]), text, "ID", says=null)  # a feature
    turned = Known("a b c", "ID sample", [[1, 2, 3], [1.5, nan, 2]])
    says = [null, "Samples are in rows. Sample ids come from the column 'id'."]
    assert_gct(turned, text, None, samples="rows", says=says)  # samples in rows
    assert_gct(known.but(ids=["u", "v", ""]), text, None, ids="tube", says=[null, "as ids"])
    for mentions, text in (
        ("promises 3 features by 4 samples, but it holds 2 by 4", GCT.replace("2\t4", "3\t4", 1)),
        ("Line 5 holds 'x' for 'g2' of sample 's3'", GCT.replace("4.5", "x")),
        ("has 5 fields", GCT[:-6]),
        ("not a GCT file", GCT.replace("1.2", "1.4", 1)),
        ("not a GCT file", GCT.replace("2\t4", "2\tx", 1)),
        ("not a GCT file", ""),
    ):
        refused(mentions, text, None)


def test_a_geo_series_matrix_gives_its_table_and_each_field_apart():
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
        assert_reads(known.but(labels=labels), GEO, field, says="a GEO series matrix.")
    assert_reads(known, re.sub(r"(?m)^!S\w+", r'"\g<0>"', GEO), None)  # quoted tags
    assert_refused("'NA' may be a missing value", GEO.replace(": AD", ": NA"), "status")
    three = tabbed(
        "!Sample_title|a|b|c\n!Sample_status|x|x|x\n!Sample_type|p|p|q\n!series_matrix_table_begin\n"
        "ID_REF|u|v|w\np1|1|2|3\n!series_matrix_table_end\n"
    )
    assert_refused("be 'type', 'title', 'status'", three)
    assert_same(read(GEO, "sex").endog, [None, "f"])  # a field that one sample lacks
    assert_reads(known, GEO.split("\n", 2)[2], None)  # only lines about samples
    text = "gene,GSM2,GSM1\ng,5,7\n"
    assert_reads(Known("g", "GSM2 GSM1", [[5], [7]], "CTL AD"), text, "status", sheet=GEO)
    assert_refused("lacks the line !series_matrix_table_end", GEO[:-10], None)
    assert_refused("holds no expression values", re.sub(r"(?m)^p\d.*\n", "", GEO), None)
    assert_reads(known.only(columns=[0]), GEO.replace(tabbed("p2|2|3\n"), ""), None)  # one probe
