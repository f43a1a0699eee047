import re
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agents.budgets.models import Limit, Price
from companies.base.errors import AgainstRule
from companies.org.members import member_remove, member_update
from companies.org.models import Company, Invitation, Member, User
from tests.support import cast
from tests.support.money import Desk, ask, limit, spend, waiting

PASSWORD = "correct horse battery"
PAGES = ["approvals/approval/", "org/member/"]
PAGES += [f"budgets/limit/{name}/" for name in ("table", "spend", "prices", "add")]


def edit(desk, agent, shown, typed, others=None):
    field = f"limit:agent:{agent['id']}:calendar_month_utc"
    return desk.press(
        "budgets/limit/save/", (others or {}) | {field: typed, f"shown-{field}": shown}
    )


def test_the_budget_table_saves_what_was_edited_or_nothing(acme, owner):
    agent, desk = acme.hire(name="Ada", budgetMonthlyCents=5000), Desk(owner)
    company = {f"limit:company:{acme.id}:calendar_month_utc": "900"}
    assert 'value="$50"' in desk.read("budgets/limit/table/")

    assert "Ada: Do you mean" in edit(desk, agent, "$50", "1.200", company)["error"]
    assert "pause instead" in edit(desk, agent, "$50", "0")["error"]
    assert "Someone changed" in edit(desk, agent, "$40", "70")["error"]
    assert acme.api.get(acme.path)["budgetMonthlyCents"] == 0
    edit(desk, agent, "$50", "$1,200", company)

    assert acme.agent(agent)["budgetMonthlyCents"] == 120_000
    assert acme.api.get(acme.path)["budgetMonthlyCents"] == 90_000


def test_the_forecast_carries_the_last_weeks_pace_to_the_months_end(acme, owner):
    now = datetime(2031, 4, 11, tzinfo=UTC)
    agent = acme.hire(budgetMonthlyCents=20_000)
    for days_ago in range(1, 11):
        spend(acme, agent, 1000, occurredAt=(now - timedelta(days=days_ago)).isoformat())

    with patch.object(timezone, "now", return_value=now):
        page = Desk(owner).read("budgets/limit/table/")

    assert "Over</span> $300.00" in page


def test_one_off_approved_spend_is_not_expected_again(acme, owner):
    acme.api.post(f"/approvals/{ask(acme, acme.as_agent(acme.hire()), 45_000)['id']}/approve")

    rows = Desk(owner).get("/admin/budgets/limit/table/").context["rows"]

    assert [(row.spent.micros, row.forecast) for row in rows] == [(450_000_000, 450_000_000)] * 2


def test_costs_from_before_the_company_was_made_count_over_their_own_days(acme, owner):
    now = datetime(2031, 4, 11, tzinfo=UTC)
    agent = acme.hire()
    Company.objects.update(created_at=now)
    spend(acme, agent, 5000, occurredAt=(now - timedelta(days=5)).isoformat())

    with patch.object(timezone, "now", return_value=now):
        rows = Desk(owner).get("/admin/budgets/limit/table/").context["rows"]

    assert rows[0].forecast == (50 + 20 * 10) * 1_000_000


def test_only_those_who_may_set_budgets_and_prices_can(acme, rival, owner):
    agent, price = acme.hire(), {"model": "m", "input_tokens": "0.075", "output_tokens": "$3"}

    for api in (cast.person("max", acme, "manager"), rival.api):
        assert "error" in edit(Desk(api), agent, "", "5")
    assert (
        "operator"
        in Desk(cast.person("pat", acme, "owner")).press("budgets/limit/price/", price)["error"]
    )
    Desk(owner).press("budgets/limit/price/", price)

    assert (Limit.objects.count(), Price.objects.get().input_tokens) == (0, 75_000)


def test_a_limit_can_be_put_on_one_task(acme, owner):
    issue, desk = acme.task(title="Big job"), Desk(owner)
    form = {"scope": f"company:{acme.id}", "window": "lifetime", "amount": "25"}

    desk.press("budgets/limit/add/", form | {"task": issue["identifier"].lower()})

    assert (Limit.objects.get().scope_type, Limit.objects.get().micros) == ("issue", 25_000_000)
    assert "Big job" in desk.read("budgets/limit/table/")


