from rest_framework import serializers

from agents.issues.api.shapes import COMMENT
from agents.issues.models import Comment, Issue
from agents.issues.services.comments import comment_add, comment_delete
from companies.base.api.bodies import OPTIONAL, Body, Flag, Query, Text, page_size
from companies.base.api.routes import api
from companies.base.api.wire import Json
from companies.org.actor import Actor, Can


class CommentBody(Body):
    body = Text()
    reopen = Flag(**OPTIONAL)


class CommentPage(Query):
    order = serializers.ChoiceField(["asc", "desc"], default="desc")
    after = serializers.UUIDField(**OPTIONAL)
    after_comment_id = serializers.UUIDField(source="after", **OPTIONAL)
    limit = page_size(500, 500)


@api.get("issues/<issue>/comments", query=CommentPage)
def list_comments(issue: Issue, query: Json) -> list[Json]:
    """`after` continues past that comment, in the order asked for."""
    comments = Comment.objects.filter(issue=issue)
    rising = query["order"] == "asc"
    if "after" in query:
        at = comments.need(pk=query["after"]).created_at
        comments = comments.filter(**{"created_at__gt" if rising else "created_at__lt": at})
    return COMMENT.many(
        comments.order_by("created_at" if rising else "-created_at")[: query["limit"]]
    )


@api.post("issues/<issue>/comments", body=CommentBody, needs=Can.WORK, status=201)
def add_comment(actor: Actor, issue: Issue, body: Json) -> Json:
    return COMMENT.one(comment_add(actor=actor, issue=issue, **body))


@api.get("issues/<issue>/comments/<comment_id>")
def get_comment(issue: Issue, comment_id: str) -> Json:
    return COMMENT.one(Comment.objects.filter(issue=issue).by_id(comment_id))


@api.delete("issues/<issue>/comments/<comment_id>", needs=Can.WORK)
def delete_comment(actor: Actor, issue: Issue, comment_id: str) -> Json:
    comment = Comment.objects.filter(issue=issue).by_id(comment_id)
    return COMMENT.one(comment_delete(actor=actor, comment=comment))
