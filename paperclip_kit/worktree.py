"""Makes a task's git worktree, then becomes the run's program: `worktree PLAN PROGRAM [ARGS]`.

It runs inside the run's confinement. `git worktree add` would need the right to change every
worktree of the repository, so this writes the files of gitrepository-layout(5) for just one.
"""

import fcntl
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

from paperclip_kit import files
from paperclip_kit.report import SETUP_FAILED, SETUP_WORDS

# The header that signs in to the repository's server. Only the fetch gets it.
LOGIN_VARIABLE = "PAPERCLIP_GIT_LOGIN"
REMOTE_HEAD = "refs/remotes/origin/HEAD"
COMMON_PARTS = "HEAD config hooks index info lfs logs objects refs reftable shallow worktrees"
LINKS_THAT_A_LOCK_FOLLOWS = 5


class Git:
    def __init__(self, folder: Path, **env: str) -> None:
        self._env = os.environ | {"GIT_DIR": str(folder), "GIT_TERMINAL_PROMPT": "0"} | env

    def __call__(self, *args: str, check: bool = True) -> str:
        done = subprocess.run(
            ["git", "-c", "core.hooksPath=/dev/null", *args],
            env=self._env,
            stdin=subprocess.DEVNULL,  # the prompt waits there for the program
            capture_output=True,
            text=True,
            errors="replace",
        )
        if check and done.returncode:
            raise OSError(done.stderr.strip()[-500:])
        return done.stdout.strip()

    def commit(self, name: str) -> str:
        named = f"{name}^{{commit}}"
        return self("rev-parse", "-q", "--verify", "--end-of-options", named, check=False)


def fetch(common: Path, url: str, login: str) -> None:
    git = Git(common, **{LOGIN_VARIABLE: login})
    header = [f"--config-env=http.extraHeader={LOGIN_VARIABLE}"] if login else []
    with open(common / "paperclip.lock", "ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        git("init", "--quiet", "--bare")
        git("config", "--", "remote.origin.url", url)
        git("config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
        git(*header, "fetch", "--quiet", "--tags", "--force", "origin")
        git(*header, "remote", "set-head", "origin", "--auto", check=False)  # it may be empty


def start_of(git: Git, ref: str, is_fetched: bool) -> str:
    """Empty for a repository that has no commit yet."""
    if not ref:
        return git.commit(REMOTE_HEAD if is_fetched else "HEAD")
    if found := git.commit(ref) or git.commit(f"refs/remotes/origin/{ref}"):
        return found
    raise OSError(f"the repository has no branch, tag or commit named {ref}")


def make_view(view: Path) -> None:
    """A folder of links to the repository, three levels up, in which git can lock `packed-refs`.

    Git takes that lock to delete any ref, as it does to end a rebase or a cherry-pick. But a run
    that could make a file beside the real `packed-refs` could replace `config` too. Git puts the
    lock beside the last link that it follows, and still reads the real file through all of them.
    """
    chain = ["packed-refs", *(f"packed-refs-{n + 1}" for n in range(LINKS_THAT_A_LOCK_FOLLOWS))]
    targets = dict(zip(chain, [*chain[1:], "../../../packed-refs"], strict=True))
    for name, target in (targets | {n: f"../../../{n}" for n in COMMON_PARTS.split()}).items():
        files.link(view / name, Path(target))
    # In the way of git's draft, or it would move the person's branches into a file of its own.
    files.make_folder(view / f"{chain[-1]}.new")


def make(plan: dict[str, str], login: str) -> None:
    common, own, tree = Path(plan["common"]), Path(plan["own"]), Path.cwd()
    branch = f"refs/heads/{plan['branch']}"
    git = Git(common)
    if plan["url"]:
        fetch(common, plan["url"], login)
    if not git.commit(branch) and (start := start_of(git, plan["ref"], bool(plan["url"]))):
        git("update-ref", plan["base"], start)
        git("update-ref", branch, start)
    (own / "reftable").mkdir(parents=True, exist_ok=True)  # if git keeps refs so, HEAD is in it
    if not plan["url"]:
        make_view(own / "common")
    (own / "commondir").write_text("../..\n" if plan["url"] else "common\n")
    (own / "HEAD").write_text(f"ref: {branch}\n")
    (own / "gitdir").write_text(f"{tree / '.git'}\n")
    inside = Git(own, GIT_WORK_TREE=str(tree))
    inside("symbolic-ref", "HEAD", branch)
    if git.commit(branch):
        inside("read-tree", "HEAD")
        # This leaves alone any file that is there, and then says that it failed.
        inside("checkout-index", "--all", "--index", "--quiet", check=not os.listdir(tree))
    (tree / ".git").write_text(f"gitdir: {own}\n")


if __name__ == "__main__":
    try:
        make(json.loads(sys.argv[1]), os.environ.pop(LOGIN_VARIABLE, ""))
    except OSError as error:
        print(f"{SETUP_WORDS} git could not make the task's worktree: {error}", file=sys.stderr)
        sys.exit(SETUP_FAILED)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(sys.argv[2], sys.argv[2:])
