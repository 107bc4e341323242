"""Cases of the classifiers, and of the steps that prepare their input."""

# In the order of the report.
MODULES = (
    *("centroids", "centroid_lists", "penalised", "gaussians", "estimators", "few_rows", "tables"),
    *("distances", "profiles", "marginal", "parts", "auto_by_definition", "auto_reading"),
    *("preprocessing", "steps_elsewhere", "steps_by_definition", "steps_together", "batches"),
    *("plans", "smallest", "conditioning", "building_blocks", "storage_and_size", "routes"),
    *("analyses", "known_truth", "simulations", "deviations", "deviant_densities"),
)
