"""Steps: what is learned from the training rows before the method, one module for each."""
