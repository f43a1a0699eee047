"""Runs one of the kit's programs: `python boot.py MODULE [ARGS]`.

The kit is loaded by its path, so it works in any interpreter, and where confinement does not let
a run list the folder that the kit is installed in.
"""

import gc
import importlib.util
import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    gc.set_threshold(100_000)  # importing makes many objects and little garbage
    spec = importlib.util.spec_from_file_location(
        "paperclip_kit", Path(__file__).with_name("__init__.py")
    )
    assert spec is not None and spec.loader is not None
    kit = sys.modules["paperclip_kit"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(kit)
    runpy.run_module(f"paperclip_kit.{sys.argv.pop(1)}", run_name="__main__")
