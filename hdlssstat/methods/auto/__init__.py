"""The automatic classifier: members that see different signals, weighed by held-out loss."""
