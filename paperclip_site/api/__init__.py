from paperclip_site.api import companies, health

__all__ = ["companies", "health"]
