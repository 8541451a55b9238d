"""Checks for the book's coding exercises, and for the claims of its text."""

from rbm_tutor.classroom import equilibrium, learning, memory, spins  # noqa: F401 (their checks)
from rbm_tutor.classroom.checking import Feedback, check, expect
from rbm_tutor.classroom.claims import claim, doubts

__all__ = ["Feedback", "check", "claim", "doubts", "expect"]
