import base64
import re

import pytest
import yaml

from agents.issues.models import Issue
from agents.packages.files.containers import from_inline
from agents.staff.models import Agent
from tests.packages.support import (
    BAKERY,
    exported,
    founded,
    front_of,
    into,
    listed,
    markdown,
    send,
)
from tests.support.office import sh

MARKER = "marker-4c1d9e-secret"
ODD = ' Starts with a space: "quoted", #1\n\n---\n\n总经理 😀\n'


def filled(office):
    """Something in every field that travels."""
    api, path = office.api, office.path
    api.patch(path, description=ODD, budgetMonthlyCents=90_000, agentsHireWithoutApproval=True)
    skill = api.post(f"{path}/skills", name="House style", description=ODD, markdown=ODD)
    api.patch(f"{path}/skills/{skill['id']}/files", path="notes/a.md", content="A")
    secret = api.post(f"{path}/secrets", name="deploy", value=MARKER)
    env = {"DEPLOY": {"type": "secret_ref", "secretId": secret["id"]}}
    head = office.hire(
        {"command": "run", "args": ["-v"], "timeoutSec": 60, "env": env},
        {"enabled": True, "intervalSec": 3600, "maxDailyRuns": 9},
        name="总经理",
        role="ceo",
        title="Yes",
        icon="crown",
        capabilities=ODD,
        instructions=ODD,
        metadata={"desk": 1.5, "tags": ["a", None]},
        budgetMonthlyCents=5000,
        desiredSkills=[skill["slug"]],
    )
    api.patch(f"/agents/{head['id']}/permissions", canCreateAgents=True, canAssignTasks=False)
    api.put(f"/agents/{head['id']}/memory/lesson", value=ODD)
    aide = office.hire(
        {"model": "m"}, {"enabled": False}, name="Aide", adapterType="model", reportsTo=head["id"]
    )
    top = api.post(f"{path}/goals", title="Grow, fast", level="company", description=ODD)
    goal = api.post(f"{path}/goals", title="Hire", parentId=top["id"], ownerAgentId=head["id"])
    project = api.post(
        f"{path}/projects",
        name="Site",
        description=ODD,
        status="planned",
        color="#112233",
        targetDate="2030-01-02",
        leadAgentId=aide["id"],
        goalIds=[goal["id"]],
        workspace={"name": "Code", "repoUrl": "https://example.com/site.git", "repoRef": "main"},
    )
    label = api.post(f"{path}/labels", name="急", color="#ff0000")
    first = office.task(status="done", title="First")
    stage = {"type": "review", "participants": [{"type": "agent", "agentId": head["id"]}]}
    task = office.task(
        aide,
        title="Second: part",
        description=ODD,
        priority="high",
        projectId=project["id"],
        goalId=goal["id"],
        parentId=office.task(title="Whole", assigneeUserId=str(api.user.pk))["id"],
        blockedByIssueIds=[first["id"]],
        labelIds=[label["id"]],
        billingCode="B-1",
        dueAt="2030-01-02T03:04:05Z",
        executionPolicy={"stages": [stage]},
    )
    comment, on_task = office.comment(task, ODD), f"/issues/{task['id']}"
    api.put(f"{on_task}/documents/plan", format="markdown", title="Plan", body=ODD)
    api.post(f"{on_task}/work-products", type="branch", provider="git", title="b", summary=ODD)
    api.call(
        "POST",
        f"{path}{on_task}/attachments",
        files={"file": ("图.png", b"\x89PNG\0\xff", "image/png")},
        data={"issueCommentId": comment["id"]},
    )
    for scope, row in (("project", project), ("issue", task)):
        limit = {"amount": 300, "windowKind": "lifetime", "warnPercent": 50}
        api.post(f"{path}/budgets/policies", scopeType=scope, scopeId=row["id"], **limit)
    routine = api.post(
        f"{path}/routines",
        title="Report on {{region}}",
        description=ODD,
        assigneeAgentId=aide["id"],
        projectId=project["id"],
        goalId=goal["id"],
        parentIssueId=first["id"],
        priority="low",
        concurrencyPolicy="always_enqueue",
        variables=[{"name": "region", "type": "select", "options": ["EU"], "defaultValue": "EU"}],
    )
    triggers = f"/routines/{routine['id']}/triggers"
    api.post(triggers, kind="schedule", cronExpression="0 9 * * 1", timezone="Asia/Tokyo")
    api.post(triggers, kind="webhook", signingMode="hmac_sha256", label="Hook", enabled=False)


