"""A small company whose agents are scripted, so that it works with no model and no key."""

from agents.budgets.services.limits import limit_set
from agents.issues.services.creating import issue_create
from agents.staff.models import Agent, RuntimeProfile
from agents.staff.services.agents import agent_create
from agents.staff.services.profiles import profile_create
from companies.base.writes import writing
from companies.org.actor import Actor
from companies.org.credentials import actor_of
from companies.org.models import Company, User
from companies.org.services import company_create
from companies.planning.services import goal_create, project_create

NAME = "Larkspur Tea (demo)"
PROFILE = "Scripted demo (no model)"
STAFF = [
    ("Ada", "ceo", "Managing director", None),
    ("Bruno", "cmo", "Head of marketing", "Ada"),
    ("Chen", "general", "Copywriter", "Bruno"),
    ("Dalia", "researcher", "Customer researcher", "Bruno"),
    ("Emil", "engineer", "Shop developer", "Ada"),
]
LAUNCH = """These go out with the spring blends. Each should read easily.

- Check the shop banner: Three new blends, picked this spring and packed in the same week.
- Check the subscriber email: Your next box has something new in it. We tasted forty teas from \
eleven gardens, argued for a month, and kept the three that we could not stop drinking.
- Check the card in the box: Thank you for your order. Let the kettle rest for two minutes first.
"""
RATINGS = """Subscribers scored last spring's box out of five.

| Tea | What they said | Score |
|---|---|---|
| Meadow Green | Fresh, never bitter | 5 |
| Meadow Green | My morning cup now | 5 |
| Smoked Pear | Too smoky for spring | 2 |
| Smoked Pear | Good with cheese | 4 |
| Elderflower White | Delicate, a little faint | 4 |
"""
FACTS = """Use these facts, and nothing else.

- Taste: cut grass and sweet peas, with a soft finish.
- Grown: on one hillside in Shizuoka, and picked in April.
- Brewing: two minutes at 75 °C. The leaves give a second cup.
- In the tin: 80 grams, or about thirty cups.
"""
RETURNS = (
    "You may return any unopened tin within thirty days. If a tea arrives stale or a tin arrives "
    "dented, write to us with a photograph and we will send another one at our own cost, wherever "
    "you live, without asking you to post the first one back. Refunds take five days."
)
NAMES = """Three names did best in the tasting:

- Orchard Mist
- First Flush
- April Garden
"""
TINS = "The printer asks $180 for 200 sample tins, delivered in two weeks."
FOR_REVIEW = "Product page for Meadow Green"
TASKS = [
    ("Proofread the launch copy", LAUNCH, "Bruno", "todo"),
    ("Sum up last spring's ratings", RATINGS, "Dalia", "todo"),
    (FOR_REVIEW, FACTS, "Chen", "todo"),
    ("Check that the returns page is easy to read", RETURNS, "Emil", "todo"),
    ("Write a welcome card for new subscribers", "Fifty words, warm and plain.", "Chen", "backlog"),
    ("What should we call the third spring blend?", NAMES, "Dalia", "todo"),
    ("Order sample tins for the press", TINS, "Ada", "todo"),
]
BUDGET_MICROS = 200_000_000
AGENT_BUDGET_MICROS = 40_000_000


def ensure(owner: User) -> Company:
    """The owner's demo company, made if they have none."""
    with writing(None):
        return Company.objects.visible_to(actor_of(owner)).filter(name=NAME).first() or _make(owner)


def _make(owner: User) -> Company:
    company = company_create(
        actor=actor_of(owner),
        name=NAME,
        description="A mail-order tea shop. Its agents follow a script and use no model.",
    )
    actor = actor_of(owner)
    profile = RuntimeProfile.objects.filter(adapter_type="scripted").first() or profile_create(
        actor=actor, name=PROFILE, adapter_type="scripted"
    )
    staff: dict[str, Agent] = {}
    for name, role, title, manager in STAFF:
        staff[name] = agent_create(
            actor=actor,
            company_id=company.pk,
            name=name,
            role=role,
            title=f"{title} (scripted)",
            reports_to_id=staff[manager].pk if manager else None,
            profile_id=profile.pk,
        )
        limit_set(actor=actor, scope=staff[name], micros=AGENT_BUDGET_MICROS)
    limit_set(actor=actor, scope=company, micros=BUDGET_MICROS)
    _plan(actor, company, staff)
    return company


def _plan(actor: Actor, company: Company, staff: dict[str, Agent]) -> None:
    goal = goal_create(
        actor=actor,
        company_id=company.pk,
        title="Reach 1,000 subscribers this year",
        level="company",
        status="active",
    )
    spring = goal_create(
        actor=actor,
        company_id=company.pk,
        title="Win 200 of them with the spring blends",
        level="team",
        status="active",
        parent_id=goal.pk,
        owner_agent_id=staff["Bruno"].pk,
    )
    project = project_create(
        actor=actor,
        company_id=company.pk,
        name="Spring launch",
        status="in_progress",
        goal_ids=[spring.pk],
        lead_agent_id=staff["Bruno"].pk,
    )
    owner = {"type": "user", "userId": str(actor.user_id)}
    reviewed = {"stages": [{"type": "review", "participants": [owner]}]}
    for title, description, assignee, status in TASKS:
        issue_create(
            actor=actor,
            company_id=company.pk,
            title=title,
            description=description,
            status=status,
            project_id=project.pk,
            assignee_agent_id=staff[assignee].pk,
            execution_policy=reviewed if title == FOR_REVIEW else None,
        )
