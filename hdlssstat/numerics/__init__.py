"""Array mathematics with no notion of names, labels or models."""
