"""The courier's steps in turn, in this process."""

from uuid import UUID

from companies.notices import channels, outbox, transports
from tests.support import cast


def channel(office, kind, address, **values):
    return channels.channel_create(
        actor=cast.actor(office.api),
        company_id=UUID(office.id),
        kind=kind,
        name=kind,
        address=address,
        **values,
    )


def deliver():
    while outbox.collect():
        pass
    while claimed := outbox.claim(10, but=[]):
        for delivery in claimed:
            try:
                transports.send(delivery)
                outbox.settle(delivery, None)
            except transports.Undelivered as problem:
                outbox.settle(delivery, problem)


def ask(office, title="Buy a domain"):
    agent = office.as_agent(office.hire(name="Ada"))
    request = {"type": "request_board_approval", "payload": {"title": title}}
    return agent.post(f"{office.path}/approvals", **request)


def finish(office, title="Write the post"):
    agent = office.hire(name="Bo")
    task = office.task(agent, title=title)
    cast.in_run(office, agent, task).patch(f"/issues/{task['id']}", status="done", comment="Done.")
    return task
