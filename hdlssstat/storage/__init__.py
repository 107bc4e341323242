"""Saved models: one ZIP file of JSON and arrays, which holds no code."""

from hdlssstat.storage.archive import load, model_digest, save

__all__ = ["load", "model_digest", "save"]
