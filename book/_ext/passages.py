"""A Sphinx extension that gives every passage an address, and lists them all for ``search.js``.

Sphinx's own index knows only which page holds a word, and fetches pages for its extracts, which a
page that was opened from a folder may not do. The list is a script, so it loads from anywhere.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup, Tag
from sphinx.application import Sphinx

HEADINGS = ["h1", "h2", "h3", "h4"]
PASSAGES = ", ".join([*HEADINGS, "p", "pre", "tr", "dt.sig[id]"])


def passages(body: Tag) -> list[Tag]:
    """In the order of the page. A table's row is one passage, whatever its cells hold."""
    return [tag for tag in body.select(PASSAGES) if not tag.find_parent("tr")]


def add_addresses(app: Sphinx, page: str, _: str, context: dict[str, Any], tree: Any) -> None:
    if page == "search":
        for script in (app.config.mathjax_path, "passages.js", "search.js"):
            app.add_js_file(script, loading_method="defer")
    elif tree is not None:
        body = BeautifulSoup(context["body"], "html.parser")
        for number, tag in enumerate(passages(body)):
            tag.attrs.setdefault("id", f"passage-{number}")
        context["body"] = str(body)


def words(tag: Tag) -> str:
    """What a reader sees, on one line. Mathematics stays as TeX."""
    text = " · ".join(filter(None, map(words, tag("td") or tag("th")))) or tag.get_text()
    return " ".join(text.split())


def entries(article: Tag) -> Iterator[dict[str, str]]:
    """Each passage's address, kind, nearest heading, text and bold terms."""
    for mark in article.select(".headerlink, .viewcode-link, .toctree-wrapper, .onlyprint"):
        mark.decompose()
    heading = ""
    for tag in passages(article):
        kind, text = "prose", words(tag)
        if tag.name in HEADINGS:
            kind, heading = "heading", text
        elif tag.name == "pre":
            kind, text = "code", tag.get_text().strip()
        elif tag.name == "dt":
            kind, text = "name", str(tag.get("id")).replace("rbm_tutor.", "rt.", 1)
            heading = text
        elif tag.find_parent(class_="solution"):
            kind = "solution"
        if text and tag.has_attr("id"):
            bold = " ".join(map(words, tag("strong")))
            yield {
                "id": str(tag["id"]),
                "kind": kind,
                "heading": heading,
                "text": text,
                "bold": bold,
            }


def write_list(app: Sphinx, error: Exception | None) -> None:
    """From the finished pages, since a build writes only those that changed."""
    if error or app.builder.format != "html":
        return
    pages = {}
    for name in sorted(app.env.found_docs):
        page = BeautifulSoup(Path(app.outdir, f"{name}.html").read_text("utf-8"), "html.parser")
        pages[f"{name}.html"] = list(entries(page.select("article.bd-article")[0]))
    script = f"const PASSAGES = {json.dumps(pages, separators=(',', ':'))};\n"
    Path(app.outdir, "_static", "passages.js").write_text(script, "utf-8")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("html-page-context", add_addresses)
    app.connect("build-finished", write_list)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
