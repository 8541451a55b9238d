"""Saved models, checkpoints, and the one atomic write. See docs/file-formats.md."""

from rbm_tutor.storage.files import load, save

__all__ = ["load", "save"]
