import base64
from uuid import UUID

import pytest
from django.conf import settings
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.budgets.models import Limit
from agents.packages import skill_fetching
from agents.packages.selectors import unfetched_skills
from agents.packages.starters import STARTERS, starter_found, starter_tree
from agents.staff.models import Agent, RuntimeProfile, Skill
from tests.packages.support import (
    BAKERY,
    NEW,
    every_row,
    exported,
    extension,
    founded,
    inline,
    into,
    large,
    listed,
    markdown,
    pointer,
    preview,
    send,
    zipped,
)
from tests.support import cast

COMMAND = {"adapter": {"type": "process", "config": {"command": "bake", "args": ["--now"]}}}
WITH_COMMAND = BAKERY | {".paperclip.yaml": extension(agents={"baker": COMMAND})}
NIGHTLY = {"kind": "schedule", "cronExpression": "0 3 * * *", "timezone": "Europe/Paris"}


def with_routine(**settings):
    return BAKERY | {
        "tasks/clean/TASK.md": markdown("Scrub.", name="Clean", assignee="baker", recurring=True),
        ".paperclip.yaml": extension(routines={"clean": settings}),
    }


@pytest.fixture
def profile(owner):
    return owner.post("/runtime-profiles", name="Script", adapterType="scripted")


def test_a_published_package_arrives_whole_and_paused(owner):
    office = founded(owner, BAKERY)

    agents, (task,) = listed(office, "agents"), owner.get(f"{office.path}/issues")
    head, baker = agents["Head"], agents["Bäcker"]
    assert (head["role"], head["title"], baker["reportsTo"]) == ("ceo", "Chief", head["id"])
    assert {each["status"] for each in agents.values()} == {"paused"}
    assert baker["adapterConfig"] == {"model": "claude-sonnet-4-6"}
    assert Agent.objects.get(pk=baker["id"]).desired_skills == ["sourdough"]
    assert Skill.objects.get().all_files == {"SKILL.md": "Feed.", "references/flour.md": "Rye.\n"}
    assert list(listed(office, "goals", "title")) == ["Sell out by noon, daily"]
    project = listed(office, "projects")["Spring"]
    assert (project["leadAgentId"], project["description"]) == (head["id"], "Menu\n\nLong.")
    assert (task["assigneeAgentId"], task["projectId"]) == (baker["id"], project["id"])
    assert [each["id"] for each in owner.get(f"{office.path}/issues", q="twelve")] == [task["id"]]
    assert cast.wakes(baker) == []


def test_resuming_starts_agents_routines_and_tasks_once(owner, profile):
    office = founded(owner, with_routine(triggers=[NIGHTLY]))
    assert listed(office, "routines", "title")["Clean"]["status"] == "paused"

    counts = [owner.post(f"{office.path}/imports/resume", runtime="Script") for _ in range(2)]

    assert [each["resumedAgents"] for each in counts] == [2, 0]
    agents = listed(office, "agents")
    assert {(a["status"], a["adapterType"]) for a in agents.values()} == {("idle", "scripted")}
    assert cast.wakes(agents["Bäcker"]) == ["issue_assigned"]
    routine = listed(office, "routines", "title")["Clean"]
    assert routine["status"] == "active" and routine["triggers"][0]["nextRunAt"]


def test_a_preview_shows_commands_and_secrets_and_changes_nothing(owner):
    secret = {"env": {"A_TOKEN": {"requirement": "required"}, "LD_PRELOAD": {"kind": "plain"}}}
    secret["env"]["LD_PRELOAD"]["default"] = "x.so"
    files = BAKERY | {".paperclip.yaml": extension(agents={"baker": COMMAND | {"inputs": secret}})}
    before = every_row()

    shown = preview(owner, files)

    assert {each["key"]: each["value"] for each in shown["hostSettings"]} == {
        "command": "bake",
        "args": '["--now"]',
        "env.LD_PRELOAD": "x.so",
    }
    assert (shown["envInputs"][0]["key"], shown["envInputs"][0]["agentSlug"]) == (
        "A_TOKEN",
        "baker",
    )
    assert shown["selectedAgentSlugs"] == ["ceo", "baker"]
    assert every_row() == before


