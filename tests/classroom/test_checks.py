"""Each check meets its chapter's stub and solution, answers in NumPy, and plausible mistakes."""

import ast

import numpy as np
import pytest
import torch
from classroom.slips import SLIPS

from rbm_tutor import theory
from rbm_tutor.classroom import check, expect
from rbm_tutor.classroom.book import chapters, source, tags
from rbm_tutor.classroom.checking import CHECKS


def definitions(tag):
    """The text of each exercise's function, in the cells with this tag."""
    cells = (cell for chapter in chapters() for cell in chapter.cells if tag in tags(cell))
    return {
        node.name: ast.get_source_segment(code, node)
        for code in (source(cell) for cell in cells if cell["cell_type"] == "code")
        for node in ast.parse(code).body
        if isinstance(node, ast.FunctionDef) and f"check({node.name})" in code
    }


STUBS, SOLUTIONS = definitions("exercise"), definitions("solution")


def define(name, code):
    scope = {"torch": torch, "theory": theory}
    exec(code, scope)
    return scope[name]


def named(name, function):
    function.__name__ = name
    return function


def test_every_check_has_a_stub_a_solution_and_three_mistakes():
    assert CHECKS.keys() == STUBS.keys() == SOLUTIONS.keys() == SLIPS.keys()
    assert min(map(len, SLIPS.values())) >= 3


@pytest.mark.parametrize("chapter", chapters(), ids=lambda chapter: chapter.name)
def test_a_chapter_has_an_algorithm_of_10_to_30_lines_to_build(chapter):
    stubs = [source(cell) for cell in chapter.cells if "exercise" in tags(cell)]
    assert 10 <= len(SOLUTIONS[ast.parse(stubs[-1]).body[0].name].splitlines()) <= 30


@pytest.mark.parametrize("name", CHECKS)
def test_the_solution_passes_and_the_stub_does_not(name):
    assert check(define(name, SOLUTIONS[name])).message == f"Correct: {name} passes every case."
    assert check(define(name, STUBS[name])).message == f"{name} is not written yet."
    assert "return statement" in check(named(name, lambda *args: None)).message
    assert not check(named(name, lambda *args: "done"))


@pytest.mark.parametrize("name", CHECKS)
def test_an_answer_may_return_arrays_draw_its_own_numbers_and_spoil_its_arguments(name):
    solution, own = define(name, SOLUTIONS[name]), torch.Generator().manual_seed(7)

    def answer(*args):
        got = solution(*(own if isinstance(x, torch.Generator) else x for x in args))
        got = [x.numpy().copy() for x in got] if isinstance(got, tuple) else got.numpy().copy()
        for x in filter(torch.is_tensor, args):
            x.zero_()
        return got

    feedback = check(named(name, answer))
    assert feedback, feedback.message


@pytest.mark.parametrize(
    ("name", "right", "wrong", "hint"), [(name, *slip) for name in SLIPS for slip in SLIPS[name]]
)
def test_a_plausible_mistake_gets_its_hint(name, right, wrong, hint):
    assert right in SOLUTIONS[name]
    feedback = check(define(name, SOLUTIONS[name].replace(right, wrong)))
    assert not feedback
    assert hint in feedback.message


def test_whitening_may_be_done_in_numpy_and_in_any_rotation():
    def whiten(features):
        x = np.asarray(features, dtype=float)
        return np.linalg.solve(np.linalg.cholesky(np.cov(x.T)), (x - x.mean(0)).T).T

    assert check(whiten)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_chain_may_start_in_either_precision(dtype):
    def after_k_steps(step, k):
        return torch.ones(len(step), dtype=dtype) / len(step) @ torch.linalg.matrix_power(step, k)

    assert check(after_k_steps)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="heat_bath"):
        check(print)


@pytest.mark.parametrize("got", [None, "1", [1, 2.1], [1, np.nan], [[1, 2]], 1.5, {1: 2}])
def test_expect_refuses_whatever_is_not_the_right_numbers(got):
    expect((torch.tensor(1), np.float32(2)), [1, 2])
    with pytest.raises(AssertionError):
        expect(got, [1, 2])
