from companies.base.admin.display import admin_url
from companies.planning.models import Goal, Project
from tests.admin.support import Page, press
from tests.support.money import limit, spend

GOALS, PROJECTS = "/admin/planning/goal/", "/admin/planning/project/"


def goal(office, title, parent=None):
    made = office.api.post(f"{office.path}/goals", title=title, parentId=parent and parent.pk)
    return Goal.objects.get(pk=made["id"])


def project(office, **fields):
    made = office.api.post(f"{office.path}/projects", name="Launch", **fields)
    return Project.objects.get(pk=made["id"])


def test_a_task_counts_once_for_each_goal_above_it(acme, tab):
    top, other = goal(acme, "Top"), goal(acme, "Other")
    left, right = goal(acme, "Left", top), goal(acme, "Right", top)
    both = project(acme, goalIds=[left.pk, right.pk])
    for status in ("done", "todo", "cancelled"):
        acme.task(projectId=both.pk, status=status, title=f"Is {status}")
    acme.task(goalId=left.pk, status="done")

    rows = tab.get(GOALS).context["cl"].result_list

    shown = [(row, row.depth, row.counts["done"], row.counts["all"]) for row in rows]
    assert shown == [(top, 0, 2, 3), (left, 1, 2, 3), (right, 1, 1, 2), (other, 0, 0, 0)]
    text = Page(tab, admin_url(right)).text
    assert "Is todo" in text and "Is done" not in text and "Launch 1 of 2 done" in text


def test_a_goal_cannot_become_part_of_its_own_sub_goal(acme, tab):
    top = goal(acme, "Top")
    assert Page(tab, f"{GOALS}add/?parent={top.pk}").save(title="Below") == {}

    errors = Page(tab, admin_url(top, "edit")).save(parent=top.children.get().pk)

    assert "part of itself" in str(errors) and Goal.objects.get(pk=top.pk).parent is None


def test_a_project_made_from_a_goal_serves_it(acme, tab):
    top = goal(acme, "Top")

    assert Page(tab, f"{PROJECTS}add/?goals={top.pk}").save(name="Launch") == {}

    assert list(Project.objects.get().goals.all()) == [top]


def test_a_managers_edit_leaves_the_operators_settings_unseen_and_whole(
    acme, tab, tab_of, tmp_path
):
    made = project(acme, goalIds=[goal(acme, "Top").pk])
    assert Page(tab, admin_url(made, "edit")).save(cwd=tmp_path, variables="KEY=hush-it") == {}
    form = Page(tab_of("manager"), admin_url(made, "edit"))

    assert form.save(name="Relaunch", cwd="/", variables="A=b") == {}

    now = Project.objects.get()
    assert (now.name, now.env, now.goals.count()) == ("Relaunch", {"KEY": "hush-it"}, 1)
    assert now.workspaces.get().cwd == str(tmp_path) and str(tmp_path) not in form.html
    assert "hush-it" not in Page(tab, admin_url(made, "edit")).html


def test_a_project_shows_its_spend_and_that_it_is_stopped(acme, tab):
    made = project(acme)
    limit(acme, "project", {"id": made.pk}, 500, windowKind="calendar_month_utc")

    spend(acme, acme.hire(), 500, projectId=made.pk)

    text = Page(tab, admin_url(made)).text
    assert "$5.00 of $5.00" in text and "budget of this project is spent" in text


def test_an_archived_project_is_out_of_the_way_until_it_is_brought_back(acme, tab, tab_of):
    made = project(acme)
    assert "error" in press(tab_of("viewer"), admin_url(made, "archive"))

    press(tab, admin_url(made, "archive"))

    assert "Launch" not in Page(tab, PROJECTS).text + Page(tab, "/admin/issues/issue/add/").text
    assert "Launch" in Page(tab, f"{PROJECTS}?status=archived").text
    press(tab, admin_url(made, "restore"))
    assert "Launch" in Page(tab, PROJECTS).text
