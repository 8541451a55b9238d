import re

import pytest

from helpers import ROOT

pytest.importorskip("sphinx")
from equations import breakable


def terms(tex):
    """The statements, their sides and the sides' terms, read back from the braces."""
    stack = [[]]
    for letter in breakable(tex).replace("{}", "").replace(" ", ""):
        if letter == "{":
            stack.append([])
        elif letter == "}":
            group = stack.pop()
            stack[-1].append("".join(group) if len(stack) == 3 else group)
        elif len(stack) > 1:
            stack[-1].append(letter)
    return stack[0]


@pytest.mark.parametrize(
    ("tex", "expected"),
    [
        (r"a = -b + c, \qquad d = e", [[["a"], ["=-b", "+c,"]], [["d"], ["=e"]]]),
        (r"p(v = 1) = x^-", [[["p(v=1)"], ["=x^-"]]]),
        (r"(-a) \left( b + c \right)", [[[r"(-a)\left(b+c\right)"]]]),
        (r"a \quad (b)", [[[r"a\quad(b)"]]]),
    ],
)
def test_an_equation_breaks_only_where_a_reader_would(tex, expected):
    assert terms(tex) == expected


def test_a_matrix_is_left_alone():
    assert breakable(r"A = \begin{pmatrix} a + b & c \end{pmatrix}") is None


def test_grouping_changes_no_symbol_of_the_books_equations():
    import nbformat

    def symbols(tex):
        return re.sub(r"\\text(?=\{)|[{}\s]", "", tex)

    cells = [c for path in ROOT.glob("book/*.ipynb") for c in nbformat.read(path, 4).cells]
    equations = [tex.strip() for c in cells for tex in re.findall(r"(?s)\$\$(.*?)\$\$", c.source)]
    assert len(equations) > 40
    for tex in equations:
        assert symbols(breakable(tex) or tex) == symbols(tex)
