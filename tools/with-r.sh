#!/bin/sh
# Runs a command with R, its packages, rpy2 and this checkout on the path. Call it from the root.
# It uses the R on the path if that has the packages, and otherwise builds .renv from conda-forge.
set -eu
prefix="$PWD/.renv"
needs='for (p in c("pamr", "MASS", "klaR", "pROC", "glmnet", "metafor", "robustbase", "reticulate", "testthat",
    "generics", "haven", "bit64", "caret", "workflows", "tune", "ggplot2", "remotes",
    "rmarkdown")) loadNamespace(p)'

if [ ! -d "$prefix/conda-meta" ] && Rscript -e "$needs" >/dev/null 2>&1; then
    [ -x "$prefix/bin/python" ] || "${PYTHON:-python3}" -m venv "$prefix"
elif [ ! -f "$prefix/.created" ] || [ environment.yml -nt "$prefix/.created" ]; then
    manager=$(command -v micromamba || command -v mamba || command -v conda) || {
        echo "This needs R with the packages that environment.yml lists, and none was found." >&2
        echo "Install micromamba, mamba or conda and run it again: it then builds R from" >&2
        echo "environment.yml. Or put an R that has those packages on the PATH." >&2
        exit 1
    }
    rm -rf "$prefix"
    "$manager" env create --yes --prefix "$prefix" --file environment.yml
    touch "$prefix/.created"
fi

export PATH="$prefix/bin:$PATH"
if [ ! -f "$prefix/.installed" ] || [ pyproject.toml -nt "$prefix/.installed" ]; then
    python -m pip install --quiet --editable '.[validate]' pytest-benchmark
    touch "$prefix/.installed"
fi
exec "$@"
