"""Sends our exports to a running upstream server, and brings its exports of them back.

UPSTREAM_URL=http://127.0.0.1:3101 PACKAGES=../shared/packages bin/test .ci/packages_upstream.py
"""

import os
from pathlib import Path

import httpx
import pytest

from agents.packages.files.containers import from_path
from agents.packages.importing.options import PARTS
from agents.packages.starters import STARTERS, starter_tree
from tests.conftest import acme, owner
from tests.packages.support import exported, founded, listed
from tests.packages.test_round_trip import filled
from tests.support.api import Api

__all__ = ["acme", "owner"]
EVERYTHING = dict.fromkeys(PARTS, True)
PUBLISHED = sorted(path.parent for path in Path(os.environ["PACKAGES"]).glob("*/COMPANY.md"))
UPSTREAM = Api(httpx.Client(base_url=os.environ["UPSTREAM_URL"], timeout=170, trust_env=False))


def outline(office):
    """What both servers keep, with names in place of ids."""
    agents, projects = listed(office, "agents", "id"), listed(office, "projects", "id")
    tasks = [office.issue(each) for each in office.api.get(f"{office.path}/issues")]

    def name(rows, key):
        return key and rows[key]["name"]

    def work(row):
        links = name(agents, row["assigneeAgentId"]), name(projects, row["projectId"])
        return row["priority"], (row["description"] or "").strip(), *links

    def parts(task, kind, key):
        return [each[key].strip() for each in office.api.get(f"/issues/{task['id']}/{kind}")]

    return {
        "agents": {
            each["name"]: (
                *(each[key] for key in ("title", "role", "budgetMonthlyCents")),
                name(agents, each["reportsTo"]),
            )
            for each in agents.values()
        },
        "skills": {
            slug
            for slug, each in listed(office, "skills", "slug").items()
            if not each["key"].startswith("paperclipai/")  # upstream adds its own
        },
        "projects": {each["name"]: each["status"] for each in projects.values()},
        "tasks": {
            task["title"]: (
                *work(task),
                task["status"],
                bool(task["parentId"]),
                [each["title"] for each in task["blockedBy"]],
                [each["name"] for each in task["labels"]],
                parts(task, "comments", "body"),
                parts(task, "documents", "body"),
                parts(task, "attachments", "sha256"),
                parts(task, "work-products", "title"),
            )
            for task in tasks
        },
        "routines": {
            title: (*work(row), sorted(str(each["cronExpression"]) for each in row["triggers"]))
            for title, row in listed(office, "routines", "title").items()
        },
    }


def check_there_and_back(ours):
    there = founded(UPSTREAM, exported(ours), include=EVERYTHING, pauseAutomations=True)
    assert outline(there) == outline(ours)
    back = founded(ours.api, exported(there, include=EVERYTHING), fetchSkills=False)
    assert outline(back) == outline(ours)


def test_a_full_company(acme):
    filled(acme)
    check_there_and_back(acme)


@pytest.mark.parametrize("source", [*STARTERS, *PUBLISHED], ids=lambda each: Path(each).name)
def test_a_package(owner, source):
    tree = starter_tree(source) if source in STARTERS else from_path(source)
    check_there_and_back(founded(owner, tree, fetchSkills=False))
