"""Cases of the classifiers, and of the steps that prepare their input."""

# In the order of the report.
MODULES = (
    "centroids",
    "profiles",
    "gaussians",
    "estimators",
    "tables",
    "distances",
    "marginal",
    "preprocessing",
    "gaps_and_counts",
    "batches",
    "conditioning",
    "analyses",
    "simulations",
    "auto_by_definition",
    "automatic",
    "deviations",
    "deviant_densities",
)