@pytest.mark.parametrize("role", ["owner", "manager", "reviewer", "viewer"])
def test_every_role_can_read_every_money_page_and_text_stays_text(acme, role):
    agent = acme.hire(name="<i>Ada</i>", budgetMonthlyCents=5)
    spend(acme, agent, 5, model="<i>m</i>")
    spend(acme, agent, 0, model="<i>new</i>", inputTokens=5)
    ask(acme, acme.as_agent(agent), 5, payload={"<i>a</i>": {"b": ["<i>c</i>"]}, "title": "<i>"})
    desk = Desk(cast.person("someone", acme, role))

    for path in PAGES + [f"approvals/approval/{each['id']}/change/" for each in waiting(acme)]:
        assert "<i>" not in desk.read(path)


@pytest.mark.parametrize("query", ["first=x", "first=0001-01-01&last=9999-12-31", "p=-1&q=%00"])
def test_a_nonsense_address_breaks_no_page(acme, owner, query):
    for path in PAGES:
        assert Desk(owner).get(f"/admin/{path}?{query}").status_code < 500


def test_more_agents_and_costs_take_no_more_queries(acme, owner):
    desk = Desk(owner)

    def queries_after(count):
        for _ in range(count):
            agent = acme.hire(budgetMonthlyCents=900)
            issue = acme.task(agent)
            limit(acme, "issue", issue, 900)
            spend(acme, agent, 5, issueId=issue["id"])
            ask(acme, acme.as_agent(agent), 5)
        with CaptureQueriesContext(connection) as captured:
            for path in PAGES:
                desk.read(path)
        return len(captured)

    queries_after(1)
    assert queries_after(1) == queries_after(8)


def invite(owner, **fields):
    form = {"name": "Rita", "role": "reviewer", "approval_limit_micros": "$500"} | fields
    page = Desk(owner).post("/admin/org/invitation/add/", form).content.decode()
    return re.search(r"/admin/org/invitation/accept/\w+", page)[0]


def join(link, username):
    visitor = Client(headers={"host": "localhost"})
    visitor.post(link, {"username": username, "password1": PASSWORD, "password2": PASSWORD})
    return visitor


def test_an_invitation_makes_one_account_with_its_role_and_limit(acme, owner):
    link = invite(owner)
    assert "Join Acme" in Client().get(link, headers={"host": "localhost"}).content.decode()

    rita = join(link, "rita")
    join(link, "gatecrasher")

    member = Member.objects.get(user__username="rita")
    assert (member.role, member.approval_limit_micros) == ("reviewer", 500_000_000)
    assert not member.user.is_operator and User.objects.count() == 2
    assert rita.get("/admin/approvals/approval/").status_code == 200
    assert rita.get("/admin/org/invitation/add/").status_code == 403


def test_an_expired_revoked_or_orphaned_invitation_lets_nobody_in(acme, owner):
    partner = cast.person("partner", acme, "owner")
    links = [invite(owner, name="late"), invite(owner, name="revoked"), invite(partner)]
    Invitation.objects.filter(name="late").update(expires_at=timezone.now() - timedelta(seconds=1))
    Desk(owner).press(f"org/invitation/{Invitation.objects.get(name='revoked').pk}/revoke/", {})
    member_remove(actor=cast.actor(owner), member=Member.objects.get(user=partner.user))

    for link in links:
        join(link, "rita")

    assert not User.objects.filter(username="rita").exists()


def test_someone_with_an_account_joins_with_it(acme, owner, rival):
    Desk(rival.api).post(invite(owner, role="viewer"))

    assert rival.api.get(acme.path)["name"] == "Acme"


def test_a_company_keeps_an_owner(acme, owner):
    with pytest.raises(AgainstRule):
        member_update(actor=cast.actor(owner), member=Member.objects.get(), role="viewer")
