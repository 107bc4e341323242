"""Tests, metrics and classical tables, computed from arrays."""
