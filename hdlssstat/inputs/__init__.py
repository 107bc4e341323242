"""From what users pass (frames, formulas, files) to checked arrays."""