def test_one_runtime_and_budget_serve_all_and_drop_the_packages_command(owner, profile):
    office = founded(owner, WITH_COMMAND, runtime="Script", budgetMonthlyCents=700)

    for agent in Agent.objects.filter(company=office.id):
        assert (str(agent.profile_id), agent.adapter_config) == (profile["id"], {})
    assert {each["budgetMonthlyCents"] for each in listed(office, "agents").values()} == {700}
    assert "Use one of: Script" in send(owner, BAKERY, 422, runtime="Nothing")["error"]


def test_a_secret_sent_along_is_bound_and_none_of_ours_is_handed_over(acme):
    acme.api.post(f"{acme.path}/secrets", name="OVEN_TOKEN", value="ours-and-private")
    send(acme.api, BAKERY, target=into(acme))
    send(acme.api, BAKERY, target=into(acme), secretValues={"OVEN_TOKEN": "sent-along"})

    agents, secrets = listed(acme, "agents"), listed(acme, "secrets")
    assert "env" not in agents["Bäcker"]["adapterConfig"]
    bound = agents["Bäcker 2"]["adapterConfig"]["env"]["OVEN_TOKEN"]
    assert bound["secretId"] == secrets["OVEN_TOKEN 2"]["id"]


@pytest.mark.parametrize(
    ("strategy", "action", "instructions", "skills", "tasks"),
    [
        ("rename", "create", ["Run it.", "Lead it."], ["Feed.", "Starve."], 2),
        ("skip", "skip", ["Run it."], ["Feed."], 1),
        ("replace", "update", ["Lead it."], ["Starve."], 1),
    ],
)
def test_a_conflict_is_renamed_skipped_or_replaced(
    owner, strategy, action, instructions, skills, tasks
):
    office = founded(owner, BAKERY)
    changed = BAKERY | {
        "agents/ceo/AGENTS.md": markdown("Lead it.", name="Head"),
        "skills/sourdough/SKILL.md": markdown("Starve.", name="sourdough"),
    }
    request = {"target": into(office), "collisionStrategy": strategy}

    plans = preview(owner, changed, **request)["plan"]["agentPlans"]
    result = send(owner, changed, **request)

    assert {each["action"] for each in plans} == {action}
    assert [each["plannedName"] for each in plans] == [each["name"] for each in result["agents"]]
    assert [
        a.instructions for a in Agent.objects.filter(role="ceo").order_by("name")
    ] == instructions
    assert [skill.markdown for skill in Skill.objects.order_by("slug")] == skills
    assert len(owner.get(f"{office.path}/issues")) == tasks
    assert len(owner.get(f"{office.path}/goals")) == 1
    if strategy == "rename":
        second = Agent.objects.get(name="Bäcker 2")
        assert (second.reports_to.name, second.desired_skills) == ("Head 2", ["sourdough-2"])


def test_a_task_imported_under_a_limited_one_counts_against_its_limit(acme):
    whole = acme.task()
    limit = {"scopeType": "issue", "scopeId": whole["id"], "amount": 100, "windowKind": "lifetime"}
    acme.api.post(f"{acme.path}/budgets/policies", **limit)

    part = markdown(name="Part", parent=whole["identifier"])
    send(acme.api, BAKERY | {"tasks/part/TASK.md": part}, target=into(acme))

    assert Limit.objects.get().sub_tasks.get().title == "Part"


def test_only_the_chosen_parts_and_agents_come(owner):
    office = founded(owner, BAKERY, include={"agents": True}, agents=["baker"])

    assert list(listed(office, "agents")) == ["Bäcker"]
    assert list(listed(office, "projects")) == []
    assert Skill.objects.count() == 1
    assert preview(owner, BAKERY, agents=["cook"])["errors"] == [
        "The package has no agent named cook."
    ]


