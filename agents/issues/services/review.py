"""Steers every change of status or assignee through the issue's review stages."""

from copy import deepcopy

from django.utils import timezone
from django.utils.translation import gettext as _

from agents.issues.models import Issue
from agents.issues.services.stages import assignment, id_of, principal
from agents.staff.selectors import employed
from agents.wakes.models import Reason
from companies.base.api.wire import Json, plain
from companies.base.errors import AgainstRule
from companies.org.actor import Actor
from companies.org.models import Member

Status = Issue.Status
MAX_DECISIONS = 50
REQUESTS = {"review": Reason.REVIEW_REQUESTED, "approval": Reason.APPROVAL_REQUESTED}
_UNSEATED = dict.fromkeys(
    ["currentStageId", "currentStageType", "currentStageIndex", "currentParticipant"]
)


def steer(actor: Actor, issue: Issue, changes: Json, *, has_comment: bool) -> tuple[Json, str]:
    """The changes as the stages allow them, and the reason to wake whoever has the issue next."""
    policy = changes.get("execution_policy", issue.execution_policy) or {}
    if not (issue.stages or issue.execution_state or policy.get("stages")):
        return changes, ""
    review = _Review(actor, issue, changes, policy.get("stages", []))
    review.steer(has_comment)
    return review.values, review.reason


def with_author(issue: Issue, author_id: object) -> Json:
    """The column that bars this agent or person from passing the issue's stages."""
    return {"author_ids": sorted({*(issue.author_ids or ()), str(author_id)})}


def check_not_under_review(issue: Issue) -> None:
    if issue.is_under_review:
        raise AgainstRule(
            _("%(task)s is under review, which only its reviewer ends. Leave a comment instead.")
            % {"task": issue.identifier}
        )


