"""The pages that span layers: a task with its runs and requests, an agent with its spend, Home."""

from django.contrib import admin
from django.contrib.auth.models import Group
from django_q import models as q

from paperclip_site.admin import activity, company, needs_you, planning, staff, tasks

__all__ = ["activity", "company", "needs_you", "planning", "staff", "tasks"]

# django-q2's pages can schedule any Python function. Roles, not groups, grant permissions here.
admin.site.unregister([Group, q.Schedule, q.Success, q.Failure, q.OrmQ])
