"""The cache is tried in new processes, on a copy of the package that the tests can edit."""

import os
import shutil
import subprocess
import sys

import pytest

from permway.cache import cached
from permway.provenance import PACKAGE
from permway.resources import DATA

STUDY = """
from importlib import import_module
from permway import provenance
from permway.cache import cached
from permway.toy_part import FACTOR
from permway.resources import resource

@cached
def inner(name):
    print("ran", name)
    provenance.note_module(f"permway.toy_{name}")
    return import_module(f"permway.toy_{name}").VALUE * FACTOR

@cached
def outer():
    print("ran outer")
    return inner("a") + inner("b") + int(resource("toy.txt").read_text())
"""
LAZY = """
import lazy_loader
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
"""


@pytest.fixture
def copy(tmp_path):
    package = tmp_path / "permway"
    shutil.copytree(PACKAGE, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "data").mkdir()
    files = {
        "__init__.py": "",
        "toy.py": STUDY,
        "toy_part.py": "FACTOR = 1",
        "toy_a.py": "VALUE = 1",
        "toy_b.py": "VALUE = 10",
        "data/toy.txt": "100",
    }
    for name, text in files.items():
        (package / name).write_text(text)
    return package


def start(package, before="", **variables):
    code = f"from permway.toy import outer\n{before}\nprint(outer())"
    env = os.environ | {"PYTHONPATH": str(package.parent)} | variables
    return subprocess.Popen(
        [sys.executable, "-Bc", code], env=env, stdout=subprocess.PIPE, text=True
    )


def run(package, before="", **variables):
    return start(package, before, **variables).communicate()[0].replace("ran ", "").split()


def test_an_edit_reruns_what_depends_on_it_and_no_more(copy):
    assert run(copy) == ["outer", "a", "b", "111"]
    assert run(copy) == ["111"]
    (copy / "toy_a.py").write_text("VALUE = 2")
    assert run(copy) == ["outer", "a", "112"]
    (copy / "data/toy.txt").write_text("200")
    assert run(copy) == ["outer", "212"]
    (copy / "toy_b.py").write_text("VALUE = 20")  # which outer last met only in the cache
    assert run(copy) == ["outer", "b", "222"]
    (copy / "toy_part.py").write_text("FACTOR = 2")
    assert run(copy) == ["outer", "a", "b", "244"]
    (copy / "panel.py").write_text("")
    assert run(copy) == ["244"]
    assert run(copy, PERMWAY_SIZE="full") == ["outer", "a", "b", "244"]


def test_old_code_in_a_running_process_leaves_no_stale_result(copy):
    edit = f"open({str(copy / 'toy_part.py')!r}, 'w').write('FACTOR = 2')"
    assert run(copy, before=edit)[-1] == "111"
    assert run(copy)[-1] == "122"


def test_a_module_that_is_written_after_a_failed_call_is_still_watched(copy):
    (copy / "toy_b.py").unlink()
    write = f"open({str(copy / 'toy_b.py')!r}, 'w').write('VALUE = 10')"
    retry = (
        f"try: outer()\nexcept ImportError: {write}; __import__('importlib').invalidate_caches()"
    )
    assert run(copy, before=retry)[-1] == "111"
    (copy / "toy_b.py").write_text("VALUE = 20")
    assert run(copy)[-1] == "121"


def test_processes_that_ask_at_once_compute_once(copy):
    outputs = [process.communicate()[0] for process in [start(copy) for _ in range(3)]]
    assert "".join(outputs).count("ran outer") == 1
    assert all(output.endswith("111\n") for output in outputs)


@pytest.mark.parametrize(
    "imported", ["from permway.kit import FACTOR", "import permway.kit as kit"]
)
def test_a_name_from_a_lazy_package_depends_on_its_own_module(copy, imported):
    whole = imported.startswith("import")
    files = {
        "kit/__init__.py": LAZY,
        "kit/__init__.pyi": "from .one import FACTOR as FACTOR\nfrom .two import OTHER as OTHER",
        "kit/one.py": "from .three import FACTOR",
        "kit/two.py": "OTHER = 1; FACTOR = 3",
        "kit/three.py": "FACTOR = 1",
        "toy_part.py": imported + ("\nFACTOR = kit.FACTOR" if whole else ""),
    }
    (copy / "kit").mkdir()
    for name, text in files.items():
        (copy / name).write_text(text)
    assert run(copy)[-1] == "111"
    (copy / "kit/two.py").write_text("OTHER = 2; FACTOR = 3")
    assert ("outer" in run(copy)) is whole
    (copy / "kit/three.py").write_text("FACTOR = 2")
    assert run(copy)[-1] == "122"
    (copy / "kit/__init__.pyi").write_text("from .two import FACTOR as FACTOR")
    assert run(copy)[-1] == "133"


def test_with_no_folder_to_write_in_it_computes(copy, tmp_path):
    (tmp_path / "file").touch()
    for _ in range(2):
        assert run(copy, PERMWAY_CACHE=str(tmp_path / "file/cache")) == ["outer", "a", "b", "111"]


@pytest.mark.parametrize(
    "damage", [lambda kept: kept[:50], lambda kept: kept.replace(b"K\x6f.", b"K\x70.")]
)
def test_a_damaged_file_is_computed_again_and_mended(copy, tmp_path, damage):
    run(copy)
    (path,) = (tmp_path / "cache").glob("outer-*.pickle")
    path.write_bytes(damage(path.read_bytes()))  # the second turns 111 into 112
    assert run(copy) == ["outer", "111"]
    assert run(copy) == ["111"]


def test_a_function_outside_the_library_is_refused():
    with pytest.raises(TypeError, match="library"):
        cached(lambda: 1)


def test_a_cached_result_still_tells_which_sizes_it_used():
    from permway import provenance
    from permway.studies.benchmark import trial

    for _ in range(2):
        with provenance.recording() as used:
            trial("smooth")
        assert used.sizes == {'{"quick": [200, 3], "full": [1000, 5]}'}


def test_a_method_on_the_benchmark_depends_on_no_other_method():
    from permway import provenance
    from permway.forecast.registry import method
    from permway.studies.benchmark import outcome

    with provenance.recording() as used:
        outcome("smooth", method("linear"))
    names = {path.name for path in used.files if DATA not in path.parents}
    assert {"linear.py", "base.py", "lines.py", "maintenance.py"} <= names
    assert not names & {"gm11.py", "naive.py", "registry.py"}
