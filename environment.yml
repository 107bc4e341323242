# R and the packages that the validation suite, the R package and the benchmarks compare with.
name: hdlssstat-r
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - rpy2>=3.6
  - r-base=4.4
  - r-pamr
  - r-mass
  - r-klar
  - r-proc
  - r-metafor
  - r-robustbase
  - r-rms
  - r-sandwich
  - r-survey
  - r-glmnet
  - r-reticulate>=1.45
  - r-testthat
  - r-generics
  - r-haven
  - r-bit64
  - r-caret
  - r-dials
  - r-workflows
  - r-tune
  - r-ggplot2
  - r-remotes
  - r-rmarkdown