def test_an_import_that_fails_at_its_last_step_leaves_nothing(acme):
    task = acme.task()
    upload = {"file": ("a.txt", b"attached", "text/plain")}
    acme.api.call("POST", f"{acme.path}/issues/{task['id']}/attachments", files=upload)
    files = exported(acme) | {"tasks/bad/TASK.md": markdown(name="Bad", recurring=True)}
    files[".paperclip.yaml"] += extension(
        routines={"bad": {"triggers": [NIGHTLY | {"cronExpression": "0 0 30 2 *"}]}}
    ).replace("schema: paperclip/v1\n", "")
    before, stored = every_row(), {p for p in settings.HOME.rglob("*") if p.is_file()}

    for target in (NEW, into(acme)):
        assert send(acme.api, files, 422, target=target)["error"].startswith("tasks/bad/TASK.md: ")

    assert every_row() == before
    assert {path for path in settings.HOME.rglob("*") if path.is_file()} == stored


def test_a_command_from_anyone_but_the_operator_waits_for_the_operator(acme):
    manager = cast.person("manager", acme, "manager")
    places = {"env": {"A": "b"}, "workspaces": {"w": {"name": "W", "cwd": "work"}}}
    files = with_routine() | {
        ".paperclip.yaml": extension(
            agents={"baker": COMMAND},
            projects={"spring": places},
            routines={"clean": {"triggers": [{"kind": "file", "folder": "watched"}]}},
        )
    }

    send(manager, files, target=into(acme))

    assert Agent.objects.get(name="Bäcker").status == "pending_approval"
    (request,) = acme.api.get(f"{acme.path}/approvals")
    manager.post(f"/approvals/{request['id']}/approve", 403)
    project = listed(acme, "projects")["Spring"]
    assert not project["env"] and not project["workspaces"]
    assert listed(acme, "routines", "title")["Clean"]["triggers"] == []
    manager.post(f"{acme.path}/imports/resume")
    assert Agent.objects.get(name="Bäcker").status == "pending_approval"


def test_replacing_changes_no_command_or_budget_that_the_person_may_not(acme):
    send(acme.api, WITH_COMMAND, target=into(acme), budgetMonthlyCents=100)
    other = {"adapter": {"config": {"command": "other"}}, "budgetMonthlyCents": 900}
    files = BAKERY | {".paperclip.yaml": extension(agents={"baker": other})}

    result = send(
        cast.person("manager", acme, "manager"),
        files,
        target=into(acme),
        collisionStrategy="replace",
    )

    baker = listed(acme, "agents")["Bäcker"]
    assert (baker["adapterConfig"]["command"], baker["budgetMonthlyCents"]) == ("bake", 100)
    assert "only the operator" in str(result["warnings"])


def test_the_companys_rule_on_hiring_holds_for_an_import(acme):
    acme.api.patch(acme.path, requireBoardApprovalForNewAgents=True)

    send(acme.api, BAKERY, target=into(acme))

    requests = acme.api.get(f"{acme.path}/approvals")
    assert {a["status"] for a in listed(acme, "agents").values()} == {"pending_approval"}
    assert len(requests) == 2
    for request in requests:
        acme.api.post(f"/approvals/{request['id']}/approve")


def test_who_may_import_and_where(acme, rival, repository):
    repository.commit(BAKERY)
    from_git = {"type": "git", "url": repository.url}
    manager, owner = cast.person("m", acme, "manager"), cast.person("o", acme, "owner")

    send(acme.as_agent(acme.hire()), BAKERY, 403, target=into(acme))
    send(manager, BAKERY, 403)
    send(rival.api, BAKERY, 404, target=into(acme))
    send(owner, {}, 403, source=from_git)
    assert repository.requests == []
    assert send(acme.api, {}, source=from_git)["company"]["name"] == "Bakery"
    from_zip = {"type": "zip", "data": base64.b64encode(zipped(BAKERY)).decode()}
    assert send(owner, {}, source=from_zip)["company"]["action"] == "created"


