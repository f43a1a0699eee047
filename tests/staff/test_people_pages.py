"""Members, operators, secrets and a person's own account."""

from datetime import UTC, datetime

from django.test import Client

from companies.activity.models import Activity
from companies.base.admin.display import admin_url
from companies.org.models import Member, User
from companies.vault.bindings import resolved
from companies.vault.models import Secret
from tests.admin.support import Page, press, signed_in
from tests.support import cast
from tests.support.office import sh

MEMBERS, SECRETS, ACCOUNT = "/admin/org/member/", "/admin/vault/secret/", "/admin/account/"
PASSWORD = "correct horse battery"


def seat(api):
    return Member.objects.get(user=api.user)


def test_only_an_operator_names_another_and_the_last_cannot_step_down(acme, owner, tab):
    partner = cast.person("partner", acme, "owner")
    name, remove = f"{MEMBERS}name-operator/", f"{MEMBERS}remove-operator/"
    theirs = signed_in(partner)

    assert "Only the operator" in press(theirs, name, member=seat(partner).pk)["error"]
    assert "Only the operator" in press(theirs, remove, user=owner.user.pk)["error"]
    assert "needs an operator" in press(tab, remove, user=owner.user.pk)["error"]
    press(tab, name, member=seat(partner).pk)
    press(tab, remove, user=owner.user.pk)

    assert [cast.actor(api).is_operator for api in (owner, partner)] == [False, True]
    assert "needs an operator" in press(theirs, remove, user=partner.user.pk)["error"]
    assert "owner made partner an operator" in Page(tab, "/admin/activity/activity/").text
    assert "Operators" not in Page(tab, MEMBERS).text


def test_an_operator_who_cannot_sign_in_does_not_count_as_one_who_stays(acme, owner, tab):
    cast.person("left", is_operator=True, is_active=False)

    assert "error" in press(tab, f"{MEMBERS}remove-operator/", user=owner.user.pk)


def test_an_owner_changes_a_role_and_removes_a_member(acme, owner, tab):
    rita = cast.person("rita", acme, "viewer")
    hers, member = signed_in(rita), seat(rita)
    assert "error" in press(hers, admin_url(seat(owner), "dismiss"))
    assert "needs an owner" in press(tab, admin_url(seat(owner), "dismiss"))["error"]

    assert Page(tab, admin_url(member)).save(role="reviewer", approval_limit_micros="$1,200") == {}
    assert "Budget reviewer$1,200.00" in Page(hers, MEMBERS).text
    press(tab, admin_url(member, "dismiss"))

    assert hers.get(MEMBERS).status_code == 403
    assert not rita.send("GET", f"{acme.path}/agents").is_success


def test_a_secret_is_never_sent_back_even_on_a_form_with_an_error(acme, tab):
    def value():
        return resolved(acme.id, {"type": "secret_ref", "secretId": Secret.objects.get().pk})

    assert Page(tab, f"{SECRETS}add/").save(name="Shop", value="hush-one\r\nline two\r\n") == {}
    twin, form = Page(tab, f"{SECRETS}add/"), Page(tab, admin_url(Secret.objects.get()))

    assert "exists" in twin.save(name="Shop", value="hush-twin")["name"][0]
    assert form.save(description="For stock") == {} and value() == "hush-one\nline two"
    assert form.save(value="hush-two") == {} and value() == "hush-two"

    trail = b"".join(tab.get("/admin/activity/activity/export/").streaming_content)
    assert "hush" not in form.html + twin.reply.content.decode() + trail.decode()


def test_a_secret_says_who_would_miss_it(acme, tab, tab_of):
    made = acme.api.post(f"{acme.path}/secrets", name="Shop", value="hush-one")
    secret, env = Secret.objects.get(), {"KEY": {"type": "secret_ref", "secretId": made["id"]}}
    assert "NAME=secret:Shop" in Page(tab, admin_url(secret)).text
    acme.hire(sh("true", env=env), name="Ada")
    acme.hire(name="Bystander")
    acme.api.post(f"{acme.path}/projects", name="Launch", env=env)

    assert "Used byAda, Launch" in Page(tab, admin_url(secret)).text
    assert "will fail: Ada, Launch." in Page(tab, admin_url(secret, "delete")).text
    assert tab_of("reviewer").get(SECRETS).status_code == 403


def test_times_follow_a_persons_zone_and_an_old_tab_does_not_undo_it(acme, tab):
    Activity.objects.update(created_at=datetime(2031, 3, 1, 20, 30, tzinfo=UTC))
    old, form = (Page(tab, ACCOUNT, "preferences") for _ in range(2))

    form.save(time_zone="Asia/Shanghai")
    old.save(first_name="Olga")

    text = Page(tab, "/admin/activity/activity/").text
    assert "March 2, 2031" in text and "4:30 a.m." in text and "Olga" in text


def test_a_person_chooses_their_language(acme, tab):
    Page(tab, ACCOUNT, "preferences").save(language="zh-hans")

    assert 'lang="zh-hans"' in Page(tab, ACCOUNT).html


def test_a_new_password_needs_the_old_one_and_signs_other_devices_out(acme, owner):
    owner.user.set_password("the first password")
    owner.user.save()
    here, elsewhere = signed_in(owner), signed_in(owner)
    new = {"new_password1": PASSWORD, "new_password2": PASSWORD}

    refused = here.post(ACCOUNT, new | {"old_password": "a wrong guess"})
    assert b"incorrectly" in refused.content and PASSWORD.encode() not in refused.content
    here.post(ACCOUNT, new | {"old_password": "the first password"})

    assert User.objects.get().check_password(PASSWORD)
    assert [each.get(ACCOUNT).status_code for each in (here, elsewhere, Client())] == [
        200,
        302,
        302,
    ]


def test_a_token_is_shown_once_and_only_its_person_revokes_it(acme, owner, tab, tab_of):
    token = tab.post(f"{ACCOUNT}tokens/", {"name": "Script"}).context["token"]
    script, made = owner.using(token), owner.user.board_tokens.get(name="Script")

    assert "error" in press(tab_of("manager"), f"{ACCOUNT}tokens/revoke/", token=made.pk)
    assert script.get("/companies") and token not in Page(tab, ACCOUNT).html
    press(tab, f"{ACCOUNT}tokens/revoke/", token=made.pk)

    assert script.send("GET", "/companies").status_code == 401
