"""A Sphinx extension with two directives, for text that would otherwise be kept in two places."""

import json
import re
from pathlib import Path

import yaml
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective


def title_and_question(chapter: Path) -> tuple[str, str]:
    """The heading of a chapter, and the bold question that follows it."""
    opening = "".join(json.loads(chapter.read_text("utf-8"))["cells"][0]["source"])
    found = re.match(r"# (.+)\n+\*\*(.+)\*\*", opening)
    if not found:
        raise ValueError(f"{chapter.name} must open with its title and a question in bold.")
    return found[1], found[2]


class Generated(SphinxDirective):
    def read(self, name: str) -> Path:
        """A file of the repository. The page is built again when it changes."""
        path = Path(self.env.srcdir) / name
        self.env.note_dependency(str(path))
        return path


class Chapters(Generated):
    """A table of the numbered chapters in ``_toc.yml``."""

    def run(self) -> list[nodes.Node]:
        parts = yaml.safe_load(self.read("_toc.yml").read_text("utf-8"))["parts"]
        rows = ["| Part | Chapter | The question it answers |", "|---|---|---|"]
        for part in (part for part in parts if part.get("numbered")):
            for i, entry in enumerate(part["chapters"]):
                chapter = self.read(f"{entry['file']}.ipynb")
                title, question = title_and_question(chapter)
                link = f"[{len(rows) - 1}. {title}]({chapter.name})"
                rows.append(f"| {'' if i else part['caption']} | {link} | {question} |")
        return self.parse_text_to_nodes("\n".join(rows))


class Citation(Generated):
    """The book's reference, in words and in BibTeX, from ``CITATION.cff``."""

    def run(self) -> list[nodes.Node]:
        cff = yaml.safe_load(self.read("CITATION.cff").read_text("utf-8"))
        author, year = cff["authors"][0]["name"], self.config.copyright
        url = self.config.site_address or self.config.repository_address
        fields = {
            "author": f"{{{author}}}",
            "title": f"{{{cff['title']}}}",
            "year": year,
            "note": f"Version {cff['version']}",
        } | ({"url": url} if url else {})
        entries = "".join(f"  {key} = {{{value}}},\n" for key, value in fields.items())
        words = f"{author} ({year}). *{cff['title']}*, version {cff['version']}."
        link = f" <{url}>" if url else ""
        bibtex = f"```bibtex\n@misc{{rbmtutor,\n{entries}}}\n```"
        return self.parse_text_to_nodes(f"{words}{link}\n\n{bibtex}")


def setup(app: Sphinx) -> dict[str, bool]:
    app.setup_extension("publishing")
    app.add_directive("chapters", Chapters)
    app.add_directive("citation", Citation)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
