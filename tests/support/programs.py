import os
import shutil
from pathlib import Path

import pytest

# Where `bin/install-runtimes` puts agent CLIs. Those on PATH are the developer's own, never used.
RUNTIMES = Path(os.environ.get("TEST_RUNTIMES", Path(__file__).parents[2] / ".runtimes"))


def absent(reason):
    """Skip the test for want of something. In CI, where all should be present, fail it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or absent(f"{names[0]} is not installed")
