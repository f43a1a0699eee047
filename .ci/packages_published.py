"""Compares each package with its export, reading both with PyYAML and not with our own reader."""

import os
import re
from pathlib import Path

import pytest
import yaml

from agents.packages.files.containers import from_inline
from tests.conftest import owner
from tests.packages.support import exported, founded, into, listed, send

__all__ = ["owner"]
PACKAGES = sorted(path.parent for path in Path(os.environ["PACKAGES"]).glob("*/COMPANY.md"))
DESCRIBING = ("COMPANY.md", "AGENTS.md", "SKILL.md", "TEAM.md", "PROJECT.md", "TASK.md")
assert PACKAGES, "PACKAGES names no folder of packages"


def parts(content):
    _before, front, body = re.split(r"(?m)^---$", content.decode(), maxsplit=2)
    return yaml.safe_load(front), body.strip()


def check_holds(found, said, where):
    if isinstance(said, dict):
        for key, value in said.items():
            check_holds((found or {}).get(key), value, f"{where} {key}")
    else:
        assert found == said or not (found or said), where


@pytest.mark.parametrize("folder", PACKAGES, ids=lambda folder: folder.name)
def test_it_imports_whole_and_survives_a_round_trip(owner, folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}

    office = founded(owner, files, fetchSkills=False)

    agents = owner.get(f"{office.path}/agents")
    assert [each["status"] for each in agents] == ["paused"] * len(list(folder.glob("agents/*")))
    assert sum(each["reportsTo"] is None for each in agents) == 1
    assert len(listed(office, "skills", "slug")) == len(list(folder.glob("skills/*")))
    first = exported(office)
    export = from_inline(first)
    assert len(export) == len(files)
    for path, content in files.items():
        found = export[re.sub(r"^projects/[^/]+/tasks/", "tasks/", path)]
        if path == ".paperclip.yaml":
            check_holds(yaml.safe_load(found), yaml.safe_load(content), path)
        elif path.endswith(DESCRIBING):
            check_holds(parts(found)[0], parts(content)[0], path)
            assert parts(found)[1] == parts(content)[1], path
        else:
            assert found == content, path

    assert exported(founded(owner, first, fetchSkills=False)) == first
    send(owner, first, target=into(office), collisionStrategy="replace", fetchSkills=False)
    assert exported(office) == first