def visible(office):
    """What the API says of the company's rows, apart from ids and what an import sets anew."""
    anew = ("Id", "Ids", "createdAt", "updatedAt", "pausedAt", "Reason", "reportsTo", "nextRunAt")

    def plain(value):
        if isinstance(value, list):
            return sorted(map(plain, value), key=str)
        if not isinstance(value, dict):
            return value
        skipped = ("id", "identifier", "env", "key")
        return {
            key: bool(each) if key.endswith("Id") else plain(each)
            for key, each in sorted(value.items())
            if key not in skipped and (key.endswith("Id") or not key.endswith(anew))
        }

    kinds = ("agents", "goals", "projects", "labels", "issues", "routines", "skills")
    found = {kind: office.api.get(f"{office.path}/{kind}") for kind in kinds}
    task = listed(office, "issues", "title")["Second: part"]["id"]
    for part in ("documents", "work-products"):
        found[part] = office.api.get(f"/issues/{task}/{part}")
    found["comments"] = [each["body"] for each in office.api.get(f"/issues/{task}/comments")]
    return plain(found)


def test_a_full_company_survives_being_imported_as_new_and_over_itself(acme):
    filled(acme)
    first = exported(acme)

    copy = founded(acme.api, first)
    assert exported(copy) == first
    acme.api.post(f"{copy.path}/imports/resume")
    assert visible(copy) == visible(acme)

    send(acme.api, first, target=into(acme), collisionStrategy="replace")
    assert exported(acme) == first
    assert "DEPLOY" in Agent.objects.get(company=acme.id, role="ceo").adapter_config["env"]
    assert Issue.objects.filter(company=acme.id).count() == 3


def test_a_published_package_keeps_all_that_it_said(owner):
    files = exported(founded(owner, BAKERY))

    company = front_of(files["COMPANY.md"])
    assert company == front_of(BAKERY["COMPANY.md"]) | {"version": "1.10"}
    assert files["COMPANY.md"].endswith("\nWe bake. 我们烘焙。\n")
    for path in ("teams/kitchen/TEAM.md", "agents/baker/AGENTS.md", "projects/spring/PROJECT.md"):
        assert front_of(files[path]) == front_of(BAKERY[path])
        assert files[path].split("---\n", 2)[2] == BAKERY[path].split("---\n", 2)[2]
    assert files["LICENSE"] == BAKERY["LICENSE"]
    assert base64.b64decode(files["images/chart.png"]["data"]) == BAKERY["images/chart.png"]
    baker = yaml.safe_load(files[".paperclip.yaml"])["agents"]["baker"]
    assert yaml.safe_load(BAKERY[".paperclip.yaml"])["agents"]["baker"].items() <= baker.items()


def test_unusual_names_titles_and_goals_survive(owner):
    agents = {
        "agents/cpp/AGENTS.md": markdown(name="C++ Expert", title="Long " * 60 + "title"),
        "agents/csharp/AGENTS.md": markdown(name="C# Expert", title="Short"),
    }
    office = founded(owner, agents | {"COMPANY.md": "---\nname: A\ngoals:\n  - Grow: fast\n---"})
    send(
        owner,
        agents | {"COMPANY.md": "---\nname: A\n---"},
        target=into(office),
        collisionStrategy="replace",
    )

    files = exported(office)

    assert [front_of(files[path]) for path in agents] == list(map(front_of, agents.values()))
    assert front_of(files["COMPANY.md"])["goals"] == ["Grow: fast"]


def test_an_export_holds_no_secret_and_no_path_of_this_machine(acme, tmp_path):
    api, path = acme.api, acme.path
    task = acme.task(title=f"Pasted {MARKER} early", description=MARKER)
    acme.comment(task, MARKER)
    api.put(f"/issues/{task['id']}/documents/plan", format="markdown", body=MARKER)
    for content in (MARKER.encode(), b"\0" + MARKER.encode()):
        api.call("POST", f"{path}/issues/{task['id']}/attachments", files={"file": ("a", content)})
    agent = acme.hire(name=MARKER, instructions=MARKER, metadata={MARKER: 1})
    api.post(f"{path}/skills", name=MARKER)
    api.post(f"{path}/secrets", name="late", value=MARKER)
    hidden = {"env": {"PLAIN": "plain-value"}, "apiKey": "key-value", "cwd": str(tmp_path)}
    acme.hire(sh("true", headers={"X-A": "header-value"}, **hidden))
    api.post(f"{path}/projects", name="P", env={"A": "project-value"}, workspace={"cwd": "/srv/p"})
    routine = api.post(f"{path}/routines", title="R", assigneeAgentId=agent["id"])
    hook = api.post(f"/routines/{routine['id']}/triggers", kind="webhook")
    api.post(f"/routines/{routine['id']}/triggers", kind="file", folder=str(tmp_path))

    export = api.post(f"{path}/export")

    text = str(export) + str(from_inline(export["files"]))
    values = [f"{kind}-value" for kind in ("plain", "key", "header", "project")]
    hooks = [hook["secretMaterial"]["webhookSecret"], hook["trigger"]["publicId"]]
    for private in (MARKER, str(tmp_path), "/bin/sh", "/srv/p", *values, *hooks):
        assert private not in text
    assert "PLAIN" in export["files"][".paperclip.yaml"]
    assert "apiKey, command, cwd, headers" in str(export["warnings"])
    assert len(listed(founded(api, export["files"]), "agents")) == 2


