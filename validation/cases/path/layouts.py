"""Finding the measurements and the labels in a file that holds more than those."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd

import hdlssstat as hs

from ...agreement import EXACT, Check
from ...case import Catalogue, Checks, Evidence, Trial
from .reading import FEW, folder, frames, holds, refuses, turned, written_by_r

case = Catalogue()
WITH_A_SHEET = """about <- data.frame(gene = colnames(x), entrez = 7157:7160, Length = 4:1 * 500)
write.csv(cbind(about, t(x)), at("genes.csv"), row.names = FALSE)
sheet <- data.frame(id = rownames(x), tumour, patient = seq_along(y) %/% 2, age = 40 + seq_along(y))
write.csv2(sheet[turn(nrow(x)), ], at("sheet.csv"))
write.csv(rbind(cbind(d, tube = 100 + seq_along(y)), Total = c(NA, colSums(x), NA)),
          at("totalled.csv"), na = "")
long <- reshape(cbind(id = rownames(x), d), colnames(x), "level", "gene", times = colnames(x),
                direction = "long")
write.csv(long, at("long.csv"), row.names = FALSE)"""


@case("FIL-3", Evidence.R, "files from write.csv, after t, colSums and reshape", EXACT, FEW)
def arrangements(t: Trial) -> Checks:
    """Described genes with a sheet in another order; serial numbers and totals; a long table."""
    y, x, _ = frames(t)
    with written_by_r(t, WITH_A_SHEET) as place:
        read = partial(hs.read, place / "genes.csv", "tumour", sample_sheet=place / "sheet.csv")
        data = read(groups="patient", covariates="age")
        yield from holds(place / "genes.csv", y, x, groups=False, **read.keywords)
        yield from holds(place / "totalled.csv", y, x)
        yield from holds(place / "long.csv", y, x, long=("id", "gene", "level"))
    yield Check("groups, from the sheet", [k // 2 for k in range(1, 25)], data.groups)
    yield Check("a covariate, from the sheet", [[age] for age in range(41, 65)], data.covariates)


@contextmanager
def laboratory_files(t: Trial) -> Iterator[Path]:
    """A folder with the study in several tools' layouts, and its labels in a sheet and a CLS."""
    y, x, _ = frames(t)

    def table(corner: str, *quantities: pd.DataFrame, **about: object) -> str:
        genes = pd.concat([pd.DataFrame(about, x.columns), *quantities], axis=1)
        return genes.to_csv(sep="\t", index_label=corner, lineterminator="\n")

    traits = "".join(f'\t"tumour: {label}"' for label in y)
    quantities = (2 * x.T).add_prefix("Intensity "), x.T.add_prefix("LFQ intensity ")
    texts = {
        "sheet.csv": turned(y).to_csv(index_label="id", lineterminator="\n"),
        "labels.cls": f"{len(y)} 3 1\n# A B C\n{' '.join(map(str, t.codes))}\n",
        "genes.gct": f"#1.2\n4\t{len(y)}\n" + table("Name", x.T, Description=7),
        "series.txt": f"!Sample_characteristics_ch1{traits}\n!series_matrix_table_begin\n"
        f"{table('ID_REF', x.T)}!series_matrix_table_end\n",
        "counts.txt": "# Program:featureCounts v2.0.1\n"
        + table("Geneid", x.T, Chr="17;17", Start="10;50", End="20;90", Strand="-;-", Length=52),
        "proteins.txt": table("Protein IDs", *quantities, **{"Majority protein IDs": x.columns}),
    }
    with folder() as place:
        for name, text in texts.items():
            (place / name).write_text(text)
        yield place


@case("FIL-3", Evidence.CONSTRUCTED, "the values that the case wrote in each layout", EXACT, FEW)
def exports_of_tools(t: Trial) -> Checks:
    """A GCT file with its CLS, a GEO series matrix, and featureCounts' and MaxQuant's tables."""
    y, x, _ = frames(t)
    with laboratory_files(t) as place:
        yield from holds(place / "genes.gct", y, x, place / "labels.cls")
        yield from holds(place / "series.txt", y, x)
        yield from holds(place / "counts.txt", y, x, sample_sheet=place / "sheet.csv")
        data = hs.read(place / "proteins.txt", "tumour", sample_sheet=place / "sheet.csv")
    yield Check("MaxQuant's LFQ intensities alone", x, data.exog)
    yield Check("their labels", list(y), list(pd.Series(data.endog)))


@case("FIL-4", Evidence.CONSTRUCTED, "the cause that each refusal must name", EXACT, FEW)
def doubts(t: Trial) -> Checks:
    """A file that could be read in two ways, or is damaged, is refused with the cause."""
    y, x, _ = frames(t)
    study = x.assign(tumour=y)
    files = {
        "nothing shows its layout": (x.to_csv(), None, "Say where the samples are"),
        "thousands, or decimals": ("tumour\tg\nA\t1,234\nB\t15\n", "tumour", 'decimal=","'),
        "a word among numbers": (study.replace(t.x[3, 1], "<LOD").to_csv(), "tumour", "'s3'"),
        "repeated patients": (study.assign(patient=t.codes).to_csv(), "tumour", "one subject"),
        "cut short": (study.to_csv()[:-12], "tumour", "cut short"),
    }
    with folder() as place:
        for name, (text, label, cause) in files.items():
            (place / "study.csv").write_bytes(text.encode())
            yield refuses(name, cause, partial(hs.read, place / "study.csv", label))
