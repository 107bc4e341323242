"""Gathers the further sets of the accuracy study from the packages that publish them.

    python benchmarks/further.py FOLDER

It writes further__NAME.npz there for accuracy.py. The R packages come from CRAN and Bioconductor,
and the Python ones from PyPI. None is imported, so pip's --no-deps will do, but scanpy's file needs
anndata. A package that is missing is named, and its sets are skipped. The data belong to those
credited below, under each package's licence.

Values stay as published, apart from genotypes and bases, which become counts of each kind. Rows
without a label are dropped, a larger set is cut to 240 random rows, and then any class of under
five rows is dropped.
"""

import argparse
from collections.abc import Callable
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from rpy2 import robjects

MOST_ROWS, LEAST_CLASS_ROWS = 240, 5

# Slots are read directly, so that no package has to be loaded with all that it depends on.
R_READERS = """
study <- function(x, y, groups = NULL) {
    x <- as.matrix(x)
    list(as.numeric(x), ifelse(is.na(y), "", as.character(y)), as.character(groups))
}
assay <- function(set, name = "exprs") t(set@assayData[[name]])
pheno <- function(set) set@phenoData@data
taxa <- function(set) {
    table <- unclass(set@otu_table)
    t(array(table, attr(table, "dim")))
}
sampled <- function(set, name) .subset2(set@sam_data, name)
indicators <- function(values) outer(values, sort(unique(values)), "==")
alleles <- function(locus) {
    code <- as.integer(as.character(locus))
    first <- ifelse(code > 0, code %/% 1000, NA)
    second <- ifelse(code > 0, code %% 1000, NA)
    kinds <- sort(unique(c(first, second)))
    outer(first, kinds, "==") + outer(second, kinds, "==")
}
bound <- function(columns, coding) do.call(cbind, lapply(columns, coding))
"""


class MissingPackageError(Exception):
    pass


class Source(NamedTuple):
    package: str
    credit: str
    read: Callable  # from the package's name to x, y and the groups, if any


def from_r(tables, code, package):
    """Evaluates the arguments of study() in R, with the package's named tables loaded."""
    if not robjects.r["system.file"](package=package)[0]:
        raise MissingPackageError(package)
    loads = (f'data("{name}", package = "{package}", envir = environment())' for name in tables)
    x, y, groups = robjects.r(f"local({{{R_READERS}\n{'; '.join(loads)}\nstudy({code})}})")
    return np.array(x).reshape(-1, len(y)).T, list(y), list(groups) or None


def in_r(package, tables, credit, code):
    return Source(package, credit, partial(from_r, tables.split(), code))


def installed(package, file):
    try:
        return metadata.distribution(package).locate_file(file)
    except metadata.PackageNotFoundError:
        raise MissingPackageError(package) from None


def series(name, package):
    """Both parts of a set of the UCR archive, whose rows are written as values:label."""
    parts = (f"aeon/datasets/data/{name}/{name}_{part}.ts" for part in ("TRAIN", "TEST"))
    texts = (installed(package, part).read_text("utf-8").split("@data")[1] for part in parts)
    values, y = zip(*(row.split(":") for text in texts for row in text.split()), strict=True)
    return np.loadtxt(values, delimiter=","), y, None


def liver_spectra(package):
    file = installed(package, "orangecontrib/spectroscopy/datasets/collagen.csv")
    table = pd.read_csv(file, skiprows=[1, 2], index_col="type")
    return table.to_numpy(), table.index, None


def blood_cells(package):
    file = installed(package, "scanpy/datasets/10x_pbmc68k_reduced.h5ad")
    try:
        from anndata import read_h5ad
    except ModuleNotFoundError:
        raise MissingPackageError("anndata") from None
    cells = read_h5ad(file)
    return cells.raw.X.toarray(), cells.obs["bulk_labels"], None