@pytest.mark.parametrize(
    ("body", "folders"),
    [
        ({"include": {"company": True}, "agents": []}, {"agents", "skills", "teams"}),
        ({"include": {"agents": False}, "projectIssues": ["spring"]}, {"tasks"}),
        ({"include": {"agents": False}, "agents": ["Head"]}, {"agents", "teams"}),
        ({"selectedFiles": ["projects/spring/PROJECT.md"]}, {"projects"}),
    ],
)
def test_an_export_holds_what_was_chosen(owner, body, folders):
    files = exported(founded(owner, BAKERY), **body)

    assert {path.partition("/")[0] for path in files if path.endswith(".md")} == {
        "COMPANY.md",
        *folders,
    }


def test_the_layout_that_upstream_exports_is_read(owner):
    source = {"kind": "github-dir", "repo": "shop/know-how", "commit": "a" * 40, "path": "rye"}
    key, guide = "shop/know-how/rye", "paperclipai/paperclip/paperclip"
    files = {
        "COMPANY.md": markdown(name="Moved", schema="agentcompanies/v1"),
        "agents/ada/AGENTS.md": markdown("Lead.", name="Ada", skills=[guide, key]),
        "agents/ada/HEARTBEAT.md": "Look around.",
        f"skills/{key}/SKILL.md": markdown(name="rye", key=key, metadata={"sources": [source]}),
        f"skills/{guide}/SKILL.md": markdown(name="paperclip", key=guide),
        "tasks/mov-7/TASK.md": markdown("Do it.", name="Old", assignee="ada"),
        "tasks/mov-7/documents/plan.md": "The plan.",
        ".paperclip.yaml": """schema: "paperclip/v1"
schemaVersion: 7
sidebar:
  agents:
    - "ada"
agents:
  ada:
    role: "cto"
    adapter:
      type: "kimi_local"
    runtime:
      heartbeat:
        cooldownSec: 10
        maxConcurrentRuns: 3
tasks:
  mov-7:
    identifier: "MOV-7"
    status: "in_progress"
    comments:
      -
        body: "Begun."
        authorType: "agent"
        authorAgentSlug: "ada"
        createdAt: "2026-05-01T10:00:00.000Z"
    documents:
      -
        key: "plan"
        format: "markdown"
        path: "tasks/mov-7/documents/plan.md"
""",
    }

    office = founded(owner, files, fetchSkills=False)

    ada = Agent.objects.get()
    assert (ada.role, ada.desired_skills, ada.policy.max_concurrent_runs) == ("cto", ["rye"], 3)
    assert ada.instructions == "Lead.\n\n# HEARTBEAT.md\n\nLook around."
    assert owner.get("/issues/MOV-7/documents/plan")["body"] == "The plan."
    (comment,) = owner.get("/issues/MOV-7/comments")
    assert (comment["authorAgentId"], comment["createdAt"][:10]) == (str(ada.pk), "2026-05-01")
    assert office.task()["identifier"] == "MOV-8"
    assert '"kimi_local"' in exported(office)[".paperclip.yaml"]


def test_more_tasks_than_a_package_holds_are_refused_with_a_way_out(acme, monkeypatch):
    monkeypatch.setattr("agents.packages.exporting.tasks.MAX_FILES", 1)
    first, _second = acme.task(), acme.task()

    assert "Leave the tasks out" in acme.api.post(f"{acme.path}/export", 422)["error"]
    assert "tasks/acm-1/TASK.md" in exported(acme, issues=[first["identifier"]])


def test_names_in_any_script_get_slugs_that_upstream_can_read(acme):
    names = ["总经理", "工程师", "Zoë_B", "Анна 2"]
    for name in names:
        acme.hire(name=name)

    files = exported(acme)

    slugs = yaml.safe_load(files[".paperclip.yaml"])["agents"]
    assert all(re.fullmatch("[a-z0-9-]+", slug) for slug in slugs) and "zoe-b" in slugs
    assert {front_of(files[f"agents/{slug}/AGENTS.md"])["name"] for slug in slugs} == set(names)


def test_a_runtime_that_upstream_lacks_is_exported_as_one_that_it_has(acme):
    acme.hire({"model": "m"}, name="Aide", adapterType="model")

    adapter = yaml.safe_load(exported(acme)[".paperclip.yaml"])["agents"]["aide"]["adapter"]

    assert (adapter["type"], adapter["actualType"]) == ("process", "model")
