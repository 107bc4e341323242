"""What the names of columns and rows say about them."""

import re
from collections.abc import Sequence

import numpy as np

from hdlssstat.numerics.arrays import BoolArray

# How R, SAS, Excel and GEO write a missing value.
GAPS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "."})
_SUFFIX = r"[\W_]*(id|identifier|no|nr|num|number|name|code|barcode|accession|#)"
_PERSON = "patient|u?subj|subject|participant|individual|donor|animal|mouse"
_UNIT = "case|array|chip|record|obs|observation|row"
_SAMPLE = rf"((sample|specimen|{_PERSON})({_SUFFIX})?|(pat|pt|geo|{_UNIT}){_SUFFIX})s?\.?"
# No feature has such a name, though genes such as BID, ID1, IDS and PTS come close. The last three
# are what pandas, readr and Arrow call an unnamed column of row names.
_ID = re.compile(
    rf"(?i:{_SAMPLE}|(.*[\W_])?id|id[\W_][a-z].*)|.*[a-z]I[Dd]"
    r"|Unnamed: \d+|\.\.\.1|__index_level_\d+__"
)
# A feature may have such a name, so its values must agree.
_LIKELY_ID = re.compile(rf"(?i)pid|mrn|barcode|accession|name|index|no\.?|nr\.?|#|{_UNIT}")
_ANALYTE = (
    "gene|probe|feature|protein|transcript|symbol|clone|otu|asv|taxon|taxa|genus|clade"
    "|metabolite|lipid|peptide|mirna|cpg|snp"
)
_FEATURE = (
    rf"#?((entrez|ensembl|ncbi|hugo|hgnc|gene)[\W_]*)?({_ANALYTE}|probe[\W_]?set|entrez|ensembl"
    rf"|id_ref|description|protein[\W_]?group|target_id)({_SUFFIX})?s?\.?"
)
_LOCUS = (
    r"((gene|transcript|effective|eff)[\W_]*)?"
    r"(chr|chrom|chromosome|start|end|strand|length|width|locus[\W_]id)"
)
_PEAK = r"(row )?(m/?z|mass|rt|retention[\W_]time)(med|min|max)?"
_DETECTION = r".*detection[\W_]*p[\W_]*val(ue)?([\W_]\d+)?"
_SAMPLE_ACCESSION = re.compile(r"(?i)(TCGA|TARGET|GTEX)[-.]|(GSM|[SED]RR|sample)[\W_]?\d+$")
_FEATURE_ACCESSION = re.compile(r"ENS[A-Z]+\d{6}|ILMN_|cg\d{8}|hsa-|.*_at$")
_FILE = re.compile(r"(?i)\.(raw|d|dia|wiff|mzml|bam|sam|cel|rcc)$")
_MEASURE = re.compile(
    "area|height|intensit|abundance|quantity|count|reads|[fr]pkm|[ct]pm|signal|ibaq|ratio|score"
    r"|norm(?!al(?!i))|raw|mean|avg|std|fold|log2|(\b|_|[pq])val|padj|fdr|peptides|psm"
)
_HTSEQ = {"no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique"}
_SUMMARIES = {"N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"}
_SUMMARIES |= {prefix + name for prefix in ("__", "X__") for name in _HTSEQ}

names_subjects = re.compile(
    rf"(?i:(({_PERSON})({_SUFFIX})?|(.*[\W_])?({_PERSON}|pat|pt|person|case|family){_SUFFIX})s?\.?)"
    r"|FID"  # PLINK's families
).fullmatch
names_samples = re.compile(rf"(?i)#?{_SAMPLE}|{_UNIT}").fullmatch
names_features = re.compile(rf"(?i){_FEATURE}").fullmatch
names_peaks = re.compile(rf"(?i){_PEAK}").fullmatch
names_serials = re.compile(r"(?i)(no|nr|index|row|record|obs\w*|unnamed:|\.\.\.1)(\b|_)|#").match
names_limits = re.compile(
    r"(?i)((plate|max) ?)?(lod|lql|[lu]loq)\b|missing data|normalization|assay warning|lowest quant"
).match
describes_features = re.compile(rf"(?i)|{_FEATURE}|{_LOCUS}|{_PEAK}|{_DETECTION}").fullmatch

# These only ever lead to a question, so they may be broad.
mentions_samples = re.compile(rf"(?i)sample|specimen|{_PERSON}|run|file|replicate").search
mentions_features = re.compile(
    rf"(?i)({_ANALYTE}|assay|analyte|variable|marker|target|detector|compound|precursor)\D*$"
).search
names_runs = re.compile(
    r"(?i)(site|plate|well|slide|scanner|run|injection|sample|vial|rack)[\W_]*"
    r"(id|no|number|order|position|volume|bar.?code)\.?"
).fullmatch


def kind_of(name: str) -> tuple[str | bool, ...]:
    """What samples' names have in common: a number or a file's ending, and the quantity."""
    plain = _FILE.sub("0", name).lower()
    return any(map(str.isdigit, plain)), *(found[0] for found in _MEASURE.finditer(plain))


def registry(names: Sequence[str]) -> int:
    """1 for the accessions of samples, -1 for those of features, and 0 for other names."""
    return all(map(_SAMPLE_ACCESSION.match, names)) - all(map(_FEATURE_ACCESSION.match, names))


def names_ids(names: Sequence[str]) -> BoolArray:
    """Which names are those of ids, and never of a feature."""
    # Most features end in a digit, and few ids do: this spares a wide table most of the matching.
    found = [(not n[-1:].isdigit() or n[:1] in "IiU.") and _ID.fullmatch(n) for n in names]
    return np.array(found, bool)


def may_name_ids(name: str) -> bool:
    """Whether a name is like 'Patient No.', or only like 'index'."""
    return bool(_ID.fullmatch(name) or _LIKELY_ID.fullmatch(name))


def summary_rows(names: Sequence[str]) -> BoolArray:
    """Which names are HTSeq's and STAR's counts of the reads that belong to no gene."""
    known = _SUMMARIES | _HTSEQ if "no_feature" in names else _SUMMARIES
    return np.fromiter(map(known.__contains__, names), bool, len(names))
