"""Reads pages and sends their forms the way a browser would."""

from html.parser import HTMLParser
from types import SimpleNamespace

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from agents.issues.models import Document, Interaction, Issue, Label, WorkProduct
from agents.issues.services.attachments import attachment_add
from agents.staff.models import Agent, Skill
from agents.staff.services.profiles import profile_create
from companies.activity.models import Activity
from companies.notices.services import alert_raise
from companies.org.models import Company
from companies.planning.models import Goal, Project
from companies.vault.models import Secret
from runs.models import Run
from tests.support import cast

LIVE = {"X-Live": "1"}
QUESTION = {
    "id": "name",
    "prompt": "Which name?",
    "selectionMode": "single",
    "options": [{"id": "a", "label": "Orchard Mist"}, {"id": "b", "label": "First Flush"}],
}


def signed_in(api):
    client = Client(headers={"Host": "localhost"})
    client.force_login(api.user, "django.contrib.auth.backends.ModelBackend")
    return client


def press(tab, url, **fields):
    """A button, as the page's script sends it."""
    return tab.post(url, fields, headers=LIVE).json()


def ask(api, issue, kind="ask_user_questions", **payload):
    body = {"kind": kind, "payload": payload or {"questions": [QUESTION]}}
    return Interaction.objects.get(pk=api.post(f"/issues/{issue['id']}/interactions", **body)["id"])


def furnish(office, word="Thing"):
    """One row of each kind that has a page or a button, each with `word` in its name."""
    api, path, actor = office.api, office.path, cast.actor(office.api)
    tag = f"{word} {Issue.objects.count()}"
    goal = api.post(f"{path}/goals", title=f"{tag} goal")
    project = api.post(f"{path}/projects", name=f"{tag} project", goalIds=[goal["id"]])
    agent = office.hire(name=f"{tag} agent")
    task = office.task(agent, title=f"{tag} task", projectId=project["id"])
    issue = Issue.objects.get(pk=task["id"])
    office.comment(task, f"{tag} comment")
    working = cast.in_run(office, agent, task)
    on_task = f"/issues/{task['id']}"
    document = working.put(f"{on_task}/documents/plan", format="markdown", title=tag, body=tag)
    product = working.post(
        f"{on_task}/work-products",
        type="pull_request",
        provider="git",
        title=f"{tag} link",
        reviewState="needs_board_review",
    )
    label = api.post(f"{path}/labels", name=f"{tag} label", color="#112233")
    skill = api.post(f"{path}/skills", name=f"{tag} skill", markdown="Be brief.")
    secret = api.post(f"{path}/secrets", name=f"{tag} secret", value=f"hush-{issue.pk}")
    run = Run.objects.get(pk=working.run_id)
    links = {"agent_id": agent["id"], "issue_id": issue.pk, "run_id": run.pk}
    return SimpleNamespace(
        company=Company.objects.get(pk=office.id),
        goal=Goal.objects.get(pk=goal["id"]),
        project=Project.objects.get(pk=project["id"]),
        agent=Agent.objects.get(pk=agent["id"]),
        issue=issue,
        run=run,
        question=ask(working, task),
        document=Document.objects.get(pk=document["id"]),
        attachment=attachment_add(actor=actor, issue=issue, file=SimpleUploadedFile(tag, b"x")),
        product=WorkProduct.objects.get(pk=product["id"]),
        label=Label.objects.get(pk=label["id"]),
        skill=Skill.objects.get(pk=skill["id"]),
        secret=Secret.objects.get(pk=secret["id"]),
        activity=Activity.objects.filter(company_id=office.id).latest("created_at"),
        alert=alert_raise(
            company_id=issue.company_id, kind="run_failed", subject=tag, message=tag, **links
        ),
    )


def profile(api, name="Scripted", adapter_type="scripted", **config):
    actor = cast.actor(api)
    return profile_create(actor=actor, name=name, adapter_type=adapter_type, adapter_config=config)


class Page(HTMLParser):
    """A page's `text`, its `links`, and the `fields` that its main form would send untouched."""

    def __init__(self, tab, url, form=None, reply=None):
        super().__init__()
        self.tab, self.url, self.links, self.fields = tab, url, [], {}
        self.text, self._form, self._is_in_form, self._open = "", form, False, None
        reply = reply or tab.get(url)
        assert reply.status_code == 200, url
        self.html = reply.content.decode()
        self.feed(self.html)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "a" and given.get("href"):
            self.links.append(given["href"])
        if tag == "form":
            name = given.get("id", "")
            self._is_in_form = name == self._form if self._form else name.endswith("_form")
        if self._is_in_form:
            self._read_control(tag, given)

    def _read_control(self, tag, given):
        if tag == "input" and "name" in given:
            if given.get("type") not in ("checkbox", "radio"):
                self.fields.setdefault(given["name"], []).append(given.get("value", ""))
            elif "checked" in given:
                self.fields.setdefault(given["name"], []).append(given.get("value", "on"))
        elif tag in ("select", "textarea"):
            self._open = tag, given["name"]
            self.fields[given["name"]] = []
        elif tag == "option" and self._open:
            chosen = self.fields[self._open[1]]
            chosen[:] = [given["value"]] if "selected" in given or not chosen else chosen

    def handle_data(self, data):
        self.text += data
        if self._open and self._open[0] == "textarea":
            self.fields[self._open[1]] = [data.removeprefix("\n").replace("\n", "\r\n")]

    def handle_endtag(self, tag):
        self._open = None if tag in ("select", "textarea") else self._open
        self._is_in_form &= tag != "form"

    def save(self, **typed):
        """The form's errors, of which a save that worked has none."""
        self.reply = self.tab.post(self.url, self.fields | typed)
        if self.reply.status_code == 302:
            return {}
        assert self.reply.status_code == 200
        return self.reply.context["adminform"].form.errors
