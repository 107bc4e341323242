"""Cases of a study: its folds, its adjusted predictions and its measures."""
