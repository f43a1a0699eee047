from paperclip_site.api import companies, health, reference

__all__ = ["companies", "health", "reference"]
