from agents.staff.models import Agent
from companies.vault.bindings import resolved
from tests.support import cast
from tests.support.office import sh


def bound(secret, version="latest"):
    return {"type": "secret_ref", "secretId": secret["id"], "version": version}


def test_a_secret_has_versions_and_never_shows_a_value(acme):
    secret = acme.api.post(f"{acme.path}/secrets", 201, name="Mail", value="marker-one")
    acme.api.post(f"{acme.path}/secrets", 409, name="Mail", value="marker-two")
    rotated = acme.api.post(f"/secrets/{secret['id']}/rotate", value="marker-two")
    edited = acme.api.patch(f"/secrets/{secret['id']}", description="Was marker-one")
    agent = acme.hire(sh("true", env={"OLD": bound(secret, 1), "NEW": bound(secret)}))

    lists = [acme.api.get(f"{acme.path}/{each}") for each in ("secrets", "activity")]
    assert "marker" not in str([secret, rotated, edited, agent, lists])
    assert rotated["latestVersion"] == 2
    env = resolved(acme.id, Agent.objects.get().adapter_config["env"])
    assert env == {"OLD": "marker-one", "NEW": "marker-two"}


def test_a_mask_sent_back_keeps_the_value(acme):
    agent = acme.hire(sh("true", env={"TOKEN": "marker-one"}))
    acme.api.patch(f"/agents/{agent['id']}", adapterConfig=agent["adapterConfig"] | {"cwd": "/srv"})
    assert Agent.objects.get().adapter_config["env"] == {"TOKEN": "marker-one"}


def test_secrets_are_for_the_companys_managers(acme, rival):
    secret = acme.api.post(f"{acme.path}/secrets", name="Mail", value="marker-one")
    for api in (acme.as_agent(acme.hire()), cast.person("reviewer", acme, "reviewer")):
        api.get(f"{acme.path}/secrets", 403)
        api.post(f"/secrets/{secret['id']}/rotate", 403, value="x")
    rival.api.delete(f"/secrets/{secret['id']}", 404)
    config = sh("true", env={"KEY": bound(secret)})
    rival.api.post(f"{rival.path}/agents", 404, name="Spy", adapterConfig=config)


def test_activity_names_the_true_actor_and_can_be_filtered(acme):
    row = {"actorId": "someone else", "action": "did", "entityType": "thing", "entityId": "1"}
    acme.api.post(f"{acme.path}/activity", 201, **row)

    (found,) = acme.api.get(f"{acme.path}/activity", entityType="thing")

    assert found["actorId"] == str(acme.api.user.pk)
