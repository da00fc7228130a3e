"""Sphinx's settings for the manual's site."""

import re
from pathlib import PurePosixPath

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransform

project = "Kiln"
extensions = ["myst_parser", "sphinx_copybutton"]
myst_heading_anchors = 6
smartquotes = False

html_theme = "furo"
html_title = "Kiln"
html_favicon = "static/icon.svg"
html_static_path = ["static"]
html_css_files = ["kiln.css"]
html_show_copyright = False
html_show_sourcelink = False
html_use_index = False


def toctree(pages: list[str], *options: str) -> str:
    return "\n".join(["\n```{toctree}", ":hidden:", *options, "", *pages, "```\n"])


def add_navigation(_: Sphinx, name: str, source: list[str]) -> None:
    """Adds Sphinx's directives here, so that the pages themselves stay plain Markdown."""
    if name == "index":
        for section in source[0].split("\n## ")[1:]:
            rows = re.findall(r"(?m)^\| \[(.*?)\]\((.*?)\.md\)", section)
            pages = [f"{title} <{page}>" for title, page in rows]
            source[0] += toctree(pages, f":caption: {section.splitlines()[0]}")
    elif PurePosixPath(name).name == "README":
        source[0] += toctree(["*"], ":glob:")


class IndexDefinitions(SphinxTransform):
    """Puts a name's own entry, or a topic's guide, first among the results of a search for it."""

    default_priority = 500

    def apply(self, **_: object) -> None:
        page = self.env.docname
        if page.startswith("guides/"):
            top = next(self.document.findall(nodes.section))
            words = re.findall(r"\w{5,}", top[0].astext())
            entries = [("single", each, top["ids"][0], "main", None) for each in words]
            top.append(addnodes.index(entries=entries))
        if not page.startswith("reference/"):
            return
        places = [(section, section[0]) for section in self.document.findall(nodes.section)]
        if page == "reference/settings":
            places += [(row[0], row[0]) for row in self.document.findall(nodes.row)]
        for place, label in places:
            for literal in list(label.findall(nodes.literal)):
                name = literal.astext()
                place["ids"] = place["ids"] or [nodes.make_id(name)]
                spellings = {name, re.split(r"::|\.", name)[-1]} - {""}
                entries = [("single", each, place["ids"][0], "main", None) for each in spellings]
                place.append(addnodes.index(entries=entries))


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_navigation)
    app.add_transform(IndexDefinitions)
