"""What is made from the chapters, beside the built site."""

import re

import pytest

from helpers import ROOT
from rbm_tutor.classroom.book import chapters, numbers

pytestmark = pytest.mark.site
BUILD = ROOT / "_build"
each_chapter = pytest.mark.parametrize("chapter", chapters(), ids=lambda chapter: chapter.name)


@each_chapter
def test_notebooks_and_slides_number_things_as_the_site_does(chapter):
    page = (BUILD / "html/book" / chapter.name).with_suffix(".html").read_text("utf-8")
    shown = {
        "equation": r'(?s)id="equation-{}".*?class="eqno">\(([\d.]+)\)',
        "figure": r'(?s)id="{}".*?class="caption-number">Fig\. ([\d.]+)',
        "exercise": r'(?s)id="{}".*?class="caption-number">Exercise ([\d.]+)',
    }
    ours = numbers(chapter)
    assert {key: re.search(shown[key[0]].format(key[1]), page)[1] for key in ours} == ours
