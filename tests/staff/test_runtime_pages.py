import pytest

from agents.staff.models import Agent, RuntimeProfile
from companies.base.admin.display import admin_url
from runs.adapters.registry import ADAPTERS
from tests.admin.support import Page, profile, signed_in
from tests.support import cast
from tests.support.office import sh

PROFILES = "/admin/staff/runtimeprofile/"
KEY = "hush-provider-key"


def new(tab, runtime):
    return Page(tab, f"{PROFILES}add/?runtime={runtime}")


def test_every_runtime_has_a_form_that_saves_nothing_untyped(acme, tab):
    listed = Page(tab, f"{PROFILES}runtimes/").links

    for name in ADAPTERS:
        assert f"{PROFILES}add/?runtime={name}" in listed
        assert new(tab, name).save() == {}

    saved = dict(RuntimeProfile.objects.values_list("adapter_type", "adapter_config"))
    assert saved == {name: {} for name in ADAPTERS}


def test_a_key_is_never_shown_again_and_outlasts_other_edits(acme, tab):
    new(tab, "model").save(config_apiKey=KEY, config_env=f"TOKEN={KEY}\r\nMODE=fast")
    form = Page(tab, admin_url(RuntimeProfile.objects.get()))

    assert form.save(config_model="small", config_env=f"{form.fields['config_env'][0]}\nA=b") == {}

    assert KEY not in form.html
    assert RuntimeProfile.objects.get().adapter_config == {
        "apiKey": KEY,
        "model": "small",
        "env": {"TOKEN": KEY, "MODE": "fast", "A": "b"},
    }


def test_unticking_every_tool_gives_no_tools_and_not_the_usual_ones(acme, tab):
    form = new(tab, "model")
    assert form.fields["config_tools"] == ["paperclip", "memory", "files"]

    form.save(config_tools=[])

    saved = RuntimeProfile.objects.get()
    assert saved.adapter_config == {"tools": []}
    assert Page(tab, admin_url(saved)).save(name="Bare") == {}
    assert RuntimeProfile.objects.get().adapter_config == {"tools": []}


@pytest.mark.parametrize(
    ("runtime", "field", "typed", "told"),
    [
        ("http", "config_url", "example.com", "starts with http"),
        ("process", "config_env", "no equals sign", "NAME=value"),
        ("process", "config_env", "BAD NAME=1", "letters, digits"),
        ("process", "config_args", "'open", "quote"),
        ("claude_local", "config_mcpServers", "{", "JSON"),
    ],
)
def test_a_bad_setting_is_explained_beside_its_field(acme, tab, runtime, field, typed, told):
    errors = new(tab, runtime).save(**{field: typed})

    assert told in errors[field][0] and not RuntimeProfile.objects.exists()


def test_a_missing_command_or_folder_is_warned_of_before_saving(acme, tab, tmp_path):
    typed = {"config_command": "no-such-program", "config_cwd": tmp_path / "gone"}

    told = tab.post(f"{PROFILES}check-settings/?runtime=process", typed).content.decode()

    assert "no-such-program was not found" in told and "gone" in told


def test_an_agents_own_settings_take_a_stored_secret_by_name(acme, tab):
    secret = acme.api.post(f"{acme.path}/secrets", name="Shop key", value=KEY)
    agent = Agent.objects.get(pk=acme.hire(sh("true", mine="kept"))["id"])

    assert Page(tab, admin_url(agent, "runtime")).save(config_env="SHOP=secret:Shop key") == {}

    config = Agent.objects.get().adapter_config
    assert (config["env"]["SHOP"]["secretId"], config["mine"]) == (secret["id"], "kept")
    assert "SHOP=secret:Shop key" in Page(tab, admin_url(agent, "runtime")).html


def test_an_owner_who_is_no_operator_sees_and_tries_no_runtime(acme):
    partner, saved = signed_in(cast.person("partner", acme, "owner")), profile(acme.api)
    agent = Agent.objects.get(pk=acme.hire()["id"])

    pages = [PROFILES, f"{PROFILES}runtimes/", admin_url(saved), admin_url(agent, "runtime")]
    trials = [f"{PROFILES}check-settings/", "/admin/staff/agent/check-settings/?models=1"]

    assert {partner.get(url).status_code for url in pages} == {403}
    assert {partner.post(url, {"test": 1}).status_code for url in trials} == {403}


def test_a_profile_in_use_says_why_it_stays(acme, tab):
    saved = profile(acme.api)
    acme.api.post(f"{acme.path}/agents", name="Ada", profileId=saved.pk)

    reply = tab.post(admin_url(saved, "delete"), {"post": "yes"}, follow=True)

    assert b"because agents refer to it" in reply.content and RuntimeProfile.objects.exists()
