from agents.staff.services import memory
from tests.support import cast


def test_an_agent_keeps_notes_that_a_manager_can_edit(acme):
    agent = acme.hire()
    own, path = acme.as_agent(agent), f"/agents/{agent['id']}/memory"
    own.put("/agents/me/memory/客户 tone", value="Formal")

    cast.person("manager", acme, "manager").put(f"{path}/客户 tone", value="Warm")

    assert [(row["key"], row["value"]) for row in own.get(path)] == [("客户 tone", "Warm")]
    own.delete(f"{path}/客户 tone")
    own.get(f"{path}/客户 tone", 404)


def test_notes_are_closed_to_colleagues_and_read_only_to_viewers(acme, rival):
    path = f"/agents/{acme.hire()['id']}/memory"
    acme.api.put(f"{path}/a", value="b")
    colleague, viewer = acme.as_agent(acme.hire()), cast.person("viewer", acme, "viewer")

    colleague.get(path, 403)
    colleague.put(f"{path}/a", 403, value="c")
    viewer.put(f"{path}/a", 403, value="c")
    rival.api.get(path, 404)
    assert viewer.get(f"{path}/a")["value"] == "b"


def test_a_secret_is_not_remembered(acme):
    acme.api.post(f"{acme.path}/secrets", name="Key", value="sk-marker-1234")
    saved = acme.as_agent(acme.hire()).put(
        "/agents/me/memory/sk-marker-1234", value="sk-marker-1234"
    )
    assert "marker" not in str([saved, acme.api.get(f"{acme.path}/activity")])


def test_a_full_memory_takes_changes_but_no_more_keys(acme, monkeypatch):
    monkeypatch.setattr(memory, "MAX_MEMORIES", 1)
    own = acme.as_agent(acme.hire())
    own.put("/agents/me/memory/a", value="1")
    own.put("/agents/me/memory/b", 422, value="2")
    own.put("/agents/me/memory/a", value="3")
