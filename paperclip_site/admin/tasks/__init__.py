from paperclip_site.admin.tasks import deliverables, issues, labels, questions

__all__ = ["deliverables", "issues", "labels", "questions"]
