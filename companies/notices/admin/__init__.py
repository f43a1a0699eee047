from companies.notices.admin import channels, deliveries

__all__ = ["channels", "deliveries"]
