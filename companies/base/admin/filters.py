"""Filters and paging whose cost does not grow with the table."""

from functools import cached_property
from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.core.paginator import Paginator

from companies.base.admin.widgets import first_options
from companies.base.models import id_in


def picked(name: str, label: Any = None) -> type[admin.SimpleListFilter]:
    """A filter by a related row of the current company: `?name=<id>`."""

    class PickedFilter(admin.SimpleListFilter):
        parameter_name = title = name

        def lookups(self, request: Any, model_admin: Any) -> list[tuple[str, str]]:
            field = model_admin.opts.get_field(name)
            self.title = label or field.verbose_name
            rows = model_admin.get_field_queryset(None, field, request)
            options, self.search_url = first_options(rows, [self.value()])
            return [(str(row.pk), str(row)) for row in options]

        def has_output(self) -> bool:
            return bool(self.lookup_choices or self.value())

        def queryset(self, request: Any, queryset: Any) -> Any:
            return queryset.filter(**{name: id_in(self.value())}) if self.value() else queryset

    return PickedFilter


class LeanChangeList(ChangeList):
    def apply_select_related(self, qs: Any) -> Any:
        return super().apply_select_related(qs).defer(*self.model_admin.list_leaves_out)  # type: ignore[attr-defined]

    def get_results(self, request: Any) -> None:
        """Ids first: given all at once, the database would join every match before it sorts."""
        super().get_results(request)
        rows = self.root_queryset.filter(pk__in=self.paginator.ids[: self.list_per_page])
        self.result_list = self.apply_select_related(rows).order_by(*self.queryset.query.order_by)

    def _get_deterministic_ordering(self, ordering: list[Any]) -> list[Any]:
        """Adding the id, as Django does, would keep the database from using our indexes."""
        return list(dict.fromkeys(ordering)) or ["-pk"]


class NextPagePaginator(Paginator):
    """Looks only far enough to know whether another page follows this one."""

    def __init__(self, rows: Any, per_page: int, number: int) -> None:
        super().__init__(rows, per_page)
        self._rows, self._skipped = rows, (number - 1) * per_page

    @cached_property
    def ids(self) -> list[Any]:
        """Those of this page, and the first of the next."""
        ids = self._rows.values_list("pk", flat=True)
        return list(ids[self._skipped : self._skipped + self.per_page + 1])

    @cached_property
    def count(self) -> int:
        return self._skipped + len(self.ids)
