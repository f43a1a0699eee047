import pytest
from django.db import connection

from tests.support import cast
from tests.support.office import sh

MARKER = "marker-0a1b2c3d4e"


@pytest.fixture
def manager(acme):
    return cast.person("manager", acme, "manager")


@pytest.fixture
def profile(acme):
    body = {"name": "Shell", "adapterType": "process", "adapterConfig": sh("true")}
    return acme.api.post("/runtime-profiles", 201, **body)


def revisions(api, agent):
    return api.get(f"/agents/{agent['id']}/config-revisions")


def roll_back(api, agent, revision, expect=200):
    return api.post(f"/agents/{agent['id']}/config-revisions/{revision['id']}/rollback", expect)


def test_each_change_is_one_revision_and_a_rollback_is_another(acme, manager):
    boss, agent = acme.hire(), acme.hire()
    path = f"/agents/{agent['id']}"
    manager.patch(path, title="First", reportsTo=boss["id"])
    manager.patch(path, title="First")
    manager.patch(path, title="Second", reportsTo=None)
    _second, first = revisions(manager, agent)

    back = roll_back(manager, agent, first)

    assert (back["title"], back["reportsTo"]) == ("First", boss["id"])
    newest = revisions(manager, agent)[0]
    assert (newest["source"], newest["changedKeys"]) == ("rollback", ["title", "reportsTo"])
    assert manager.get(f"{path}/configuration")["title"] == "First"


def test_a_revision_neither_shows_nor_stores_a_secret_yet_restores_it(acme):
    from agents.staff.models import Agent

    agent = acme.hire()
    path = f"/agents/{agent['id']}"
    acme.api.patch(path, adapterConfig={"env": {"ANY_NAME": MARKER}})
    acme.api.patch(path, adapterConfig={"env": {}})

    shown = revisions(acme.api, agent)
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM staff_configrevision")
        stored = cursor.fetchall()

    assert MARKER not in str([shown, stored, roll_back(acme.api, agent, shown[1])])
    assert Agent.objects.get().adapter_config["env"] == {"ANY_NAME": MARKER}


def test_only_the_operator_rolls_back_to_another_command(acme, manager):
    agent = acme.hire()
    for script in ("echo old", "echo new"):
        acme.api.patch(f"/agents/{agent['id']}", adapterConfig=sh(script))
    old = revisions(manager, agent)[1]

    roll_back(manager, agent, old, 403)
    roll_back(acme.as_agent(agent), agent, old, 403)

    assert acme.agent(agent)["adapterConfig"]["args"] == ["-c", "echo new"]
    assert roll_back(acme.api, agent, old)["adapterConfig"]["args"] == ["-c", "echo old"]


def test_a_rollback_to_a_deleted_manager_explains_itself(acme):
    boss, agent = acme.hire(), acme.hire()
    acme.api.patch(f"/agents/{agent['id']}", reportsTo=boss["id"], title="Then")
    acme.api.patch(f"/agents/{agent['id']}", title="Now")
    acme.api.delete(f"/agents/{boss['id']}")

    assert "deleted" in roll_back(acme.api, agent, revisions(acme.api, agent)[1], 422)["error"]
    assert acme.agent(agent)["title"] == "Now"


def test_a_manager_may_pick_a_profile_and_nothing_else_about_the_runtime(acme, manager, profile):
    path = f"/agents/{acme.hire(sh('echo own'))['id']}"
    manager.patch(path, 403, adapterConfig={}, replaceAdapterConfig=True)
    manager.patch(path, 403, profileId=profile["id"], adapterConfig=sh("echo own"))

    assert manager.patch(path, profileId=profile["id"])["adapterConfig"] == {}

    manager.patch(path, 403, profileId=None)
    manager.patch(path, 403, adapterConfig={"cwd": "/"})


def test_an_agent_sees_the_profiles_but_not_their_settings(acme, manager, profile):
    (seen,) = acme.as_agent(acme.hire()).get("/runtime-profiles")

    assert (seen["id"], seen["adapterConfig"]) == (profile["id"], {})
    manager.post("/runtime-profiles", 403, nonsense=1)
    manager.delete(f"/runtime-profiles/{profile['id']}", 403)


def test_a_profile_in_use_cannot_be_deleted(acme, profile):
    agent = acme.api.post(f"{acme.path}/agents", name="On it", profileId=profile["id"])
    assert "agents" in acme.api.delete(f"/runtime-profiles/{profile['id']}", 409)["error"]

    acme.api.delete(f"/agents/{agent['id']}")
    acme.api.delete(f"/runtime-profiles/{profile['id']}")


@pytest.mark.parametrize("limit", ["maxDailyRuns", "maxDailyCostCents", "maxDailyTokens"])
def test_daily_limits_are_budgets(acme, manager, limit):
    agent = acme.hire()
    path = f"/agents/{agent['id']}"
    for value in (9, 5):
        acme.api.patch(path, runtimeConfig={"heartbeat": {limit: value}})

    manager.patch(path, 403, runtimeConfig={"heartbeat": {limit: 6}})
    manager.patch(path, 403, runtimeConfig={})
    roll_back(manager, agent, revisions(manager, agent)[1], 403)

    changed = manager.patch(path, runtimeConfig={"heartbeat": {limit: 5, "intervalSec": 60}})
    assert changed["runtimeConfig"]["heartbeat"] == {limit: 5, "intervalSec": 60}


def test_a_bootstrap_prompt_joins_the_instructions_once(acme):
    config = {"bootstrapPromptTemplate": "Read the wiki."}
    agent = acme.hire(sh("true", **config), instructions="Be brief.")

    agent = acme.api.patch(f"/agents/{agent['id']}", adapterConfig=config)

    assert agent["instructions"] == "Be brief.\n\nRead the wiki."
    assert agent["adapterConfig"] == sh("true")


def test_an_instructions_bundle_becomes_the_instructions(acme):
    agent = acme.hire(instructionsBundle={"files": {"TONE.md": "Kind.", "AGENTS.md": "Write."}})
    file = f"/agents/{agent['id']}/instructions-bundle/file"
    assert acme.api.get(file, path="AGENTS.md")["content"] == "Write.\n\n# TONE.md\n\nKind."

    acme.api.put(file, path="AGENTS.md", content="Edit.")

    assert acme.agent(agent)["instructions"] == "Edit."


def test_a_key_with_a_narrower_scope_than_we_can_keep_is_refused(acme):
    keys = f"/agents/{acme.hire()['id']}/keys"
    acme.api.post(keys, 201, scope={"kind": "standard"})
    acme.api.post(keys, 400, scope={"kind": "task_bridge"})
