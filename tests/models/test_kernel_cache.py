"""Compiled code is never older than its source."""

import shutil
import subprocess
import sys
from pathlib import Path

from centerwise import kernels

CALLER = """from kernels import compiled
from kernels.inner import inner

outer = compiled(lambda: inner() + 1)
"""


def test_a_kernel_follows_an_edit_to_one_that_it_calls_in_another_file(tmp_path):
    folder = tmp_path / "kernels"
    folder.mkdir()
    shutil.copy(Path(kernels.__file__), folder)
    (folder / "outer.py").write_text(CALLER)
    for value in (1, 20):
        (folder / "inner.py").write_text(f"from kernels import compiled\ninner = compiled(lambda: {value})\n")
        command = [sys.executable, "-B", "-c", "from kernels.outer import outer; print(outer())"]
        assert int(subprocess.check_output(command, cwd=tmp_path)) == value + 1
