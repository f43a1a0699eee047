"""What a trigger accepts, by the API and by the Run now form. No run starts here."""

import pytest

from runs.models import Run
from tests.admin.support import Page, signed_in
from tests.kit.support import hire_function, trigger
from tests.support import cast

ORDER = '''
    from datetime import date, datetime
    from typing import Literal

    class Line(BaseModel):
        item: str
        count: int = Field(ge=1)

    class Order(BaseModel):
        shop_code: str = Field(pattern="^[A-Z]{3}$", description="Three <b>capitals</b>.")
        lines: list[Line] = []
        note: str = "None"
        size: Literal["small", "large"] = "small"
        due: date | None = None
        at: datetime | None = None
        price: float | None = Field(None, gt=0)
        tags: list[str] = ["tea"]
        wrap: bool = True
        token: SecretStr | None = None
        account: str

    @define_agent
    def order(request: Order) -> Answer:
        """Places an order."""
'''


@pytest.fixture
def agent(acme, source):
    return hire_function(acme, source(ORDER), input={"account": "ours"})


def stored_input():
    return Run.objects.latest("created_at").context["trigger"]["input"]


def test_input_that_does_not_fit_is_refused_field_by_field(acme, agent):
    given = {
        "shop_cod": "ABC",
        "lines": [{"item": "tea", "count": 0}, {"count": "2"}],
        "due": "31/01/2027",
        "size": "huge",
        "token": "pasted-secret",
        "account": "theirs",
    }

    reply = trigger(acme, agent, given, 400)

    assert sorted((each["path"], each["code"]) for each in reply["details"]) == [
        (["account"], "fixed"),
        (["due"], "format"),
        (["lines", 0, "count"], "minimum"),
        (["lines", 1, "count"], "invalid_type"),
        (["lines", 1, "item"], "required"),
        (["shop_cod"], "unknown_field"),
        (["shop_code"], "required"),
        (["size"], "enum"),
        (["token"], "not_a_secret"),
    ]
    assert "Did you mean shop_code?" in reply["error"] and "pasted-secret" not in str(reply)
    path = f"/agents/{agent['id']}/trigger"
    acme.api.call("POST", path, 415, data={"shop_code": "ABC"})
    acme.api.call("POST", path, 400, json=["ABC"])
    acme.api.call("POST", path, 400, json={"shop_code": "ABC", "note": "a\0b"})
    assert not Run.objects.exists()


def test_only_those_who_may_work_can_trigger_and_only_managers_pick_secrets(acme, rival, agent):
    path, good = f"/agents/{agent['id']}/trigger", {"shop_code": "ABC"}

    def token(office):
        made = office.api.post(f"{office.path}/secrets", name="Token", value="hush-hush-1")
        return {"type": "secret_ref", "secretId": made["id"]}

    ours = token(acme)
    rival.api.post(path, 404, **good)
    cast.person("viewer", acme, "viewer").post(path, 403, **good)
    acme.as_agent(acme.hire()).post(path, 403, **good)
    acme.as_agent(agent).post(path, 403, **good, token=ours)
    assert acme.api.post(path, 400, **good, token=token(rival))["details"][0]["code"] == "not_found"
    assert not Run.objects.exists()
    acme.api.post(path, 202, **good, token=ours)
    acme.api.post(f"/agents/{agent['id']}/pause")
    acme.api.post(path, 409, **good)


@pytest.mark.one_database
@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("def broken(:", "agent.py could not be loaded: SyntaxError"),
        ("import absent", "needs the package absent"),
        ("import sys; sys.exit('Set the key.')", "Set the key."),
        ("", "No function in agent.py is marked"),
        ("@define_agent\ndef plain(text): ...", "Write it as `def plain(request: Input"),
    ],
)
def test_a_file_that_is_no_agent_is_explained(acme, source, text, problem):
    assert problem in trigger(acme, hire_function(acme, source(text)), {}, 422)["error"]


def test_other_agents_and_missing_files_are_explained(acme):
    assert "not a Python agent" in trigger(acme, acme.hire(), {}, 422)["error"]
    assert "full path" in trigger(acme, hire_function(acme, "agent.py"), {}, 422)["error"]


@pytest.fixture
def form(owner, agent):
    return Page(signed_in(owner), f"/admin/agents/{agent['id']}/run/", "run_form")


def send(form, **typed):
    typed = {f"input-{name}": value for name, value in typed.items()}
    reply = form.tab.post(form.url, form.fields | typed)
    return {} if reply.status_code == 302 else reply.context["form"].errors


def test_the_form_sends_what_was_typed_and_an_untouched_one_sends_the_defaults(form):
    assert "Places an order." in form.text and "Three <b>capitals</b>." in form.text
    assert "input-account" not in form.fields

    assert send(form, shop_code="ABC") == {}
    assert stored_input() == {
        "shop_code": "ABC",
        "note": "None",
        "size": "small",
        "tags": ["tea"],
        "wrap": True,
    }
    typed = {
        "shop_code": " ABC ",
        "lines": '[{"item": "茶", "count": 2}]',
        "note": "One\r\nTwo",
        "due": "2027-01-31",
        "price": "2.50",
        "tags": "",
        "wrap": [],
    }
    assert send(form, **typed) == {}
    assert stored_input() == {
        "shop_code": "ABC",
        "lines": [{"item": "茶", "count": 2}],
        "note": "One\nTwo",
        "size": "small",
        "due": "2027-01-31",
        "price": 2.5,
        "tags": [],
        "wrap": False,
    }


def test_the_form_shows_every_error_beside_its_field_at_once(form):
    errors = send(form, shop_code="abc", lines='[{"item": "tea"}]', price="cheap")

    assert errors == {
        "shop_code": ["This must match ^[A-Z]{3}$."],
        "lines": ["0.count: This field is required."],
        "price": ["Enter a number."],
    }
    assert not Run.objects.exists()
