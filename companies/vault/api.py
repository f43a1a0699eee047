from companies.base.api.bodies import BLANKABLE, OPTIONAL, Body, Choice, Name, Page, Text, page_of
from companies.base.api.routes import api, locator
from companies.base.api.shapes import STANDARD, Shape
from companies.base.api.wire import Json
from companies.base.models import url_key
from companies.org.actor import Actor, Can
from companies.org.models import Company
from companies.vault import services
from companies.vault.models import Secret

PROVIDER = "local_encrypted"
SECRET = Shape(Secret, f"{STANDARD} name description latest_version")


class SecretValue(Body):
    value = Text(max_length=65536)


class SecretChanges(Body):
    ignored = frozenset({"key"})  # it is made from the name

    name = Name()
    description = Text(**BLANKABLE)


class NewSecret(SecretChanges, SecretValue):
    provider = Choice([PROVIDER], **OPTIONAL)
    managed_mode = Choice(["paperclip_managed"], **OPTIONAL)


@locator("secret")
def find_secret(actor: Actor, text: str, query: Json) -> Secret:
    return Secret.objects.visible_to(actor).by_id(text)


def present(row: Json) -> Json:
    return row | {"key": url_key(row["name"], "secret"), "provider": PROVIDER, "status": "active"}


@api.get("companies/<company>/secrets", query=Page, needs=Can.MANAGE)
def list_secrets(company: Company, query: Json) -> list[Json]:
    rows = Secret.objects.filter(company=company).order_by("name")
    return [present(row) for row in SECRET.many(rows[page_of(query)])]


@api.post(
    "companies/<company>/secrets",
    body=NewSecret,
    needs=Can.MANAGE,
    status=201,
    raw=["value"],
)
def create_secret(actor: Actor, company: Company, body: Json) -> Json:
    body = {name: body[name] for name in body.keys() - {"provider", "managed_mode"}}
    return present(SECRET.one(services.secret_create(actor=actor, company_id=company.pk, **body)))


@api.post("secrets/<secret>/rotate", body=SecretValue, needs=Can.MANAGE, raw=["value"])
def rotate_secret(actor: Actor, secret: Secret, body: Json) -> Json:
    return present(SECRET.one(services.secret_rotate(actor=actor, secret=secret, **body)))


@api.patch("secrets/<secret>", body=SecretChanges, needs=Can.MANAGE)
def update_secret(actor: Actor, secret: Secret, body: Json) -> Json:
    return present(SECRET.one(services.secret_update(actor=actor, secret=secret, **body)))


@api.delete("secrets/<secret>", needs=Can.MANAGE)
def delete_secret(actor: Actor, secret: Secret) -> Json:
    services.secret_delete(actor=actor, secret=secret)
    return {"ok": True}
