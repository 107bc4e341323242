"""The exports that are known by their columns, and what their makers say those columns are."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hdlssstat.readers.table import ABOUT, COLUMNS, ROWS, Layout, Table


class Signature(NamedTuple):
    """Names of columns are separated by bars."""

    title: str
    marks: str  # the columns that it always has; the first of them names the rows
    others: str = ""  # further columns that are no data
    side: str = COLUMNS
    # The columns of each quantity, with the sample's name as a group. The first is the default.
    quantities: Mapping[str, str] = {}
    is_one_sample: bool = False  # and so has no default quantity
    long: tuple[str, str, str] | None = None
    # For each kind of row that is no feature: the columns that may flag it, and their pattern.
    flags: Mapping[str, tuple[str, str]] = {}
    remark: str = ""

    def layout(self, table: Table) -> Layout:
        marks = self.marks.split("|")
        stubs = [table.names.index(name) for name in marks[: 2 if self is PEDIGREE else 1]]
        # Some studies name each person in PLINK's FID, and give all the IID 1.
        stub = max(stubs, key=lambda place: table.annotation(place).is_unique)
        others = {*marks, *self.others.split("|")} - {*self.quantities, table.names[stub]}
        left_out = {k: ABOUT[self.side] for k, name in enumerate(table.names) if name in others}
        notes = [f"It is {self.title}.", *filter(None, [self.remark])]
        flagged = {
            row: kind
            for kind, (columns, pattern) in self.flags.items()
            for place, name in enumerate(table.names)
            if name in columns.split("|")
            for row, text in enumerate(table.column(place))
            if re.fullmatch(pattern, text)
        }
        return Layout(self.side, stub, left_out, flagged, notes=notes)


def _one_sample(tool: str, marks: str, *measures: str) -> Signature:
    quantities = {measure: f"({measure})" for measure in measures}
    return Signature(f"{tool} table of one sample", marks, "", COLUMNS, quantities, True)


STAR_STRANDS = ("unstranded", "stranded_first", "stranded_second")
_STAR = (*STAR_STRANDS, "tpm_unstranded", "fpkm_unstranded", "fpkm_uq_unstranded")
_DIANN = (
    "Protein.Group|Protein.Ids|Protein.Names|Genes|First.Protein.Description|N.Sequences"
    "|N.Proteotypic.Sequences|Proteotypic|Stripped.Sequence|Modified.Sequence|Precursor.Charge"
)
_DIANN_LONG = ("Run", "Precursor.Id", "Precursor.Normalised")
_MAXQUANT = ("LFQ intensity", "Reporter intensity corrected", "Intensity", "iBAQ")
_FRAGPIPE = r"(?!Combined |Summarized )((?:(?!MaxLFQ|Unique|Total|Razor).)+) "
PEDIGREE = Signature("PLINK's table of allele counts", "IID|FID|PAT|MAT|SEX|PHENOTYPE", side=ROWS)
OLINK = Signature("Olink's long export", "SampleID|OlinkID|NPX", long=("SampleID", "Assay", "NPX"))
_SIGNATURES = (
    OLINK,
    Signature("DIA-NN's main report", "|".join(_DIANN_LONG), long=_DIANN_LONG),
    Signature("DIA-NN's matrix of precursors", "Precursor.Id|Protein.Group", _DIANN),
    Signature("DIA-NN's matrix of protein groups", "Protein.Group|Protein.Names", _DIANN),
    Signature("DIA-NN's matrix of genes", "Genes|N.Sequences", _DIANN),
    Signature(
        "FragPipe's table of proteins",
        "Protein|Protein ID|Protein Probability",
        quantities={q: _FRAGPIPE + q for q in ("MaxLFQ Intensity", "Intensity", "Spectral Count")},
        flags={"contaminants": ("Protein", "contam_.*")},
        remark="Zeros are kept as FragPipe wrote them.",
    ),
    Signature(
        "MaxQuant's table of protein groups",
        "Protein IDs|Majority protein IDs",
        quantities={quantity: f"{quantity} (?!peptides$)(.+)" for quantity in _MAXQUANT},
        flags={
            "only identified by site": ("Only identified by site", r"\+"),
            "contaminants": ("Potential contaminant|Contaminant", r"\+"),
            "decoys": ("Reverse|Decoy", r"\+"),
        },
        remark="Zeros are kept as MaxQuant wrote them.",
    ),
    Signature(
        "MZmine's table of peaks",
        "row ID|row m/z|row retention time",
        quantities={quantity: f"(.+) {quantity}" for quantity in ("Peak area", "Peak height")},
    ),
    Signature("featureCounts' table", "Geneid|Chr|Start|End|Strand|Length"),
    Signature("NanoString's table of counts, with its control probes kept", "Name|CodeClass"),
    Signature("NanoString's table of counts, with its control probes kept", "Name|Code Class"),
    Signature("mothur's shared file", "Group|label|numOtus", side=ROWS),
    PEDIGREE,
    Signature("PLINK's transposed table of allele counts", "SNP|CHR|(C)M|POS|COUNTED|ALT"),
    _one_sample("Salmon's", "Name|TPM|NumReads", "TPM", "NumReads"),
    _one_sample("kallisto's", "target_id|est_counts|tpm", "est_counts", "tpm"),
    _one_sample("RSEM's", "transcript_id|expected_count", "expected_count", "TPM", "FPKM"),
    _one_sample("RSEM's", "gene_id|expected_count", "expected_count", "TPM", "FPKM"),
    _one_sample("STAR's", "gene_id|unstranded|stranded_first", *_STAR),
)


def signature_of(names: Sequence[str]) -> Signature | None:
    """The first signature whose marks are all among a table's columns."""
    present = set(names)
    return next((each for each in _SIGNATURES if present.issuperset(each.marks.split("|"))), None)
