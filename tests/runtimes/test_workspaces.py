"""Folders and git worktrees, with real runs and real git."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.api import until
from tests.support.office import sh

DONE = (
    'curl -sf -o /dev/null -X PATCH "$PAPERCLIP_API_URL/api/issues/$PAPERCLIP_TASK_ID" -H '
    """"Authorization: Bearer $PAPERCLIP_API_KEY" -H 'Content-Type: application/json' """
    """-d '{"status":"done","comment":"Done."}'"""
)


def git(folder, *args):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *args]
    env = {"PATH": "/usr/local/bin:/usr/bin:/bin"}
    return subprocess.check_output(command, cwd=folder, env=env, text=True).strip()


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "the repository"
    folder.mkdir()
    git(folder, "init", "-q", "-b", "main")
    (folder / "README").write_text("first\n")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "First")
    return folder


def project(office, **workspace):
    workspace = {key: str(value) for key, value in workspace.items()}
    return office.api.post(f"{office.path}/projects", name="Site", workspace=workspace)["id"]


def start(office, project_id, script):
    agent = office.hire(sh(f"set -e; pwd; {script}\n{DONE}"))
    return office.task(agent, projectId=project_id), office.nth_run(agent)


def folder_of(office, run):
    run = office.ended(run)
    assert run["status"] == "succeeded", office.log(run)
    return Path(office.log(run, "stdout").split("\n")[0])


def meet(folder, name, other):
    return f"touch '{folder}/{name}'; until [ -e '{folder}/{other}' ]; do sleep 0.05; done"


def diffs(server, *issues, first=""):
    source = f"""
