"""A prepared query must answer as the queryset that is written the same way."""

from datetime import timedelta

import pytest
from django.db.models import F, Q
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.issues.models import Issue
from companies.base.errors import Missing
from companies.base.prepared import preload, prepared

TITLES = ["", "50%", "it's", "%s", "任务"]


@pytest.fixture
def issues(acme):
    agents = [acme.hire(name="Ada"), acme.hire(name="Bo"), None]
    for number in range(12):
        title = TITLES[1 + number % 4]
        acme.task(agents[number % 3], title=title, allowDuplicate=True, status="backlog")
    return list(Issue.objects.order_by("number"))


def conditions(issues):
    ids = st.sampled_from([issue.pk for issue in issues])
    agents = st.sampled_from([issue.assignee_agent for issue in issues])
    times = st.sampled_from([issue.created_at for issue in issues])
    lookups = {
        "pk__in": st.lists(ids, max_size=9),
        "assignee_agent": agents,
        "assignee_agent__in": st.lists(agents, max_size=3),
        "assignee_agent__name": st.sampled_from(["Ada", "Nobody"]),
        "title": st.sampled_from(TITLES),
        "title__contains": st.sampled_from(TITLES),
        "number__gt": st.integers(0, 13),
        "created_at__lte": times,
        "has_news": st.booleans(),
    }
    single = st.one_of([value.map(lambda v, n=name: Q((n, v))) for name, value in lookups.items()])
    return st.recursive(
        single,
        lambda inner: (
            inner.map(lambda q: ~q)
            | st.tuples(inner, inner).map(lambda pair: pair[0] | pair[1])
            | st.tuples(inner, inner).map(lambda pair: pair[0] & pair[1])
        ),
        max_leaves=3,
    )


def test_any_filter_finds_what_a_queryset_finds(issues):
    @settings(max_examples=200)
    @given(conditions(issues), st.integers(0, 5), st.none() | st.integers(5, 9))
    def check(condition, start, stop):
        ours, theirs = (
            rows.filter(condition).order_by("-number") for rows in (prepared(Issue), Issue.objects)
        )
        columns = ("pk", "created_at", "has_news", "execution_state", "assignee_agent__name")
        assert ours[start:stop] == list(theirs[start:stop])
        assert list(ours.values_list(*columns)) == list(theirs.values_list(*columns))
        assert (ours.count(), ours.exists()) == (theirs.count(), theirs.exists())

    check()


def test_an_instance_holds_the_same_values(issues):
    ours, theirs = prepared(Issue).need(pk=issues[0].pk), Issue.objects.get(pk=issues[0].pk)
    names = [field.attname for field in Issue._meta.concrete_fields]

    assert [getattr(ours, name) for name in names] == [getattr(theirs, name) for name in names]


def test_an_update_takes_new_values_each_time(issues):
    for days, issue in enumerate(issues[:3]):
        values = {"due_at": timezone.now() + timedelta(days), "execution_state": {"days": days}}
        changed = prepared(Issue).filter(pk=issue.pk).update(**values, chain_depth=F("number"))

        assert changed == 1
        assert Issue.objects.values(*values).get(chain_depth=issue.number) == values


def test_a_change_to_a_row_that_is_gone_is_refused(issues):
    Issue.objects.filter(pk=issues[0].pk).delete()

    with pytest.raises(Missing):
        issues[0].change(title="Late")


def test_a_delete_that_might_cascade_is_left_to_querysets(issues):
    with pytest.raises(TypeError):
        prepared(Issue).filter(pk=issues[0].pk).delete()


def test_a_preloaded_link_costs_no_further_query(issues, django_assert_num_queries):
    issue = issues[0]
    preload(issue, "assignee_agent", "project")

    with django_assert_num_queries(0):
        assert (issue.assignee_agent.name, issue.project) == ("Ada", None)
