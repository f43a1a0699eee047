from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class WakesConfig(AppConfig):
    name = "agents.wakes"
    verbose_name = _("Wakes")
