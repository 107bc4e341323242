"""Saved models: one ZIP file of JSON and arrays, which holds no code."""

from hdlssstat.storage.archive import ModelFile, damage_refused
from hdlssstat.storage.models import Contents, model_digest, open_model, save

__all__ = ["Contents", "ModelFile", "damage_refused", "model_digest", "open_model", "save"]
