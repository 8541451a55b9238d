"""Saved models and checkpoints. See docs/file-formats.md."""

from rbm_tutor.storage.files import load, save

__all__ = ["load", "save"]