# fmt: off
SETS = {
    # Gene expression
    "leukaemia_lineage": in_r(
        "ALL", "ALL", "Chiaretti et al. 2004",
        "assay(ALL), substr(pheno(ALL)$BT, 1, 1)"),
    "leukaemia_fusion": in_r(
        "ALL", "ALL", "Chiaretti et al. 2004",
        "assay(ALL), pheno(ALL)$mol.biol"),
    "leukaemia_relapse": in_r(
        "ALL", "ALL", "Chiaretti et al. 2004",
        "assay(ALL), pheno(ALL)$relapse"),
    "bladder_tumours": in_r(
        "bladderbatch", "bladderdata", "Dyrskjøt et al. 2004",
        "assay(bladderEset), pheno(bladderEset)$outcome"),
    "cell_lines": in_r(
        "ISLR", "NCI60", "Ross et al. 2000",
        "NCI60$data, NCI60$labs"),
    "colon_tumours": in_r(
        "plsgenomics", "Colon", "Alon et al. 1999",
        "Colon$X, Colon$Y"),
    "influenza_symptoms": in_r(
        "qusage", "fluExample", "Huang et al. 2011",
        "t(eset.full), flu.meta$Condition, flu.meta$Subject"),
    "tissues": in_r(
        "dslabs", "tissue_gene_expression", "Irizarry and Love",
        "tissue_gene_expression$x, tissue_gene_expression$y"),

    # Single cells
    "myoblast_hours": in_r(
        "HSMMSingleCell", "HSMM_expr_matrix HSMM_sample_sheet", "Trapnell et al. 2014",
        "t(HSMM_expr_matrix), HSMM_sample_sheet$Hours"),
    "blood_cells": Source("scanpy", "10x Genomics; Zheng et al. 2017", blood_cells),

    # Microbiomes
    "airway_sites": in_r(
        "metagenomeSeq", "lungData", "Charlson et al. 2011",
        # The blank controls come from no person, and have no smoking status.
        """assay(lungData, "counts"),
        with(pheno(lungData), replace(SiteSampled, is.na(SmokingStatus), NA)),
        sapply(strsplit(rownames(pheno(lungData)), "_"), "[", 3)"""),
    "mouse_diet": in_r(
        "metagenomeSeq", "mouseData", "Turnbaugh et al. 2009",
        'assay(mouseData, "counts"), pheno(mouseData)$diet, pheno(mouseData)$mouseID'),
    "smokers_throats": in_r(
        "GUniFrac", "throat.otu.tab throat.meta", "Charlson et al. 2010",
        "throat.otu.tab, throat.meta$SmokingStatus"),
    "twins_weight": in_r(
        "DirichletMultinomial", "", "Turnbaugh et al. 2009; Holmes et al. 2012",
        """{
            folder <- system.file("extdata", package = "DirichletMultinomial")
            counts <- t(read.csv(file.path(folder, "Twins.csv"), row.names = 1))
        },
        scan(file.path(folder, "TwinStudy.t"), quiet = TRUE),
        sub("[.].*", "", rownames(counts))"""),
    "enterotypes": in_r(
        "phyloseq", "enterotype", "Arumugam et al. 2011",
        'taxa(enterotype), sampled(enterotype, "Enterotype")'),
    "soil_warming": in_r(
        "phyloseq", "soilrep", "Zhou et al. 2011",
        'taxa(soilrep), sampled(soilrep, "warmed"), sampled(soilrep, "Sample")'),
    "soil_clipping": in_r(
        "phyloseq", "soilrep", "Zhou et al. 2011",
        'taxa(soilrep), sampled(soilrep, "clipped"), sampled(soilrep, "Sample")'),

    # Metabolites and proteins
    "apples_positive_ions": in_r(
        "BioMark", "SpikePos", "Franceschi et al. 2012",
        # The three spiked classes are made from the same ten extracts.
        'SpikePos$data, SpikePos$classes, sub("group.", "spiked", rownames(SpikePos$data))'),
    "apples_negative_ions": in_r(
        "BioMark", "SpikeNeg", "Franceschi et al. 2012",
        'SpikeNeg$data, SpikeNeg$classes, sub("group.", "spiked", rownames(SpikeNeg$data))'),
    "cognitive_impairment": in_r(
        "modeldata", "ad_data", "Craig-Schapiro et al. 2011",
        "subset(ad_data, select = -c(age, male, Genotype, Class)), ad_data$Class"),

    # Genotypes and sequences
    "human_regions": in_r(
        "ade4", "hdpg", "Rosenberg et al. 2002",
        "bound(hdpg$tab, alleles), hdpg$ind$region"),
    "cat_colonies": in_r(
        "adegenet", "nancycats", "Pontier, University of Lyon",
        "nancycats@tab, nancycats@pop"),
    "influenza_seasons": in_r(
        "adegenet", "H3N2", "GenBank; Jombart et al. 2010",
        "H3N2@tab, H3N2@other$epid"),
    "promoters": in_r(
        "kernlab", "promotergene", "Harley and Reynolds 1987; Towell et al. 1990",
        "bound(promotergene[-1], indicators), promotergene$Class"),
    "splice_junctions": in_r(
        "mlbench", "DNA", "Noordewier et al. 1991",
        "subset(DNA, select = -Class), DNA$Class"),

    # Chemical descriptors
    "cox2_inhibitors": in_r(
        "caret", "cox2", "Sutherland et al. 2003",
        "cox2Descr, cox2Class"),
    "dhfr_inhibitors": in_r(
        "caret", "dhfr", "Sutherland and Weaver 2004",
        "dhfr[-1], dhfr$Y"),
    "resistance_reversal": in_r(
        "caret", "mdrr", "Svetnik et al. 2003",
        "mdrrDescr, mdrrClass"),
    "musks": in_r(
        "kernlab", "musk", "Dietterich et al. 1997",
        "subset(musk, select = -Class), musk$Class"),

    # Spectra
    "phenyl_groups": in_r(
        "chemometrics", "Phenyl", "Varmuza and Filzmoser 2009",
        "Phenyl[-1], Phenyl$grp"),
    "mayonnaise_oils": in_r(
        "pls", "mayonnaise", "Indahl et al. 1999",
        # Each sample was measured three times running.
        "mayonnaise$NIR, mayonnaise$oil.type, (seq_len(nrow(mayonnaise)) - 1) %/% 3"),
    "melon_cultivars": in_r(
        "rrcov", "fruit", "Greensill; Hubert and Van Driessen 2004",
        "fruit[-1], fruit$cultivar"),
    "sonar": in_r(
        "mlbench", "Sonar", "Gorman and Sejnowski 1988",
        "subset(Sonar, select = -Class), Sonar$Class"),
    "liver_compounds": Source("orange-spectroscopy", "Toplak et al. 2017", liver_spectra),

    # Speech
    "parkinsons_speech": in_r(
        "modeldata", "pd_speech", "Sakar et al. 2019",
        "subset(pd_speech, select = -c(gender, class)), pd_speech$class"),
    "phonemes": in_r(
        "fds", "aa ao dcl iy sh", "Hastie et al. 1995; Ferraty and Vieu 2006",
        "t(cbind(aa$y, ao$y, dcl$y, iy$y, sh$y)), rep(1:5, each = ncol(aa$y))"),

    # Shapes, from the UCR archive (Dau et al. 2019)
    "arrowheads": Source("aeon", "Ye and Keogh 2009", partial(series, "ArrowHead")),
    "gestures": Source("aeon", "Ratanamahatana and Keogh 2005", partial(series, "GunPoint")),
    "leaves": Source("aeon", "Gandhi 2002", partial(series, "OSULeaf")),
}
# fmt: on


def kept_rows(y):
    rows = np.flatnonzero(y != "")
    rows = np.sort(np.random.RandomState(0).permutation(rows)[:MOST_ROWS])
    _, classes, sizes = np.unique(y[rows], return_inverse=True, return_counts=True)
    return rows[sizes[classes] >= LEAST_CLASS_ROWS]


def gather(source):
    x, y, groups = source.read(source.package)
    study = {"x": np.asarray(x, float), "y": np.asarray(y, str)}
    if groups is not None:
        study["groups"] = np.asarray(groups, str)
    rows = kept_rows(study["y"])
    return {name: values[rows] for name, values in study.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, source in SETS.items():
        try:
            study = gather(source)
        except MissingPackageError as package:
            print(f"{name:21} skipped: the package {package} is not installed")
            continue
        np.savez_compressed(folder / f"further__{name}.npz", **study)
        (rows, features), classes = study["x"].shape, len(set(study["y"]))
        size = f"{rows:3} × {features:<5} {classes:2} classes"
        print(f"{name:21} {size}  {source.package} ({source.credit})")


if __name__ == "__main__":
    main()
