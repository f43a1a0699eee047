"""Connecting a model from a key, before any company exists."""

import pytest

from agents.staff.models import RuntimeProfile
from tests.admin.support import signed_in
from tests.kit.support import KEY
from tests.support import cast


def connect(api, model, address="/admin/connect/"):
    access = model.access("google")
    typed = {"api_key": KEY, "provider": "google", "base_url": access["baseUrl"], "tools": "web"}
    return signed_in(api).post(address, typed)


@pytest.mark.one_database
def test_a_key_becomes_a_profile_only_if_it_works_and_is_never_shown(owner, provider):
    refusal = connect(owner, provider({"status": 401, "message": f"{KEY} is wrong."})).text
    assert "its key is wrong" in refusal and KEY not in refusal
    assert not RuntimeProfile.objects.exists()

    reply = connect(owner, provider(), "/admin/connect/?next=/admin/setup/")

    assert reply.url == "/admin/setup/"
    [profile] = owner.get("/runtime-profiles")
    assert (profile["name"], profile["adapterConfig"]["tools"]) == ("gemini-3.8-flash", ["web"])
    assert KEY not in str(profile)


def test_only_the_operator_connects_a_model(acme, provider):
    model = provider()

    assert connect(cast.person("manager", acme, "manager"), model).status_code == 403
    assert model.requests == []
