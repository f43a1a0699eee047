"""Importing a package: choose it, look at the plan, carry it out."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from agents.packages.admin import progress
from agents.packages.admin.forms import PackageForm
from agents.packages.files.containers import from_inline, from_zip
from agents.packages.files.tree import Tree
from agents.packages.format.package import Kind
from agents.packages.format.reader import read_package
from agents.packages.format.skills import pointer_of
from agents.packages.importing import review
from agents.packages.importing.applying import package_import
from agents.packages.importing.planning import Plan, import_plan
from agents.packages.models import Import
from agents.packages.sources import (
    PackageParser,
    draft_create,
    draft_delete,
    draft_read,
    tree_fetch,
)
from agents.packages.starters import STARTERS, starter_tree
from companies.base.admin import Done, actor_of, current_company, list_action, list_view
from companies.base.admin.display import admin_url
from companies.base.admin.views import cleaned
from companies.base.errors import DomainError, Invalid
from companies.base.models import id_in
from companies.org.actor import Actor

MOST_SHOWN = 500


def draft_id_of(request: Any) -> UUID:
    return id_in(request.GET.get("draft"))


def finished(request: Any) -> Import | None:
    """The import that this draft has become, for a second click or the Back button."""
    return Import.objects.visible_to(actor_of(request)).filter(pk=draft_id_of(request)).first()


def upload_limit() -> dict[str, Any]:
    """For the page's script, since the server ends a larger request unread."""
    most = settings.MAX_REQUEST_BYTES - 2**20
    problem = _("Too large to upload. Send a zip of up to %(size)s MiB, or use `paperclip import`.")
    return {"most_bytes": most, "too_large": problem % {"size": most // 2**20}}


class PackagePages:
    show: Any
    list_url: Any

    @list_view
    def begin(self, request: Any) -> HttpResponse:
        context = upload_limit() | {"starters": STARTERS}
        return self.show(request, "packages/begin.html", _("Import a package"), **context)

    @list_action
    def upload(self, request: Any, actor: Actor) -> Done:
        tree = _chosen_tree(request, actor)
        read_package(tree)  # so that a refusal comes while the person can still pick another
        draft = draft_create(actor=actor, tree=tree)
        return Done(location=f"{self.list_url('preview')}?draft={draft.pk}")

    @list_view
    def preview(self, request: Any) -> HttpResponse:
        if record := finished(request):
            return redirect(admin_url(record))
        actor = actor_of(request)
        package = read_package(draft_read(actor=actor, draft_id=draft_id_of(request)))
        form = PackageForm(actor, current_company(request), package, request.GET)
        context: dict[str, Any] = {"form": form, "package": package, "draft": draft_id_of(request)}
        context["has_pointers"] = any(map(pointer_of, package.of(Kind.SKILL)))
        try:
            cleaned(form)
            context |= _shown(import_plan(actor=actor, package=package, options=form.options()))
        except DomainError as error:
            context["problem"] = str(error)
        return self.show(request, "packages/preview.html", package.company.name, **context)

    @list_action
    def apply(self, request: Any, actor: Actor) -> Done:
        draft_id = draft_id_of(request)
        if not (record := finished(request)):
            package = read_package(draft_read(actor=actor, draft_id=draft_id))
            form = PackageForm(actor, current_company(request), package, request.POST)
            cleaned(form)
            with progress.reporting(draft_id) as report:
                record, _plan = package_import(
                    actor=actor,
                    package=package,
                    options=form.options(),
                    record_id=draft_id,
                    progress=report,
                )
            draft_delete(actor=actor, draft_id=draft_id)
        return Done(location=admin_url(record))

    @list_view
    def progress(self, request: Any) -> HttpResponse:
        return JsonResponse(progress.reported(draft_id_of(request)))


def _chosen_tree(request: Any, actor: Actor) -> Tree:
    if (key := request.POST.get("starter")) in STARTERS:
        return starter_tree(key)
    if file := request.FILES.get("zip"):
        return from_zip(file.name, file, file.size)
    # A browser sends files without their folders, so the page's script sends them as one JSON file.
    if (file := request.FILES.get("folder")) and isinstance(
        files := PackageParser().parse(file), dict
    ):
        return from_inline(files)
    if address := request.POST.get("address", "").strip():
        return tree_fetch(actor=actor, address=address)
    raise Invalid(_("Choose a package first."))


def _shown(plan: Plan) -> dict[str, Any]:
    conflicts = review.conflicts(plan)
    return {
        "plan": plan,
        "counts": review.counted(plan.counts),
        "chart": [
            (step, depth, plan.runtimes.get(step.item.slug))
            for step, depth in review.org_chart(plan)
        ],
        "needs": review.needs(plan),
        "conflicts": [(step, review.outcome(step)) for step in conflicts[:MOST_SHOWN]],
        "conflict_count": len(conflicts),
        "host_settings": list(review.host_settings(plan)),
        "repositories": review.repositories(plan),
        "powers": list(review.powers(plan)),
        "contents": [
            (label, names)
            for kind, label in (
                (Kind.GOAL, _("Goals")),
                (Kind.TEAM, _("Teams")),
                (Kind.PROJECT, _("Projects")),
                (Kind.TASK, _("Tasks")),
                (Kind.ROUTINE, _("Routines")),
                (Kind.SKILL, _("Skills")),
            )
            if (names := [step.name for step in plan.changing(kind)])
        ],
    }
