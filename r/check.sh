#!/bin/sh
# Build the R package with its vignette, check it, and run the R code of the docs, all in a
# temporary folder.
# Uses the R and the Python that are first on the PATH, unless RETICULATE_PYTHON is set.
set -eu

package=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

RETICULATE_PYTHON=${RETICULATE_PYTHON:-$(command -v python3)}
export RETICULATE_PYTHON
export _R_CHECK_TESTS_NLINES_=0
# Bioconductor is not on conda-forge. Its tests run where it is installed, and are skipped elsewhere.
export _R_CHECK_FORCE_SUGGESTS_=false
cd "$work"

# Examples run beside a folder named hdlssstat, which would hide an editable Python install.
PYTHONPATH=$("$RETICULATE_PYTHON" -c 'import hdlssstat, os; print(os.path.dirname(hdlssstat.__path__[0]))')
export PYTHONPATH

# With an empty local repository, the check asks no server about dependencies.
mkdir -p repository/src/contrib
: >repository/src/contrib/PACKAGES
echo "options(repos = c(CRAN = 'file://$work/repository'))" >profile.R
export R_PROFILE_USER="$work/profile.R"

R CMD build "$package"
# The build has run the vignette already.
R CMD check --no-manual --no-vignettes hdlssstat_*.tar.gz
grep '^\[ FAIL' hdlssstat.Rcheck/tests/testthat.Rout | tail -n 1
if grep -q '^Status:.*WARNING' hdlssstat.Rcheck/00check.log; then
    echo "R CMD check gave a warning." >&2
    exit 1
fi

# The README's lines that install the R package, from a folder and from a git URL.
mkdir clone installed
cp -R "$package" clone/r
cp "$package/../pyproject.toml" clone
git -C clone init --quiet
git -C clone add .
git -C clone -c user.name=check -c user.email=check@example.org commit --quiet --message r
sed -n '/^if (dir.exists(url))/,/^}$/p' "$package/../README.md" >readme.R
for url in "$work/clone" "file://$work/clone"; do
    rm -rf installed/*
    if ! R_LIBS="$work/installed${R_LIBS:+:$R_LIBS}" Rscript -e "url <- '$url'" \
        -e 'source("readme.R"); library(hdlssstat, lib.loc = "installed")' \
        -e 'stopifnot(grepl("clone", hdlssstat:::pip_requirement(hdlssstat:::installed_from())))' \
        >install.log 2>&1; then
        cat install.log >&2
        exit 1
    fi
done
echo "The README installs the package."

awk '/^```/ { inside = ($0 == "```r"); next } inside' "$package/../docs/r.md" >manual.R
if ! R_LIBS="$work/hdlssstat.Rcheck${R_LIBS:+:$R_LIBS}" \
    Rscript -e 'options(warn = 2); source("manual.R", echo = TRUE)' >manual.log 2>&1; then
    cat manual.log >&2
    exit 1
fi
echo "The R code of the docs runs."
