"""The teams that ship with Paperclip."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.utils.translation import gettext_lazy as _

from agents.packages.files.containers import from_path
from agents.packages.files.tree import Tree
from agents.packages.format.package import Kind
from agents.packages.format.reader import read_package
from agents.packages.importing.applying import package_import
from agents.packages.importing.options import Options
from agents.packages.models import Import
from agents.staff.models import RuntimeProfile
from companies.org.actor import Actor


@dataclass(frozen=True)
class Starter:
    label: Any
    about: Any


STARTERS = {
    "content": Starter(
        _("A content team"), _("An editor, a researcher, a writer and a fact checker.")
    ),
    "software": Starter(
        _("A software team"), _("A lead, a developer, a code reviewer and a tester.")
    ),
}


def starter_tree(key: str) -> Tree:
    return from_path(Path(__file__).with_name("teams") / key)


def starter_found(
    *,
    actor: Actor,
    key: str,
    name: str,
    goal: str,
    profile: RuntimeProfile,
    budget_monthly_cents: int,
) -> Import:
    """A new company with this team. A goal takes the place of the team's own."""
    package = read_package(starter_tree(key))
    for own in package.of(Kind.GOAL):
        own.values["name"] = goal or own.name
    options = Options(name=name, runtime=str(profile.pk), budget_monthly_cents=budget_monthly_cents)
    return package_import(actor=actor, package=package, options=options)[0]
