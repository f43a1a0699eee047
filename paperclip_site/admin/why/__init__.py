"""Why isn't it working? One true sentence for an agent or a task, and the button that fixes it."""

from paperclip_site.admin.why.agents import why_agents
from paperclip_site.admin.why.tasks import why_task

__all__ = ["why_agents", "why_task"]
