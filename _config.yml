title: From Spins to Boltzmann Machines
author: The rbm-tutor developers
copyright: "2026"
only_build_toc_files: true
bibtex_bibfiles: [book/references.bib]

execute:
  # book/_ext/execution.py starts a new cache whenever the package changes.
  execute_notebooks: cache
  timeout: 900

parse:
  myst_enable_extensions: [amsmath, attrs_block, colon_fence, dollarmath]

html:
  home_page_in_navbar: true

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false
  latex_documents:
    targetname: rbm-tutor.tex

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx.ext.viewcode
    - sphinx_exercise
    - sphinx-mathjax-offline
  local_extensions:
    equations: book/_ext
    execution: book/_ext
    generated: book/_ext
    lighten: book/_ext
    playground: book/_ext
    passages: book/_ext
    printing: book/_ext
    publishing: book/_ext
    slides.hidden: book/_ext
  recursive_update: true
  config:
    # Without this, Sphinx crawls .venv in spite of only_build_toc_files.
    include_patterns: ["book/**"]
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [live-figures.js, reading.js]
    # book/_ext/publishing.py offers plain notebooks in place of the MyST sources.
    html_copy_source: false
    html_theme_options:
      use_download_button: false
    # Widgets need a kernel, so their scripts, which come from other sites, stay out.
    nb_ipywidgets_js: {}
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    myst_heading_anchors: 3
    nb_merge_streams: true
    nb_render_markdown_format: myst
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    autodoc_member_order: bysource
    autodoc_typehints: none
    napoleon_use_ivar: true
    latex_domain_indices: false
    latex_use_xindy: false
    latex_elements:
      papersize: a4paper
      extraclassoptions: openany,oneside
      # A figure cannot float out of a cell or a solution.
      figure_align: H
      printindex: ""
      sphinxsetup: hmargin=2.6cm, vmargin=2.6cm
      fvset: \fvset{fontsize=\footnotesize}
      # Sphinx would name the contents after the first part.
      tableofcontents: \renewcommand{\contentsname}{Contents}\sphinxtableofcontents
      preamble: |
        \usepackage{newunicodechar}
        \newunicodechar{ᵀ}{\textsuperscript{T}} % the italic code font lacks it
        \setlength{\tymin}{55pt} % a table's narrowest column
        % The references follow their own page's heading, and need no second one.
        \renewenvironment{sphinxthebibliography}[1]
          {\renewcommand{\chapter}[2]{}\begin{thebibliography}{#1}}{\end{thebibliography}}