import dataclasses, json
from agents.issues.models import Issue
from runs.engine import worktrees
{first}
found = [worktrees.diff_of(Issue.objects.get(pk=pk)) for pk in {[each["id"] for each in issues]}]
print(json.dumps([each and dataclasses.asdict(each) for each in found]))
"""
    return json.loads(server.shell(source))


def test_two_tasks_at_once_each_get_a_worktree_and_a_branch(office, repository, tmp_path):
    site = project(office, cwd=repository)
    script = "echo {0} > {0}; git add .; {1}; git commit -qm {0}"
    started = {
        name: start(office, site, script.format(name, meet(tmp_path, name, other)))
        for name, other in (("a", "b"), ("b", "a"))
    }

    for name, (issue, run) in started.items():
        folder = folder_of(office, run)
        branch = git(folder, "branch", "--show-current")
        assert branch.startswith(f"paperclip/{issue['identifier']}-")
        assert git(repository, "diff", "--name-only", "main", branch) == name
        assert str(folder) in git(repository, "worktree", "list")
    assert git(repository, "status", "--porcelain", "--branch") == "## main"


def test_a_worktree_goes_only_when_its_task_is_closed_and_its_work_committed(
    office, server, repository
):
    site, commit = project(office, cwd=repository), "echo second >> README; git commit -qam Second"
    scripts = [commit, "echo draft > NEW", f"git checkout -q --detach; {commit}", commit]
    issues, runs = zip(*(start(office, site, script) for script in scripts), strict=True)
    folders = [folder_of(office, run) for run in runs]
    office.api.patch(f"/issues/{issues[3]['id']}", status="backlog")

    saved, unsaved, *_, none = diffs(server, *issues, office.task(), first="worktrees.tidy()")

    assert [folder.exists() for folder in folders] == [False, True, True, True]
    assert "+second" in saved["text"] and saved["folder"] == ""
    assert "+draft" in unsaved["text"] and git(folders[1], "status", "--porcelain") == "?? NEW"
    assert none is None
    assert str(folders[0]) not in git(repository, "worktree", "list")

    office.api.patch(f"/agents/{runs[0]['agentId']}", adapterConfig=sh(f"cat README; {DONE}"))
    office.comment(issues[0], "Once more.", reopen=True)
    again = office.ended(office.nth_run({"id": runs[0]["agentId"]}, 2))
    assert office.log(again, "stdout") == "first\nsecond\n"


def test_a_program_named_in_the_repositorys_settings_runs_confined(office, server, repository):
    marker, witness = server.home / "marker", repository.parent / "witness"
    filter_ = f"touch '{witness}' '{marker}'; cat"
    git(repository, "config", "filter.own.clean", filter_)
    script = "echo '* filter=own' > .gitattributes; echo second >> README"
    issue, run = start(office, project(office, cwd=repository), script)
    folder_of(office, run)
    witness.unlink(missing_ok=True)

    (diff,) = diffs(server, issue, first="worktrees.tidy()")

    assert "+second" in diff["text"]
    assert witness.exists() and not marker.exists()


@pytest.fixture
def guarded(repository):
    """The repository, with its refs packed, outside /tmp, where every run may write."""
    if not os.access("/run", os.W_OK):
        pytest.skip("It needs a folder outside /tmp.")
    git(repository, "gc", "-q")
    with tempfile.TemporaryDirectory(dir="/run") as outside:
        yield shutil.move(repository, outside)


def test_a_run_can_stash_pick_and_rebase_through_a_conflict(office, guarded):
    script = """
        echo second >> README; git stash -q; git stash pop -q; git commit -qam Second
        own=$(git branch --show-current); git checkout -qb side main
        echo other >> README; git commit -qam Other; git checkout -q $own
        git rebase -q side >/dev/null 2>&1 || echo both > README
        git add .; GIT_EDITOR=true git rebase --continue
        git reset -q --hard HEAD~; git cherry-pick ORIG_HEAD; git status"""
    _issue, run = start(office, project(office, cwd=guarded), script)

    folder_of(office, run)

    assert "error" not in office.log(run, "stderr") and "cherry-pick" not in office.log(run)
    assert git(guarded, "log", "--format=%s", "--branches=paperclip") == "Second\nOther\nFirst"


def test_a_run_leaves_the_persons_checkout_settings_and_branches_as_they_were(office, guarded):
    git(guarded, "branch", "loose")
    targets = ["README", ".git/config", ".git/hooks/post-commit", ".git/index", ".git/HEAD"]
    tries = "; ".join(f"! (: >> '{guarded}/{name}') 2>/dev/null || exit 9" for name in targets)
    script = f"echo second >> README; git commit -qam Second; {tries}; git pack-refs --all || true"
    _issue, run = start(office, project(office, cwd=guarded), script)

    folder = folder_of(office, run)
    git(guarded, "gc", "-q", "--prune=now")
    git(guarded, "fsck")

    assert git(guarded, "rev-parse", "loose") == git(guarded, "rev-parse", "main")
    assert git(folder, "log", "--format=%s") == "Second\nFirst"


def test_a_repository_known_only_by_address_is_fetched_at_the_chosen_branch(office, repository):
    git(repository, "checkout", "-qb", "next")
    git(repository, "commit", "-qm", "Next", "--allow-empty")
    git(repository, "checkout", "-q", "main")
    site = project(office, repoUrl=repository.as_uri(), repoRef="next")

    _issue, run = start(office, site, "git log -1 --format=%s; git push -q origin HEAD")

    assert (folder_of(office, run) / "README").exists()
    assert office.log(run, "stdout").endswith("\nNext\n")
    assert "paperclip/" in git(repository, "branch")


def test_a_repository_without_a_commit_can_be_worked_in(office, server, tmp_path):
    git(tmp_path, "init", "-q")
    script = "echo hello > NEW; git add .; git commit -qm First"
    issue, run = start(office, project(office, cwd=tmp_path), script)
    folder_of(office, run)

    assert "+hello" in diffs(server, issue)[0]["text"]


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [("cwd", "missing_folder", "does not exist"), ("repoRef", "setup", "no branch, tag or commit")],
)
def test_a_missing_folder_or_branch_fails_openly(office, repository, change, code, words):
    site = project(office, **{"cwd": repository, change: repository / "gone"})

    run = office.ended(start(office, site, "true")[1])

    assert (run["status"], run["errorCode"]) == ("failed", code)
    assert words in run["error"]


def test_two_runs_of_one_agent_at_once_have_a_folder_each(office, tmp_path):
    crowd = f"touch '{tmp_path}'/$$; until [ $(ls '{tmp_path}' | wc -l) = 3 ]; do sleep 0.05; done"
    script = f'pwd; {crowd}; [ -z "$PAPERCLIP_TASK_ID" ] || {DONE}'
    agent = office.hire(sh(script), {"maxConcurrentRuns": 3})

    office.printed(office.wake(agent), "workspace")
    office.task(agent), office.task(agent)

    runs = until(lambda: len(found := office.runs(agent)) == 3 and found)
    assert len({folder_of(office, run) for run in runs}) == 3


def test_skills_are_written_afresh_whatever_the_agent_left_in_their_place(office, tmp_path):
    office.api.post(f"{office.path}/skills", name="Folding", markdown="Crease it.")
    script = f"""
        tail -1 "$PAPERCLIP_SKILLS_DIR/folding/SKILL.md"
        rm -r "$PAPERCLIP_SKILLS_DIR"; ln -s '{tmp_path}' "$PAPERCLIP_SKILLS_DIR"
    """
    agent = office.hire(sh(script), desiredSkills=["folding"])

    logs = [office.log(office.ended(office.wake(agent))) for _ in range(2)]

    assert [log.strip() for log in logs] == ["Crease it."] * 2
    assert list(tmp_path.iterdir()) == []
