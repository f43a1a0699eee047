from paperclip_site.admin.staff import agents, skills

__all__ = ["agents", "skills"]
