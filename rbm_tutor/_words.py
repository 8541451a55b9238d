"""Wording that depends on a number."""


def counted(n: float, noun: str) -> str:
    """Such as ``"1 step"`` and ``"1,000 steps"``."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
