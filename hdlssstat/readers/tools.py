"""What counting and proteomics tools write beside their measurements."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hdlssstat.numerics.arrays import BoolArray
from hdlssstat.readers.request import Request, choose_table
from hdlssstat.readers.table import Table

STAR_STRANDS = ("unstranded", "stranded_first", "stranded_second")
_OLD_HTSEQ = {"no_feature", "ambiguous", "too_low_aQual", "not_aligned", "alignment_not_unique"}
_SUMMARIES = {"N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"}
_SUMMARIES |= {prefix + name for prefix in ("__", "X__") for name in _OLD_HTSEQ}
# Salmon, kallisto, RSEM and STAR write a file for each sample, with a column for each measure.
_MEASURES = {*STAR_STRANDS, "TPM", "NumReads", "est_counts", "tpm", "expected_count", "FPKM"}
_MEASURES |= {"tpm_unstranded", "fpkm_unstranded", "fpkm_uq_unstranded"}
_GENE_COLUMNS = ("Name", "target_id", "gene_id", "transcript_id", "gene")
_MAXQUANT = ("LFQ intensity", "Reporter intensity corrected", "Intensity", "iBAQ")
_PEDIGREE = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
_MAP = ["CHR", "SNP", "(C)M", "POS", "COUNTED", "ALT"]
_UNKNOWN = {"-9", "0", "NA"}


def summary_rows(names: Sequence[str]) -> BoolArray:
    """Which names are HTSeq's and STAR's counts of the reads that belong to no gene."""
    known = _SUMMARIES | _OLD_HTSEQ if "no_feature" in names else _SUMMARIES
    return np.fromiter(map(known.__contains__, names), bool, len(names))


def measurements(table: Table, request: Request) -> Table:
    """Of a tool's table with several kinds of number, the names and the one kind that is read."""
    names = table.names
    if names[: len(_PEDIGREE)] == _PEDIGREE:
        return _genotypes(table)
    if "".join(names[:2]).replace(" ", "") == "CodeClassName":  # as nanoString writes it
        return replace(table, samples="columns")
    if names[: len(_MAP)] == _MAP:
        note = "It is PLINK's transposed table of allele counts, whose SNPs are the features."
        counts = table.take([_MAP.index("SNP"), *range(len(_MAP), len(names))])
        return replace(counts, samples="columns", notes=[*table.notes, note])
    measures = [name for name in names if name in _MEASURES]
    if len(measures) > 1 and names[0] in _GENE_COLUMNS and request.samples != "rows":
        kind = measures[choose_table(measures, request, "column of this one sample")]
        samples, note = [names.index(kind)], f"It holds one sample, measured as {kind!r}."
    elif "Majority protein IDs" in names and request.sample_ids.isdisjoint(names):
        kinds = [kind for kind in _MAXQUANT if any(name.startswith(f"{kind} ") for name in names)]
        if not kinds:
            return table
        kind = kinds[choose_table(kinds, request, "quantity") if request.table else 0]
        samples = [
            place
            for place, name in enumerate(names)
            if name.startswith(f"{kind} ") and name != "iBAQ peptides"
        ]
        short = [name.removeprefix(f"{kind} ") for name in names]
        table = table if request.sample_ids.isdisjoint(short) else replace(table, names=short)
        note = f"It is MaxQuant's table of protein groups, and the data are its {kind!r} columns."
    else:
        return table
    return replace(table.take([0, *samples]), samples="columns", notes=[*table.notes, note])


def _genotypes(table: Table) -> Table:
    """PLINK's allele counts, with the columns of its pedigree beside them."""
    annotations = []
    # Some studies name each person in FID, and give all the IID 1.
    own = 1 if table.annotation(1).is_unique or not table.annotation(0).is_unique else 0
    for column in map(table.annotation, (1 - own, *range(2, len(_PEDIGREE)))):
        # Zero stands for an unknown, unless it is a value of a quantitative trait.
        is_trait = column.name == "PHENOTYPE" and not set(column.texts) <= {*_UNKNOWN, "1", "2"}
        unknown = _UNKNOWN - {"0"} if is_trait else _UNKNOWN
        texts = ["" if text in unknown else text for text in column.texts]
        annotations.append(replace(column, texts=texts))
    note = "It is PLINK's table of allele counts, and its first six columns are no features."
    counts = table.take([own, *range(len(_PEDIGREE), len(table.names))])
    return replace(
        counts,
        has_row_names=True,
        samples="rows",
        annotations=annotations,
        notes=[*table.notes, note],
    )


def maxquant_notes(table: Table) -> list[str]:
    """What is left for the user to decide about MaxQuant's protein groups."""
    if "Majority protein IDs" not in table.names:
        return []
    return ["Decoys (REV__), contaminants (CON__) and zeros are kept as MaxQuant wrote them."]
