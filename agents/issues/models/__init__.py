from agents.issues.models.interaction import Interaction
from agents.issues.models.issue import Comment, Issue, Label, Part
from agents.issues.models.output import Attachment, Document, DocumentRevision, WorkProduct
from agents.issues.models.search import SearchEntry

__all__ = [
    "Attachment",
    "Comment",
    "Document",
    "DocumentRevision",
    "Interaction",
    "Issue",
    "Label",
    "Part",
    "SearchEntry",
    "WorkProduct",
]
