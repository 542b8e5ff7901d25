"""The site's settings. Its source folder is the project's, so links work as in the plain files."""

import re
import sys
from pathlib import Path

from docutils import nodes

from agents import __version__

sys.path.insert(0, str(Path(__file__).parent))

project = html_title = "gym-randomwalk"
release = __version__
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx.ext.viewcode",
    "reference",
]
root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "docs/reference/*.rst"]
exclude_patterns = [".*", "build"]

myst_heading_anchors = 3
highlight_language = "text"
smartquotes_action = "D"  # Only dashes, as an apostrophe in an equation is a prime.

default_role = "py:obj"
autodoc_inherit_docstrings = False
autodoc_typehints = "none"
autosummary_generate = False
napoleon_attr_annotations = False
napoleon_custom_sections = ["Returns"]  # as prose, where a colon does not mark a type
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_copy_source = html_show_copyright = False


def add_menu(app, name, source):
    """Make the site's menu from the README's table of pages."""
    if name == root_doc:
        pages = re.findall(r"^\| \[[^]]+\]\((\S+\.md)\) \|", source[0], re.MULTILINE)
        source[0] += "\n".join(["\n```{toctree}", ":hidden:", "", *pages, "```"])


def fit_images(app, tree):
    """Give each image a width, for which Sphinx also links it to its full size."""
    for image in tree.findall(nodes.image):
        image["width"] = "100%"


def setup(app):
    """Connect those steps."""
    app.connect("doctree-read", fit_images)
    app.connect("source-read", add_menu)
