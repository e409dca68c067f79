"""Runs a recipe in this process, since importing a framework takes seconds."""

import builtins
import runpy
import sys
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support import ROOT

COOKBOOK = ROOT / "cookbook"
models = SimpleNamespace(**runpy.run_path(str(COOKBOOK / "models.py")))


def run_recipe(name, *arguments, without=()):
    """What it prints. It cannot import a package whose name starts with one of `without`."""
    path, real_import = str(COOKBOOK / f"{name}.py"), builtins.__import__

    def checked_import(package, globals=None, *others, **options):
        importer = (globals or {}).get("__file__") or ""
        if package.startswith(without) and Path(importer).parent == COOKBOOK:
            raise ModuleNotFoundError(f"No module named {package!r}")
        return real_import(package, globals, *others, **options)

    with pytest.MonkeyPatch.context() as patch, redirect_stdout(StringIO()) as output:
        patch.syspath_prepend(COOKBOOK)
        patch.setattr(sys, "argv", [path, *map(str, arguments)])
        patch.setattr(builtins, "__import__", checked_import)
        runpy.run_path(path, run_name="__main__")
    return output.getvalue()
