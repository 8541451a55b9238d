"""Labels as people write them, turned into integers from 0."""

import re
import unicodedata
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rbm_tutor.data.columns import number

# Narrower than what counts as missing in the data: "none" and "-" can be real classes.
ABSENT = re.compile(r"|n/?a|nan|<na>|null|\?|[+-]?inf(inity)?|#[a-z/0]+[!?]|#n/a", re.I)


def as_labels(
    cells: np.ndarray,
    decimal: str = ".",
    place: Callable[[int], str] = lambda i: f"of example {i + 1}",
    mixed: bool = True,
) -> tuple[Tensor, tuple[str, ...] | None]:
    """Labels and their names. Whole numbers from 0 up stay; others are numbered in sorted order.

    ``cells`` is ``(n, 1)``, or one-hot rows. ``place(i)`` says where a row came from. Unless
    ``mixed``, words among numbers are mistakes.
    """
    if cells.shape[1] != 1:
        hot = np.vectorize(number, otypes=[float])(cells, decimal)
        if (wrong := ~np.isin(hot, (0, 1)).all(1) | (hot.sum(1) != 1)).any():
            raise ValueError(f"The label {place(int(wrong.argmax()))} is not a single 1 among 0s.")
        return torch.from_numpy(hot.argmax(1)), None
    texts = [c.decode() if isinstance(c, bytes) else str(c) for c in cells[:, 0].tolist()]
    texts = [unicodedata.normalize("NFKC", text).strip() for text in texts]
    words = sorted(set(texts))
    code = {word: i for i, word in enumerate(words)}
    codes = np.array([code[text] for text in texts])

    def refuse(wrong: Any, problem: str) -> None:
        if np.any(wrong):
            i = int(np.asarray(wrong)[codes].argmax())
            raise ValueError(f"The label {place(i)} {problem.format(texts[i][:40])}")

    refuse([bool(ABSENT.fullmatch(w)) for w in words], "is missing ({!r}). Fill it in.")
    values = np.array([number(word, decimal) for word in words])
    numeric = np.isfinite(values)
    if not numeric.all():
        if not mixed and numeric[codes].mean() > 0.5:
            refuse(
                ~numeric, "is {!r}, among numbers. If that is a class, name the column with label=."
            )
        warn_of_spellings(words)
        return torch.from_numpy(codes).long(), tuple(words)
    refuse(
        (values % 1 != 0) | (np.abs(values) >= 2**53),
        "is {}, not a whole number or a word. Pass label=False if there are no labels.",
    )
    if values.min() >= 0:
        return torch.from_numpy(values[codes]).long(), None
    values, order = np.unique(values, return_inverse=True)
    return torch.from_numpy(order[codes]).long(), tuple(f"{value:.0f}" for value in values)


def warn_of_spellings(words: list[str]) -> None:
    """Probably "Cat" and "cat." are one class, though "A" and "a" may well be two."""
    seen: dict[str, str] = {}
    for word in words:
        plain = " ".join(word.casefold().rstrip(".").split())
        bare = plain.encode("ascii", "ignore").decode()  # as where a file mixes two encodings
        plain = bare if 2 * len(bare) > len(plain) else plain
        if len(plain) > 1 and seen.setdefault(plain, word) != word:
            message = f"The labels {seen[plain]!r} and {word!r} are counted as two classes."
            warnings.warn(message, stacklevel=2)
