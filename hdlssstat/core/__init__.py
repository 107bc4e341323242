"""The contract that every method keeps, and the resampling written against it."""