class _Review:
    def __init__(self, actor: Actor, issue: Issue, changes: Json, stages: list[Json]) -> None:
        self.actor, self.issue, self.stages = actor, issue, stages
        self.values, self.reason = dict(changes), ""
        self.state: Json = deepcopy(issue.execution_state) or {}
        self.status = changes.get("status", issue.status)
        self.assignee = principal(issue.assignee_agent_id, issue.assignee_user_id)
        self.named = principal(
            changes.get("assignee_agent_id", issue.assignee_agent_id),
            changes.get("assignee_user_id", issue.assignee_user_id),
        )
        self.is_reassigned = self.named != self.assignee

    @property
    def authors(self) -> list[str]:
        return self.values.get("author_ids", self.issue.author_ids) or []

    def steer(self, has_comment: bool) -> None:
        issue, is_moved = self.issue, self.status != self.issue.status
        if issue.is_closed:
            if not is_moved or self.status == Status.CANCELLED:
                return
            self._start_afresh()
        self._check_not_evaded()
        self._skip_dropped_stages()
        if issue.is_under_review:
            self._decide(has_comment) if is_moved else self._reseat()
        elif is_moved and self.status in (Status.DONE, Status.IN_REVIEW):
            self._submit()
        else:
            self._work_on()
        self.values["execution_state"] = plain(self.state) or None

    def _start_afresh(self) -> None:
        """Reopened work goes back to its author, and through every stage again."""
        author = self.state.get("returnAssignee")
        if author and any(self.assignee in stage["participants"] for stage in self.issue.stages):
            self.assignee = author if self._is_available(author) else None
            if not self.is_reassigned:
                self.named = self.assignee
                self.values |= assignment(self.assignee)
        self.state = {}

    def _check_not_evaded(self) -> None:
        issue = self.issue
        is_bound = bool(issue.author_ids) or self.actor.agent_id == issue.assignee_agent_id
        is_put_away = self.status == Status.CANCELLED or self.values.get("hidden_at")
        if self.actor.is_agent and issue.stages and (is_bound or self.state) and is_put_away:
            raise AgainstRule(
                _("Only a person may cancel or hide work that is up for review. Ask in a comment.")
            )

    def _skip_dropped_stages(self) -> None:
        if self.state or self.status == Status.DONE:
            kept = {stage["id"] for stage in self.stages}
            for stage in self._unpassed(self.issue.stages):
                if stage["id"] not in kept:
                    self._note(stage["id"], "skipped")

    def _work_on(self) -> None:
        """No review is asked for. Whoever has worked under the stages is remembered."""
        issue = self.issue
        is_own = self.actor.id == str(issue.assignee_id)
        has_started = issue.status in (Status.IN_PROGRESS, Status.BLOCKED)
        # Whoever adds the stages while handing work on may review it.
        has_worked = bool(issue.stages) if is_own else has_started
        if issue.assignee_id and has_worked and self.stages and not issue.is_closed:
            self.values |= with_author(issue, issue.assignee_id)
        if self.actor.is_agent and self.named and (self.is_reassigned or not issue.stages):
            for stage in self._unpassed(self.stages):
                if all(who == self.named for who in stage["participants"]):
                    raise AgainstRule(
                        _("Nobody reviews their own work. Name a different reviewer or assignee.")
                    )

    def _submit(self) -> None:
        if not self._unpassed(self.stages):
            if self.state and self.status == Status.DONE:
                self._advance()
            return
        author = self.assignee or self.named or principal(self.actor.agent_id, None)
        if author:
            self.values |= with_author(self.issue, id_of(author))
        self._begin()
        self.state["returnAssignee"] = author
        self._advance()

    def _decide(self, has_comment: bool) -> None:
        actor, stage_id = self.actor, self.state["currentStageId"]
        is_reviewer = actor.id == str(self.issue.assignee_id)
        if actor.is_agent and not is_reviewer:
            check_not_under_review(self.issue)
        if self.status == Status.CANCELLED:
            self.state |= _UNSEATED | {"status": "cancelled"}
            return
        if self.status == Status.DONE and actor.id in self.authors:
            raise AgainstRule(_("You worked on this task, so someone else has to pass it."))
        if not has_comment:
            raise AgainstRule(_("A review decision needs a comment. Say why."), field="comment")
        if self.status != Status.DONE:
            self._note(stage_id, "changes_requested")
            self._hand_back("changes_requested")
            self.reason = Reason.CHANGES_REQUESTED
            return
        for stage in self.stages:
            if stage["id"] == stage_id:
                is_named = is_reviewer or actor.id in map(id_of, stage["participants"])
                self._note(stage_id, "approved" if is_named else "skipped")
        self._advance()

    def _reseat(self) -> None:
        """A person changes the stages, or who decides the current one."""
        if not self.is_reassigned and self.stages == self.issue.stages:
            return
        if self.actor.is_agent:
            check_not_under_review(self.issue)
        if not self._unpassed(self.stages):
            self._hand_back("skipped")
            self.values |= assignment(self.named) if self.named and self.is_reassigned else {}
            return
        before = self.state["currentStageId"], self.state["currentParticipant"]
        self._advance()
        if self.is_reassigned and self.state["currentParticipant"] != self.named:
            raise AgainstRule(
                _("A task under review goes only to one of its reviewers. Change the stage first.")
            )
        if before == (self.state["currentStageId"], self.state["currentParticipant"]):
            self.reason = ""

    def _advance(self) -> None:
        """Give the issue to the first stage that is not yet passed or, with none left, end it."""
        for stage in self._unpassed(self.stages)[:1]:
            reviewer = self._reviewer(stage)
            self.state |= {
                "status": "pending",
                "currentStageId": stage["id"],
                "currentStageType": stage["type"],
                "currentStageIndex": self.stages.index(stage),
                "currentParticipant": reviewer,
            }
            self.values |= assignment(reviewer) | {"status": Status.IN_REVIEW}
            self.reason = REQUESTS[stage["type"]]
            return
        ending = "skipped" if self.state["skippedStageIds"] else "completed"
        self.state |= _UNSEATED | {"status": ending}

    def _reviewer(self, stage: Json) -> Json:
        others = [who for who in stage["participants"] if id_of(who) not in self.authors]
        # The one asked for goes first, and whoever has just passed a stage goes last.
        others.sort(key=lambda who: (id_of(who) == self.actor.id, who != self.named))
        if self.is_reassigned or stage["id"] == self.state["currentStageId"]:
            others.sort(key=lambda who: who != self.named)
        for who in others:
            if self._is_available(who):
                return who
        raise AgainstRule(
            _("Each of the next stage's reviewers has left or did the work. A person must add one.")
        )

    def _hand_back(self, status: str) -> None:
        author = self.state["returnAssignee"]
        author = author if author and self._is_available(author) else None
        self.state |= {"status": status} | (_UNSEATED if status == "skipped" else {})
        self.values |= assignment(author)
        self.values["status"] = Status.IN_PROGRESS if author else Status.TODO

    def _begin(self) -> None:
        self.state = self.state or _UNSEATED | {
            "status": "idle",
            "returnAssignee": None,
            "completedStageIds": [],
            "skippedStageIds": [],
            "lastDecisionOutcome": None,
            "decisions": [],
        }

    def _note(self, stage_id: str, outcome: str) -> None:
        self._begin()
        if passed := {"approved": "completedStageIds", "skipped": "skippedStageIds"}.get(outcome):
            self.state[passed].append(stage_id)
        decision = {
            "stageId": stage_id,
            "outcome": outcome,
            "actorType": self.actor.type,
            "actorId": self.actor.id,
            "actorName": self.actor.name,
            "decidedAt": timezone.now(),
        }
        self.state["decisions"] = [*self.state["decisions"], decision][-MAX_DECISIONS:]
        self.state["lastDecisionOutcome"] = outcome

    def _unpassed(self, stages: list[Json]) -> list[Json]:
        passed = self.state.get("completedStageIds", []) + self.state.get("skippedStageIds", [])
        return [stage for stage in stages if stage["id"] not in passed]

    def _is_available(self, who: Json) -> bool:
        if who["type"] == "agent":
            return employed(self.issue.company_id).filter(pk=id_of(who)).exists()
        return Member.objects.filter(company_id=self.issue.company_id, user_id=id_of(who)).exists()
