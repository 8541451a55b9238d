"""Turns MyST into the Markdown that Jupyter and Colab show without any extension."""

import html
import os
import re
from urllib.parse import urlsplit

from rbm_tutor.classroom.book import Book, Chapter, numbers
from rbm_tutor.classroom.myst import SPAN, Block, blocks

ASIDES = {"{admonition}", "{note}", "{tip}", "{warning}", "{important}", "{seealso}"}
# jupyterlab-myst takes a fold's own triangle away, and lets no style bring it back.
SUMMARY = '<summary style="list-style-type: none">▸ '


class Translator:
    """Knows what a chapter can refer to, and notes in ``cited`` the works that it meets."""

    def __init__(self, chapter: Chapter, book: Book | None = None) -> None:
        book = book or Book()
        self.chapter = chapter
        self.numbers = book.numbers | numbers(chapter)
        self.bibliography = book.bibliography
        self.cited: set[str] = set()

    def markdown(self, source: str) -> str:
        return "\n\n".join(filter(None, map(self.block, blocks(source))))

    def block(self, block: Block) -> str:
        if block.text.startswith("<!-- slide:"):
            return ""
        if not block.kind.startswith("{"):
            return self.spans(block.text)
        title, body = self.spans(block.title), self.markdown(block.text)
        if block.kind in ASIDES:
            return quote(f"**{title or block.kind[1:-1].capitalize()}**\n\n{body}")
        if block.kind == "{dropdown}":
            return fold(title, body)
        if block.kind == "{exercise}":
            number = self.number("exercise", block.options["label"])
            return f"### Exercise {number} ({title})\n\n{body}"
        if block.kind in ("{solution-start}", "{solution-end}"):
            return ""
        raise ValueError(f"{self.chapter.name}: the directive {block.kind} has no plain form.")

    def spans(self, text: str) -> str:
        return SPAN.sub(self.span, text)

    def span(self, span: re.Match[str]) -> str:
        if span["role"]:
            return self.role(span["role"], span["target"])
        if span["equation"]:
            tag = rf" \tag{{{self.number('equation', span['label'])}}}" if span["label"] else ""
            # On one line, or the ">" of a quotation would become part of the formula.
            return f"$${' '.join(span['equation'].split())}{tag}$$"
        if span["page"]:
            return link(span["words"], span["page"], span["suffix"], span["anchor"] or "")
        return span[0]

    def role(self, name: str, target: str) -> str:
        if name in ("cite", "cite:p", "cite:t"):
            keys = [key.strip() for key in target.split(",")]
            self.cited.update(keys)
            return self.bibliography.cite(keys, in_brackets=name != "cite:t")
        if name == "eq":
            return f"({self.number('equation', target)})"
        if name in ("numref", "ref"):
            kind = "exercise" if ("exercise", target) in self.numbers else "figure"
            return f"{kind.capitalize()} {self.number(kind, target)}"
        raise ValueError(f"{self.chapter.name}: the role {{{name}}} has no plain form.")

    def number(self, kind: str, label: str) -> str:
        if (kind, label) not in self.numbers:
            raise ValueError(f"{self.chapter.name}: no {kind} has the label {label!r}.")
        return self.numbers[kind, label]


def address(variable: str) -> str | None:
    """The address in an environment variable, without a final slash."""
    value = os.environ.get(variable, "").strip().rstrip("/")
    if value and (urlsplit(value).scheme not in ("https", "http", "file") or " " in value):
        raise ValueError(f"{variable} should look like https://host/path, not {value!r}.")
    return value or None


def link(words: str, page: str, suffix: str, anchor: str) -> str:
    """A link to another page. The site comes first, since a notebook may travel alone."""
    if site := address("RBM_TUTOR_SITE"):
        return f"[{words}]({site}/book/{page}.html{anchor})"
    if suffix == "ipynb":
        return f"[{words}]({page}.ipynb)"
    return f"{words} (in the book's appendices)"


def quote(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))


def fold(title: str, body: str) -> str:
    """``body``, hidden until a summary is clicked."""
    if "$" in title:  # a summary is HTML, in which jupyterlab-myst sets no math
        return f"{title}\n\n{fold('Show', body)}"
    parts = re.split(r"(`[^`]+`)", title)
    for i, part in enumerate(parts):
        if part.startswith("`"):
            parts[i] = f"<code>{html.escape(part[1:-1])}</code>"
        else:
            parts[i] = re.sub(r"\*+([^*]+)\*+", r"<em>\1</em>", html.escape(part, quote=False))
    summary = f"{SUMMARY}{''.join(parts)}</summary>"
    return f"<details>\n{summary}\n\n{body}\n\n</details>"
