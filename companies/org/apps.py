from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _

from companies.base.sqlite.statistics import set_statistics


class OrgConfig(AppConfig):
    name = "companies.org"
    verbose_name = _("Company")

    def ready(self) -> None:
        post_migrate.connect(set_statistics, sender=self)
