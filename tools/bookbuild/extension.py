"""The Sphinx extension, through which `jupyter-book build .` runs the pages."""

from pathlib import Path
from typing import Any

import nbformat
from sphinx.application import Sphinx
from sphinx.builders import Builder
from sphinx.errors import ExtensionError
from sphinx.ext.napoleon import Config as NapoleonConfig
from sphinx.ext.napoleon.docstring import NumpyDocstring

from bookbuild.assemble import assemble, contradicted, downloads
from bookbuild.environment import BUILD
from bookbuild.exercises import with_whole_solutions
from bookbuild.pages import Page, all_pages
from bookbuild.portable import portable, save
from bookbuild.repository import repository
from bookbuild.runner import run_stale
from bookbuild.stored import stale
from permway.errors import PermwayError


def run_pages(app: Sphinx) -> None:
    try:
        repository()
        failed = run_stale(all_pages())
    except PermwayError as error:
        raise ExtensionError(str(error)) from None
    if failed:
        raise ExtensionError(f"a cell failed in {', '.join(page.name for page in failed)}")
    if messages := stale(all_pages()):
        raise ExtensionError("\n".join(messages))
    (BUILD / "results").mkdir(parents=True, exist_ok=True)
    for page in all_pages():
        for name, text in downloads(page).items():
            path = BUILD / "results" / name
            # Sphinx reads a page again when a file that it links to is touched.
            if not path.exists() or path.read_bytes() != text.encode():
                path.write_bytes(text.encode())
    # The workflow publishes nothing while this file has a line.
    lines = [f"{page.name}: {said}\n" for page in all_pages() for said in contradicted(page)]
    (BUILD / "contradicted.txt").write_text("".join(lines), "utf-8")
    print("".join(f"Does not hold in this run, on {line}" for line in lines), end="")


def with_outputs(app: Sphinx, name: str, source: list[str]) -> None:
    page = Page(name)
    if page.source.exists():
        source[0] = nbformat.writes(with_whole_solutions(assemble(page)))
        app.env.note_dependency(str(page.executed))


def offer_notebook(
    app: Sphinx, name: str, template: str, context: dict[str, Any], tree: Any
) -> None:
    """Write the page's notebook where the theme's download button looks for it."""
    if Page(name).source.exists():
        context["ipynb_source"] = f"{name}.ipynb"
        notebook = portable(assemble(Page(name), plain_outputs=True))
        save(notebook, Path(app.outdir, "_sources", f"{name}.ipynb"))


def offer_launch(app: Sphinx, name: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """The theme's own buttons would send Colab to a `.py` file, which it cannot open."""
    if (source := repository()) and Page(name).source.exists():
        links = {"Binder": source.binder(name), "Colab": source.colab(name)}
        buttons = [
            {"type": "link", "text": host, "tooltip": f"Run on {host}", "url": url}
            | {"icon": f"_static/images/logo_{logo}"}
            for (host, url), logo in zip(links.items(), ("binder.svg", "colab.png"), strict=True)
        ]
        group = {"type": "group", "tooltip": "Run this page", "icon": "fas fa-rocket"}
        context["header_buttons"].insert(0, group | {"buttons": buttons, "label": "launch-buttons"})


def without_thebe(
    app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any
) -> None:
    """Jupyter Book adds Thebe's settings twice even when Thebe is off, which is a script error."""
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes}".lower()
    ]


def number_exercises(app: Sphinx, builder: Builder) -> None:
    """From 1 on each page, as in its notebook. Sphinx numbers them through the whole book."""
    for numbers in app.env.toc_fignumbers.values():
        labels = numbers.get("exercise", {})
        labels.update({label: (number,) for number, label in enumerate(labels, start=1)})


def read_numpydoc(app: Sphinx, what: str, name: str, _: Any, __: Any, lines: list[str]) -> None:
    """Napoleon as an extension would also take the words before an attribute's colon as a type."""
    if what in ("class", "function", "method"):
        # These keep names that share a description, such as "p, q", together.
        settings: Any = NapoleonConfig(
            napoleon_use_param=False, napoleon_custom_sections=[("Attributes", "params_style")]
        )
        lines[:] = NumpyDocstring(lines, settings, what=what).lines()


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("builder-inited", run_pages)
    app.connect("source-read", with_outputs)
    app.connect("write-started", number_exercises)
    app.connect("autodoc-process-docstring", read_numpydoc)
    # The theme makes its buttons at priority 501.
    app.connect("html-page-context", offer_notebook)
    app.connect("html-page-context", offer_launch, priority=600)
    app.connect("html-page-context", without_thebe)
    return {"parallel_read_safe": True}
