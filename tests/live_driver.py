"""Drives a live figure through its controls, as a reader would."""

import base64
import io
import re

import numpy as np
from matplotlib.image import imread

# As one string, which crosses from the browser far sooner than a list.
READ_RED = """c => c.getContext("2d").getImageData(0, 0, c.width, c.height).data
    .filter((_, i) => i % 4 === 0).join()"""


def decode(png):
    """A picture as ``(height, width, 3)``, from 0 to 1."""
    return imread(io.BytesIO(png))[..., :3]


class Live:
    def __init__(self, page, index=0):
        self.page = page
        element = page.locator("iframe.live-figure").nth(index).element_handle()
        element.scroll_into_view_if_needed()
        self.frame = element.content_frame()
        self.frame.wait_for_function("Math.abs(main.offsetHeight - innerHeight) <= 2")

    def promises(self, *phrases):
        """Check that the page's "Try it" box still says these."""
        box = self.page.locator(".admonition:has(> .admonition-title:text-is('Try it'))")
        text = " ".join(box.all_text_contents())
        assert [phrase for phrase in phrases if phrase not in text] == []

    def button(self, name):
        return self.frame.get_by_role("button", name=name, exact=True)

    def press(self, name, times=1):
        self.button(name).click()
        if times > 1:
            self.button(name).evaluate("(b, n) => { while (--n) b.click() }", times)

    def run(self, steps):
        """Like pressing Step that often, but drawn only at the end."""
        self.frame.evaluate("n => { while (n--) step(); draw() }", steps)

    def run_until(self, condition, most):
        """Step until a condition in JavaScript holds."""
        loop = f"n => {{ while (n-- && !({condition})) step(); draw(); return {condition} }}"
        assert self.frame.evaluate(loop, most)

    def slide(self, name, value):
        self.frame.get_by_role("slider", name=name).fill(str(value))

    def move_to(self, name, shown):
        """Move a slider by keyboard until its value begins with the word ``shown``."""
        slider = self.frame.get_by_role("slider", name=name)
        slider.press("Home")
        for _ in range(int(slider.get_attribute("max")) + 1):
            if self.value(name).split()[0] == shown:
                return
            slider.press("ArrowRight")
        raise AssertionError(f"The slider {name} never shows {shown}.")

    def value(self, name):
        return self.frame.get_by_role("slider", name=name).get_attribute("aria-valuetext")

    def numbers(self, index=0):
        """Those in one of the figure's lines of text."""
        text = self.frame.locator(".readout").nth(index).inner_text()
        return [float(x) for x in re.findall(r"-?\d+\.?\d*", text)]

    def picture(self, index=0):
        """How dark each pixel of one of the figure's pictures is, from 0 to 1."""
        red = self.frame.locator("canvas.pixels").nth(index).evaluate(READ_RED)
        return [(238 - int(value)) / 211 for value in red.split(",")]

    def pictures(self):
        """All of them, ``(pictures, pixels)``."""
        reds = self.frame.locator("canvas.pixels").evaluate_all(f"all => all.map({READ_RED})")
        return (238 - np.array([red.split(",") for red in reds], int)) / 211

    def photo(self):
        """The prepared picture that is on show."""
        content = self.frame.locator("img").get_attribute("src").partition(",")[2]
        return decode(base64.b64decode(content))

    def drag(self, points, index=0):
        """Move the mouse, pressed, through ``points``, given as fractions of a picture."""
        pad = self.frame.locator("canvas.pixels").nth(index)
        pad.scroll_into_view_if_needed()
        box = pad.bounding_box()
        for i, (x, y) in enumerate(points):
            self.page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
            if i == 0:
                self.page.mouse.down()
        self.page.mouse.up()
