\name{khan_data}
\alias{khan_data}
\title{Small Round Blue Cell Tumours}
\description{
Log expression ratios of 2,308 genes in Burkitt lymphoma (BL), Ewing sarcoma (EWS), neuroblastoma
(NB) and rhabdomyosarcoma (RMS).
}
\usage{
khan_data()
}
\value{
A list of the matrix \code{x} and the factor \code{y} for 63 training samples, and \code{test_x}
and \code{test_y} for 20 test samples. Samples are in rows, so this is not a \pkg{pamr} list.
}
\source{
Khan et al., Nature Medicine 7, 673-679 (2001), as distributed in the Python package ISLP.
}
\examples{
table(khan_data()$y)
}
