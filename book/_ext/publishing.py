"""A Sphinx extension that puts the plain notebooks and the slides on the site, with buttons.

The theme's own buttons would lead to the chapters' MyST sources, which Colab shows raw.
"""

import html
import shutil
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import nbformat
from jupyter_cache import get_cache
from sphinx.application import Sphinx
from sphinx.config import Config

from rbm_tutor.classroom.book import chapters
from rbm_tutor.classroom.notebooks import write_notebooks
from rbm_tutor.classroom.plain import address
from slides import write_slides

# Colab and Binder fetch from GitHub, not from a site. The workflow pushes the notebooks here.
BRANCH = "published-notebooks"


def launchers(repository: str, notebook: str) -> dict[str, str]:
    """Where a hosted service opens ``notebook``. Empty unless the repository is on GitHub."""
    parts = urlsplit(repository)
    if parts.netloc != "github.com":
        return {}
    name = parts.path.strip("/").removesuffix(".git")
    if name.count("/") != 1:
        raise ValueError(
            f"RBM_TUTOR_REPOSITORY should be https://github.com/OWNER/NAME, not {repository}."
        )
    return {
        "Open in Colab": f"https://colab.research.google.com/github/{name}/blob/{BRANCH}/{notebook}",
        "Open in Binder (1 core, 2 GB)": f"https://mybinder.org/v2/gh/{name}/{BRANCH}?urlpath=lab/tree/{notebook}",
    }


def buttons(name: str, repository: str) -> str:
    """The row under the title of the notebook ``name``, such as ``"01-ising"``."""
    notebook = f"{name}.ipynb"
    links = {"Download notebook": f"../notebooks/{notebook}"}
    if name[:2].isdigit():  # a chapter, not an appendix
        links["Without solutions"] = f"../notebooks/student/{notebook}"
        links["Slides"] = f"../slides/{name}.html"
    anchors = [
        f'<a href="{html.escape(url)}"{" download" * url.startswith("../notebooks")}>{text}</a>'
        for text, url in (links | launchers(repository, notebook)).items()
    ]
    return f'<nav class="take-away" aria-label="This page in other forms">{"".join(anchors)}</nav>'


def add_buttons(app: Sphinx, page: str, _: str, context: dict[str, Any], tree: Any) -> None:
    if context.get("page_source_suffix") == ".ipynb":
        row = buttons(Path(page).name, app.config.repository_address)
        context["body"] = context["body"].replace("</h1>", f"</h1>{row}", 1)


def configure(app: Sphinx, config: Config) -> None:
    # Jupyter Book's default is its own repository.
    on_github = launchers(config.repository_address, "")
    config.html_theme_options |= {
        "repository_url": config.repository_address.removesuffix(".git") if on_github else "",
        "use_repository_button": bool(on_github),
        "use_issues_button": bool(on_github),
    }
    if config.site_address:
        config.html_baseurl = f"{config.site_address}/"


def write_files(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    notebooks, slides = Path(app.outdir, "notebooks"), Path(app.outdir, "slides")
    for folder in (notebooks, slides):
        shutil.rmtree(folder, ignore_errors=True)  # a chapter may have been renamed
    write_notebooks(notebooks)
    write_notebooks(notebooks / "student", student=True)
    cache = get_cache(app.config.nb_execution_cache_path)
    for chapter in chapters():
        # MyST-NB leaves the outputs out of its own copy whenever they came from the cache.
        executed = Path(vars(app.env)["mystnb_config"].output_folder, "book", chapter.name)
        _, notebook = cache.merge_match_into_file(Path(app.srcdir, "book", chapter.name))
        nbformat.write(notebook, executed)
        write_slides(executed, slides / f"{executed.stem}.html")


def setup(app: Sphinx) -> dict[str, bool]:
    # As settings, so that the pages are built again when they change.
    app.add_config_value("repository_address", address("RBM_TUTOR_REPOSITORY") or "", "env")
    app.add_config_value("site_address", address("RBM_TUTOR_SITE") or "", "env")
    app.connect("config-inited", configure)
    app.connect("html-page-context", add_buttons)
    app.connect("build-finished", write_files)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
