import pytest

from tests.support import cast


@pytest.fixture
def project(acme):
    return f"/projects/{acme.api.post(f'{acme.path}/projects', name='Web site')['id']}"


def test_goals_form_a_tree_that_survives_a_deletion(acme):
    top = acme.api.post(f"{acme.path}/goals", 201, title="Top")
    middle = acme.api.post(f"{acme.path}/goals", title="Middle", parentId=top["id"])
    low = acme.api.post(f"{acme.path}/goals", title="Low", parentId=middle["id"])
    acme.api.patch(f"/goals/{top['id']}", 422, parentId=low["id"])

    acme.api.delete(f"/goals/{middle['id']}")

    assert acme.api.get(f"/goals/{low['id']}")["parentId"] == top["id"]


def test_another_companys_goal_is_a_missing_one(acme, rival):
    goal = rival.api.post(f"{rival.path}/goals", title="Theirs")
    acme.api.get(f"/goals/{goal['id']}", 404)
    acme.api.get("/goals/not-an-id", 404)
    acme.api.post(f"{acme.path}/projects", 404, name="Ours", goalIds=[goal["id"]])
    assert acme.api.get(f"{acme.path}/projects") == []


def test_a_project_is_found_by_its_short_name(acme, project):
    assert acme.api.get("/projects/web-site", companyId=acme.id)["id"] in project


def test_exactly_one_workspace_is_primary(acme, project):
    def primaries():
        return [row["cwd"] for row in acme.api.get(f"{project}/workspaces") if row["isPrimary"]]

    acme.api.post(f"{project}/workspaces", 400, name="Nowhere")
    acme.api.post(f"{project}/workspaces", 201, cwd="/srv/a")
    second = acme.api.post(f"{project}/workspaces", cwd="/srv/b")
    assert primaries() == ["/srv/a"]
    acme.api.patch(f"{project}/workspaces/{second['id']}", isPrimary=True)
    assert primaries() == ["/srv/b"]
    acme.api.delete(f"{project}/workspaces/{second['id']}")
    assert primaries() == ["/srv/a"]


def test_only_the_operator_sets_folders_and_variables(acme, project):
    for api in (cast.person("manager", acme, "manager"), acme.as_agent(acme.hire())):
        api.post(f"{project}/workspaces", 403, cwd="/")
        api.patch(project, 403, env={"PATH": "/tmp"})
        api.post(f"{acme.path}/projects", 403, name="Mine", workspace={"cwd": "/"})
    assert len(acme.api.get(f"{acme.path}/projects")) == 1


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("https://me:password@example.com/a.git", 422),
        ("https://token@example.com/a.git", 422),
        ("--upload-pack=true", 422),
        ("ssh://git@example.com:22/a.git", 201),
        ("git@example.com:a.git", 201),
    ],
)
def test_a_repository_address_holds_no_login_and_no_option(acme, project, address, status):
    acme.api.post(f"{project}/workspaces", status, repoUrl=address)
