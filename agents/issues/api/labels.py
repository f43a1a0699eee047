from agents.issues.api.shapes import LABEL
from agents.issues.models import Label
from agents.issues.services.labels import label_create, label_delete
from companies.base.api.bodies import Body, Name, Page, page_of
from companies.base.api.routes import api, locator
from companies.base.api.wire import Json
from companies.org.actor import Actor, Can
from companies.org.models import Company


class LabelBody(Body):
    name = Name(max_length=48)
    color = Name(max_length=7, help_text="#rrggbb")


@locator("label")
def find_label(actor: Actor, text: str, query: Json) -> Label:
    return Label.objects.visible_to(actor).by_id(text)


@api.get("companies/<company>/labels", query=Page)
def list_labels(company: Company, query: Json) -> list[Json]:
    """List a company's labels by name."""
    return LABEL.many(Label.objects.filter(company=company).order_by("name")[page_of(query)])


@api.post("companies/<company>/labels", body=LabelBody, needs=Can.WORK, status=201)
def create_label(actor: Actor, company: Company, body: Json) -> Json:
    """Create a label."""
    return LABEL.one(label_create(actor=actor, company_id=company.pk, **body))


@api.delete("labels/<label>", needs=Can.WORK)
def delete_label(actor: Actor, label: Label) -> Json:
    """Delete a label, and take it off every issue."""
    label_delete(actor=actor, label=label)
    return LABEL.one(label)
