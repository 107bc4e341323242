"""Adjusters: what is learned from held-out scores after the method, one module for each."""
