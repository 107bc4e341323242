"""Cases of the classifiers, and of the steps that prepare their input."""

# In the order of the report.
MODULES = (
    "centroids",
    "centroid_lists",
    "profiles",
    "gaussians",
    "estimators",
    "awkward_covariances",
    "tables",
    "distances",
    "marginal",
    "parts",
    "preprocessing",
    "gaps_and_counts",
    "batches",
    "steps_by_definition",
    "conditioning",
    "storage_and_size",
    "options",
    "generators",
    "analyses",
    "simulations",
    "auto_by_definition",
    "automatic",
    "deviations",
    "deviant_densities",
)
