from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from companies.base.admin import page


def home(request: HttpRequest) -> HttpResponse:
    return page(request, "admin/base_site.html", _("Home"))
