from django.db.models import Q
from rest_framework import serializers

from agents.issues.api.bodies import with_resume_as_reopen
from agents.issues.api.shapes import COMMENT
from agents.issues.models import Comment, Issue
from agents.issues.services.comments import comment_add, comment_delete
from companies.base.api.bodies import OPTIONAL, Body, Flag, Query, Text, page_size
from companies.base.api.routes import api
from companies.base.api.wire import Json
from companies.org.actor import Actor, Can


class CommentBody(Body):
    ignored = frozenset({"onBehalfOfUserId", "authorType", "presentation", "metadata"})

    body = Text()
    reopen = Flag(**OPTIONAL)
    resume = Flag(help_text="The same as reopen", **OPTIONAL)
    interrupt = Flag(**OPTIONAL)

    def validate(self, values: Json) -> Json:
        return with_resume_as_reopen(values)


class CommentPage(Query):
    order = serializers.ChoiceField(["asc", "desc"], default="desc")
    after = serializers.UUIDField(**OPTIONAL)
    after_comment_id = serializers.UUIDField(source="after", **OPTIONAL)
    limit = page_size(500, 500)


@api.get("issues/<issue>/comments", query=CommentPage)
def list_comments(issue: Issue, query: Json) -> list[Json]:
    """List comments, newest first. `after` continues past a comment, in the order asked for."""
    comments = Comment.objects.filter(issue=issue)
    past, sign = ("gt", "") if query["order"] == "asc" else ("lt", "-")
    if "after" in query:
        last = comments.need(pk=query["after"])
        tied = Q(created_at=last.created_at, **{f"pk__{past}": last.pk})
        comments = comments.filter(Q(**{f"created_at__{past}": last.created_at}) | tied)
    return COMMENT.many(comments.order_by(f"{sign}created_at", f"{sign}pk")[: query["limit"]])


@api.post("issues/<issue>/comments", body=CommentBody, needs=Can.WORK, status=201)
def add_comment(actor: Actor, issue: Issue, body: Json) -> Json:
    """Comment on an issue, which wakes its agent and any that are mentioned."""
    return COMMENT.one(comment_add(actor=actor, issue=issue, **body))


@api.get("issues/<issue>/comments/<comment_id>")
def get_comment(issue: Issue, comment_id: str) -> Json:
    """Read one comment."""
    return COMMENT.one(Comment.objects.filter(issue=issue).by_id(comment_id))


@api.delete("issues/<issue>/comments/<comment_id>", needs=Can.WORK)
def delete_comment(actor: Actor, issue: Issue, comment_id: str) -> Json:
    """Blank a comment. Its place in the thread stays."""
    comment = Comment.objects.filter(issue=issue).by_id(comment_id)
    return COMMENT.one(comment_delete(actor=actor, comment=comment))
