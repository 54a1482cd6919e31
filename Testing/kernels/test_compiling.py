import os
import random
import subprocess
import sys

import pytest

from Testing.support.real_data import ROOT

PART = """
from SegQualityLib.kernels.compiling import inline, routine

@inline
def value():
    return {}

@inline
def positive():
    return value() if value() > 0 else 0

@routine
def part():
    return positive()
"""
WHOLE = """
import os
exec(os.environ.get("BEFORE", ""))
from SegQualityLib.kernels.compiling import announcing, kernel
from part import part

@kernel
def whole():
    return part()

with announcing(lambda: print("compiled")):
    print(whole())
"""


def run(folder, value, **variables):
    (folder / "part.py").write_text(PART.format(value))
    if not (folder / "whole.py").exists():
        (folder / "whole.py").write_text(WHOLE)
    environment = os.environ | {"PYTHONPATH": str(ROOT), "NUMBA_CACHE_DIR": "", **variables}
    command = [sys.executable, "-B", folder / "whole.py"]
    return subprocess.check_output(command, env=environment, text=True).split()


def test_a_kernel_compiles_once_and_again_when_a_part_in_another_file_changes(tmp_path):
    assert [run(tmp_path, value) for value in (1, 1, 2)] == [
        ["compiled", "1"],
        ["1"],
        ["compiled", "2"],
    ]


def test_a_kernel_runs_without_a_folder_to_write_to(tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    assert [run(tmp_path, 1, **homes)[-1] for _ in range(2)] == ["1", "1"]
    assert not list(tmp_path.rglob("*.nbc"))


def test_a_newer_date_compiles_nothing_and_the_files_name_is_short(tmp_path):
    run(tmp_path, 1)
    os.utime(tmp_path / "whole.py", (1, 1))
    assert run(tmp_path, 1) == ["1"]
    (file,) = (tmp_path / "__pycache__").iterdir()
    assert len(file.name) <= len("rays.cpython-312.pyc")


def test_a_damaged_file_is_compiled_again_once(tmp_path):
    run(tmp_path, 1)
    (file,) = tmp_path.rglob("*.nbc")
    whole = file.read_bytes()
    at = random.Random(0).randrange(100, 2000)  # The object code comes first.
    for damaged in (b"", whole[:at] + bytes(512) + whole[at + 512 :]):
        file.write_bytes(damaged)
        assert run(tmp_path, 1) == ["compiled", "1"]
    assert run(tmp_path, 1) == ["1"]


RENAMED = {
    "the cache": "from numba.core import caching, ccallback; del caching.FunctionCache",
    "loading": "from numba.core.compiler import CompileResult; del CompileResult._rebuild",
    "a step": "from numba.core import codegen as c; L = c.JITCodeLibrary; "
    "del c.CodeLibrary._finalized; "
    "made = L.__init__; L.__init__ = lambda s, *a: made(s, *a) or setattr(s, '_finalized', False)",
    "a flag": "from numba.core.cpu import CPUTargetOptions as O; "
    "del next(c for c in O.__mro__ if '_nrt' in vars(c))._nrt",
}


@pytest.mark.parametrize("name", RENAMED)
def test_a_numba_without_a_private_name_costs_only_time(tmp_path, name):
    if name == "loading":
        run(tmp_path, 1)
    assert run(tmp_path, 1, BEFORE=RENAMED[name]) == ["compiled", "1"]
