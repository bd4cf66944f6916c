title: "pclip: PerceptionCLIP, claim by claim"
author: the pclip authors
copyright: "2027"
only_build_toc_files: true

execute:
  execute_notebooks: "off" # papermill has already run them

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

bibtex_bibfiles: [references.bib]

sphinx:
  recursive_update: true
  config:
    extensions: # Jupyter Book's own, less Thebe, which needs another host, plus MathJax
      - jupyter_book
      - myst_nb
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_multitoc_numbering
      - sphinx_togglebutton
      - sphinxcontrib.bibtex
      - sphinx-mathjax-offline
    autodoc_member_order: bysource
    autodoc_preserve_defaults: true
    autodoc_typehints: none
    default_role: literal
    napoleon_use_ivar: true
    bibtex_reference_style: author_year
    html_extra_path: [results.csv]
    html_theme_options:
      navbar_persistent: []
      use_download_button: false
    myst_heading_anchors: 3
    nb_code_prompt_hide: Hide
    nb_merge_streams: true
