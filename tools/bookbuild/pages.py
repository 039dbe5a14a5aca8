"""A page of the book: its cells, and the outputs kept from its last run."""

import hashlib
import json
import os
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell
from traitlets.config import Config

from bookbuild.environment import EXECUTED, ROOT
from bookbuild.expressions import with_expression_cells
from permway import provenance, settings
from permway.datasets.catalogue import catalogue
from permway.datasets.download import available
from permway.io.atomic import replacing

NEEDS = "needs-"
"""A cell tagged `needs-ras2015` is left out when that data set cannot be had."""
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
NOTICE = """:::{{admonition}} Measured data are missing from this build
:class: warning
This part needs the data set "{title}", which could not be downloaded. Run `permway data fetch`,
which gets it or says why it cannot, then build again.
:::"""
REPORT = """import gc, json, permway.provenance as _p
_inputs = _p.fingerprint(_p.everything_used())
from permway.studies.full_size import offered as _offered
print(json.dumps({"inputs": _inputs, "offered": _offered}))
gc.freeze()  # so that the kernel exits without a search for garbage"""
"""A last cell, which tells what the page read and what it passed to `store`."""


@dataclass(frozen=True)
class Page:
    name: str
    """Its path from the top of the checkout, without `.py`."""

    @property
    def source(self) -> Path:
        return ROOT / f"{self.name}.py"

    @property
    def executed(self) -> Path:
        return EXECUTED / f"{self.name}.ipynb"

    def cells(self) -> NotebookNode:
        """The page without outputs, and with a notice in place of cells that lack their data."""
        notebook = jupytext.read(self.source, fmt="py:percent")
        notebook.metadata = nbformat.from_dict({"kernelspec": KERNEL})
        kept = []
        noticed: set[str] = set()
        for cell in notebook.cells:
            lacking = _needs(cell) & missing_data()
            for name in sorted(lacking - noticed):
                kept.append(new_markdown_cell(NOTICE.format(title=catalogue()[name].title)))
            noticed |= lacking
            if not lacking:
                kept.append(cell)
        notebook.cells = kept
        return notebook

    def last_run(self) -> NotebookNode:
        return nbformat.read(self.executed, as_version=4)

    def is_current(self) -> bool:
        """Whether the last run used today's code, expressions, settings and files."""
        if not self.executed.exists():
            return False
        run = self.last_run().metadata["permway"]
        return run["key"] == _key(self.cells()) and provenance.unchanged(run["inputs"])

    def run(self) -> float:
        """Execute the page in a new kernel and keep its outputs. Returns the seconds taken."""
        started, notebook = time.perf_counter(), self.cells()
        key = _key(notebook)
        notebook.cells = with_expression_cells(notebook.cells)
        self.executed.unlink(missing_ok=True)
        notebook.cells.append(new_code_cell(REPORT))
        NotebookClient(
            notebook,
            record_timing=False,
            coalesce_streams=True,
            extra_arguments=["--log-level=ERROR"],
            # Now and then a kernel hangs as it exits, and by default it would be given 5 s.
            config=Config({"KernelManager": {"shutdown_wait_time": 0.5}}),
            resources={"metadata": {"path": str(self.source.parent)}},
        ).execute()
        report = json.loads(notebook.cells.pop().outputs[0].text)
        notebook.metadata["permway"] = {"key": key, **report}
        self.executed.parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.executed) as draft:
            nbformat.write(notebook, draft)
        return time.perf_counter() - started


def all_pages() -> list[Page]:
    paths = [*sorted((ROOT / "notebooks").glob("*/*.py")), *sorted((ROOT / "book").glob("*.py"))]
    return [Page(path.relative_to(ROOT).with_suffix("").as_posix()) for path in paths]


def code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


@cache
def missing_data() -> frozenset[str]:
    """The data sets that some page needs and that cannot be had. The network gets one try."""
    text = "".join(page.source.read_text("utf-8") for page in all_pages())
    return frozenset(name for name in catalogue() if NEEDS + name in text and not available(name))


def _needs(cell: NotebookNode) -> set[str]:
    return {t.removeprefix(NEEDS) for t in cell.metadata.get("tags", []) if t.startswith(NEEDS)}


def _key(notebook: NotebookNode) -> str:
    cells = with_expression_cells(notebook.cells)
    code = [(cell.source, cell.metadata.get("tags")) for cell in cells]
    context = [
        settings.size(),
        os.environ.get("CI"),
        sorted(missing_data()),
        provenance.environment(),
    ]
    return hashlib.sha256(json.dumps([code, context]).encode()).hexdigest()
