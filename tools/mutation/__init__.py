"""How many faults the validation cases catch, when nobody chooses the faults."""