def test_the_companys_own_route_only_adds(acme, rival, profile):
    path, source = f"{acme.path}/imports/apply", inline(WITH_COMMAND)

    acme.api.post(path, 403, source=source)
    acme.api.post(path, 403, source=source, runtime="Script", collisionStrategy="replace")
    acme.api.post(path, 403, source=source, runtime="Script", target=into(rival))
    overrides = {slug: {"adapterType": "codex_local"} for slug in ("ceo", "baker", "absent")}
    result = acme.api.post(path, source=source, adapterOverrides=overrides)

    assert result["company"] == {"id": acme.id, "name": "Acme", "action": "unchanged"}
    assert {a["adapterType"] for a in listed(acme, "agents").values()} == {"codex_local"}


def test_a_skill_is_fetched_at_its_pinned_commit_or_shown_as_not_fetched(owner, repository):
    pinned = repository.commit({"skills/icing/SKILL.md": "Whisk.", "skills/icing/ref/a.md": "Eggs"})
    repository.commit({"skills/icing/SKILL.md": "Changed since."})
    files = BAKERY | {
        "skills/icing/SKILL.md": pointer("icing", repository.url, pinned),
        "skills/absent/SKILL.md": pointer("absent", repository.url, pinned),
        "skills/gone/SKILL.md": pointer("gone", f"{repository.url}-gone", pinned),
        "skills/loose/SKILL.md": pointer("loose", repository.url, "main", "skills/icing/SKILL.md"),
    }
    office = founded(owner, files)
    assert len(unfetched_skills(office.id)) == 4 and repository.requests == []

    skill_fetching.skills_fetch(office.id)

    assert Skill.objects.get(slug="icing").all_files == {"SKILL.md": "Whisk.", "ref/a.md": "Eggs"}
    problems = {each.skill.slug: each.problem for each in unfetched_skills(office.id)}
    assert problems.keys() == {"absent", "gone", "loose"}
    assert "no such skill" in problems["absent"] and "not pinned" in problems["loose"]
    copy = founded(owner, exported(office))
    assert {each.skill.slug for each in unfetched_skills(copy.id)} == problems.keys()
    assert exported(copy) == exported(office)


def test_no_repository_is_asked_until_the_operator_wants_it(acme, repository):
    pinned = repository.commit({"skills/icing/SKILL.md": "Whisk."})
    files = BAKERY | {"skills/icing/SKILL.md": pointer("icing", repository.url, pinned)}
    send(cast.person("manager", acme, "manager"), files, target=into(acme))
    skill_fetching.skills_fetch(acme.id)
    skill_fetching.skills_fetch(founded(acme.api, files, fetchSkills=False).id)
    assert repository.requests == []

    skill_fetching.skills_fetch_again(actor=cast.actor(acme.api), company_id=UUID(acme.id))
    skill_fetching.skills_fetch(acme.id)

    assert unfetched_skills(acme.id) == []


@pytest.mark.parametrize("key", STARTERS)
def test_a_bundled_team_is_ready_to_resume(owner, profile, key):
    assert preview(owner, starter_tree(key), runtime="Script")["warnings"] == []

    record = starter_found(
        actor=cast.actor(owner),
        key=key,
        name="Mine",
        goal="Win",
        profile=RuntimeProfile.objects.get(),
        budget_monthly_cents=500,
    )

    path = f"/companies/{record.company_id}"
    assert (record.company.name, owner.get(f"{path}/goals")[0]["title"]) == ("Mine", "Win")
    assert owner.post(f"{path}/imports/resume") == {"resumedAgents": 4}
    (head,) = owner.get(f"{path}/org")
    assert len(head["reports"]) == 3 and cast.wakes(head) == ["issue_assigned"]


def test_twice_the_package_costs_no_more_than_twice_the_queries(owner):
    counts = []
    for size in (15, 30):
        with CaptureQueriesContext(connection) as queries:
            send(owner, large(size, size))
        counts.append(len(queries))

    assert counts[1] <= 2 * counts[0] and counts[1] < 30 * 10
