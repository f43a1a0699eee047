"""An import under way: what its parts share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from agents.budgets.models import Limit
from agents.budgets.services.limits import limit_set
from agents.issues.models import Attachment
from agents.packages.files.tree import BadFile
from agents.packages.format.package import Item
from agents.packages.importing.planning import Plan, Step
from agents.packages.models import Import, Origin
from companies.base.api.wire import Json
from companies.base.errors import DomainError, Forbidden
from companies.org.actor import Actor, Can
from companies.org.amounts import MICROS_PER_CENT
from companies.org.models import Company
from companies.vault.models import Secret
from companies.vault.services import secret_create


@contextmanager
def blaming(item: Item) -> Iterator[None]:
    """Has a service's refusal name the file that caused it."""
    try:
        yield
    except (Forbidden, BadFile):
        raise
    except DomainError as error:
        raise BadFile(item.path, str(error)) from error


def secret_for(actor: Actor, company_id: UUID, name: str, value: str) -> Secret:
    """A new secret, named after its variable."""
    taken = set(Secret.objects.filter(company_id=company_id).values_list("name", flat=True))
    names = (name, *(f"{name[:190]} {number}" for number in range(2, len(taken) + 3)))
    free = next(each for each in names if each not in taken)
    return secret_create(actor=actor, company_id=company_id, name=free, value=value)


def binding_of(secret: Secret) -> Json:
    return {"type": "secret_ref", "secretId": str(secret.pk), "version": "latest"}


@dataclass
class Job:
    plan: Plan
    actor: Actor
    company: Company
    record: Import
    advance: Callable[[int], None]
    attachments: list[Attachment]
    origins: dict[UUID, Origin] = field(default_factory=dict)
    secrets: dict[tuple[str, str], Secret] = field(default_factory=dict)

    def keep(self, step: Step, **notes: Any) -> None:
        item = step.item
        self.origins[step.row.pk] = Origin(
            id=step.row.pk,
            company_id=self.company.pk,
            kind=item.kind,
            subject_id=step.row.pk,
            slug=step.slug,
            kept=item.kept | notes,
        )

    def given_secrets(self, item: Item) -> Json:
        """Bindings for the values that came with the request. No other secret is handed over."""
        env, given = {}, self.plan.options.secret_values
        for name in item.values["inputs"]:
            if value := given.get(f"{item.kind}:{item.slug}:{name}") or given.get(name):
                if (name, value) not in self.secrets:
                    self.secrets[name, value] = secret_for(self.actor, self.company.pk, name, value)
                env[name] = binding_of(self.secrets[name, value])
        return env

    def limit(self, scope: Any, item: Item, monthly_cents: int | None = None) -> None:
        """A package sets the budgets that it names, and lifts none."""
        wanted = {each["window"]: dict(each) for each in item.values["budgets"]}
        cents = item.values["budget_monthly_cents"] if monthly_cents is None else monthly_cents
        month = wanted.get(Limit.Window.MONTH, {})
        if cents and cents != month.get("micros", 0) // MICROS_PER_CENT:
            wanted[Limit.Window.MONTH] = month | {
                "window": Limit.Window.MONTH,
                "micros": cents * MICROS_PER_CENT,
            }
        for budget in wanted.values():
            if not budget["micros"] or Limit.objects.filter(scope_id=scope.pk, **budget).exists():
                continue
            if self.actor.can(Can.BUDGET, self.company.pk):
                limit_set(actor=self.actor, scope=scope, **budget)
            else:
                note = _("The budget of %(name)s is left out: your role may not change budgets.")
                self.plan.warn(note % {"name": item.name})
