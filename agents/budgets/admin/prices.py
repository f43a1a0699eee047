"""The operator's price table, and the models that need a line in it."""

from typing import Any

from django import forms
from django.db.models import Sum
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from agents.budgets import tallies
from agents.budgets.amounts import MoneyField
from agents.budgets.models import Price, Tally
from agents.budgets.services.prices import price_delete, price_set
from companies.base.admin import Done, acting, actor_of, page
from companies.base.admin.views import cleaned
from companies.org.models import Company

MOST_LISTED = 500


class ModelForm(forms.Form):
    model = forms.CharField(label=gettext_lazy("Model"), max_length=200)


class PriceForm(ModelForm):
    input_tokens = MoneyField(label=gettext_lazy("Input"), decimals=6)
    output_tokens = MoneyField(label=gettext_lazy("Output"), decimals=6)
    cached_input_tokens = MoneyField(label=gettext_lazy("Cached input"), decimals=6, required=False)
    cache_write_tokens = MoneyField(label=gettext_lazy("Cache write"), decimals=6, required=False)


def show(request: Any, company: Company) -> HttpResponse:
    prices = list(Price.objects.order_by("model")[:MOST_LISTED])
    by_model = tallies.covering(company.pk, Tally.MODEL).values("model")
    unpriced = by_model.annotate(tokens=Sum("unpriced_tokens")).filter(tokens__gt=0)
    model = request.GET.get("model", "")
    initial = next((vars(price) for price in prices if price.model == model), {"model": model})
    return page(
        request,
        "money/prices.html",
        _("Prices"),
        prices=prices,
        unpriced=unpriced.order_by("-tokens")[:MOST_LISTED],
        form=PriceForm(initial=initial),
    )


@require_POST
def save(request: Any, company: Company) -> HttpResponse:
    def change() -> Done:
        if "remove" in request.POST:
            price_delete(actor=actor_of(request), **cleaned(ModelForm(request.POST)))
        else:
            price_set(actor=actor_of(request), **cleaned(PriceForm(request.POST)))
        return Done(_("Saved."), reverse("admin:budgets_prices"))

    return acting(request, change)
