"""Where a person's files come from, and where they wait between preview and import."""

import base64
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.packages.files import git
from agents.packages.files.tree import Tree
from agents.packages.models import Draft
from companies.base.api.wire import JsonParser
from companies.base.errors import Forbidden, Missing
from companies.base.writes import writing
from companies.org.actor import Actor, Can

DRAFT_LIFETIME = timedelta(days=1)
MOST_DRAFTS = 5


class PackageParser(JsonParser):
    max_bytes = settings.MAX_REQUEST_BYTES


def tree_fetch(*, actor: Actor, address: str) -> Tree:
    """An address can reach this machine's own files and network, so it is the operator's."""
    if not actor.is_operator:
        raise Forbidden(_("Only the operator may import from a git address. Send a zip instead."))
    return git.from_git(address)


def _own(actor: Actor) -> QuerySet[Draft]:
    return Draft.objects.filter(user_id=actor.id)


def draft_create(*, actor: Actor, tree: Tree) -> Draft:
    actor.require(Can.MANAGE, None)
    files = {path: base64.b64encode(content).decode() for path, content in tree.items()}
    with writing(None):
        own = _own(actor).order_by("-created_at")
        Draft.objects.filter(
            pk__in=list(own.values_list("pk", flat=True))[MOST_DRAFTS - 1 :]
        ).delete()
        Draft.objects.filter(created_at__lt=timezone.now() - DRAFT_LIFETIME).delete()
        return Draft.objects.create(user_id=actor.id, files=files)


def draft_read(*, actor: Actor, draft_id: UUID) -> Tree:
    for draft in _own(actor).filter(pk=draft_id):
        return {path: base64.b64decode(data) for path, data in draft.files.items()}
    raise Missing(_("This upload has been imported, or has expired. Upload it again."))


def draft_delete(*, actor: Actor, draft_id: UUID) -> None:
    with writing(None):
        _own(actor).filter(pk=draft_id).delete()
