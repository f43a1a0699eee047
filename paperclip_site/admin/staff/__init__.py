from paperclip_site.admin.staff import agents, secrets, skills

__all__ = ["agents", "secrets", "skills"]
