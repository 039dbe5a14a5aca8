"""Record what a result was computed from, so that a cache can tell when it is stale."""

import ast
import hashlib
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import distributions
from importlib.util import resolve_name
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
Inputs = dict[str, str | None]
"""Path to digest, or to None for a file that was looked for and is absent."""
Import = tuple[str, str | None]
"""A module, and the name that is taken from it, or None for all of it."""


@dataclass
class Used:
    files: set[Path] = field(default_factory=set)
    sizes: set[str] = field(default_factory=set)
    """Each choice made by `settings.by_size`, with its value at both sizes."""


_started = time.time()
_recorders = [Used()]
_unread_modules: set[str] = set()


def note(*paths: Path) -> None:
    """Declare that whatever is being computed depends on these files."""
    for recorder in _recorders:
        recorder.files.update(paths)


def note_sizes(*sizes: str) -> None:
    for recorder in _recorders:
        recorder.sizes.update(sizes)


def note_module(name: str) -> None:
    """Declare a dependence on a module of ours and on all of ours that it imports.

    A name that is imported from a package counts as the module that the package's stub takes it
    from, and not as everything that the package exports.
    """
    if len(_recorders) == 1:
        # Reading the sources takes a while, and outside a book's build nobody asks.
        _unread_modules.add(name)
        return
    note(*_reached(name))


@cache
def _reached(name: str) -> frozenset[Path]:
    """A file that is edited later matches no digest, so its new imports need not be followed."""
    pending: list[Import] = [(name, None)]
    seen, files = set(), set()
    while pending:
        module, wanted = entry = pending.pop()
        source = _source(module)
        if source is None and module.startswith("permway."):
            # It may yet be written while this process runs.
            files.add(PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py"))
        if source is None or entry in seen:
            continue
        seen.add(entry)
        is_package = source.name == "__init__.py"
        package = module if is_package else module.rpartition(".")[0]
        stub = source.with_suffix(".pyi")
        exports = _imports(stub, package)
        if is_package and wanted:
            homes = [home for bound, home in exports if bound == wanted]
            if _source(f"{module}.{wanted}"):
                homes.append((f"{module}.{wanted}", None))
            if exports:
                files.add(stub)
            pending += homes or [(module, None)]
        else:
            files.update([source, stub] if exports else [source])
            pending += [home for _, home in (*_imports(source, package), *exports)]
    return frozenset(files)


@contextmanager
def recording() -> Iterator[Used]:
    """Collect everything that is noted inside the block."""
    _recorders.append(Used())
    try:
        yield _recorders[-1]
    finally:
        _recorders.pop()


def everything_used() -> set[Path]:
    """Every file noted in this process, and every module of ours that it has loaded."""
    with recording():
        while _unread_modules:
            note_module(_unread_modules.pop())
    loaded = {path for name in list(sys.modules) if (path := _source(name))}
    stubs = {stub for path in loaded if (stub := path.with_suffix(".pyi")).is_file()}
    return _recorders[0].files | loaded | stubs


def sizes_used() -> list[str]:
    return sorted(_recorders[0].sizes)


def fingerprint(paths: set[Path]) -> Inputs:
    """Digest the files.

    A file edited since this process started may not be what ran, so it gets a digest that nothing
    matches.
    """
    return {
        str(path): "edited" if path.exists() and path.stat().st_mtime > _started else _digest(path)
        for path in sorted(paths)
    }


def unchanged(inputs: Inputs) -> bool:
    return all(_digest(Path(path)) == digest for path, digest in inputs.items())


@cache
def environment() -> str:
    """A digest of where this copy of permway lives, of Python and of every installed version."""
    versions = sorted(f"{d.name}={d.version}" for d in distributions())
    return hashlib.sha256(repr((str(PACKAGE), sys.version, versions)).encode()).hexdigest()


def _digest(path: Path) -> str | None:
    """Of a file's content, or of the names in a folder."""
    if path.is_dir():
        return hashlib.sha256(repr(sorted(p.name for p in path.iterdir())).encode()).hexdigest()
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


@cache
def _source(module: str) -> Path | None:
    top, *parts = module.split(".")
    if top != "permway":
        return None
    base = PACKAGE.joinpath(*parts)
    return next((p for p in (base / "__init__.py", base.with_suffix(".py")) if p.is_file()), None)


@cache
def _imports(source: Path, package: str) -> list[tuple[str, Import]]:
    """What this file imports, at any depth, each with the name that it gets there."""
    found: list[tuple[str, Import]] = []
    for node in ast.walk(ast.parse(source.read_bytes() if source.is_file() else "")):
        if isinstance(node, ast.Import):
            for alias in node.names:
                # `import a.b` also puts all of `a` within reach.
                name = alias.asname or alias.name.partition(".")[0]
                found.append((name, (alias.name, None)))
                if not alias.asname:
                    found.append((name, (name, None)))
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            found += [(alias.asname or alias.name, (module, alias.name)) for alias in node.names]
    return found
