import hashlib
import hmac
import time


class RoutineUnderTest:
    """A routine driven through the API, as the office's owner unless `by` is another client."""

    def __init__(self, office, agent=None, by=None, **fields):
        self.office, self.api = office, by or office.api
        self.agent = agent or office.hire()
        body = {"title": "Sweep", "assigneeAgentId": self.agent["id"]} | fields
        self.row = self.api.post(f"{office.path}/routines", 201, **body)
        self.id = self.row["id"]
        self.path = f"/routines/{self.id}"

    def read(self):
        return self.api.get(self.path)

    def change(self, expect=None, **fields):
        return self.api.patch(self.path, expect, **fields)

    def run(self, expect=202, **body):
        return self.api.post(f"{self.path}/run", expect, **body)

    def add(self, kind, expect=201, **fields):
        return self.api.post(f"{self.path}/triggers", expect, kind=kind, **fields)

    def schedule(self, cron, zone="UTC"):
        return self.add("schedule", cronExpression=cron, timezone=zone)["trigger"]

    def history(self):
        """Oldest first."""
        return self.api.get(f"{self.path}/runs", limit=200)[::-1]

    def tasks(self):
        made = [each for each in self.history() if each["status"] in ("issue_created", "completed")]
        return [self.api.get(f"/issues/{each['linkedIssueId']}") for each in made]


def signed(secret, body, age=0):
    stamp = str(int(time.time()) - age)
    mac = hmac.new(secret.encode(), f"{stamp}.".encode() + body, hashlib.sha256).hexdigest()
    return {"X-Paperclip-Timestamp": stamp, "X-Paperclip-Signature": f"sha256={mac}"}
