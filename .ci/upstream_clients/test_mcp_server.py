import asyncio
import json

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

# These control a workspace's services, which Paperclip does not have.
ABSENT = {"ControlIssueWorkspaceServices", "WaitForIssueWorkspaceService"}
OPTIONS = [{"id": "a", "label": "A"}, {"id": "b", "label": "B"}]


async def work(use, office, task, me):
    assert (await use("Me"))["id"] == me
    assert (await use("InboxLite"))[0]["id"] == task
    assert (await use("ListAgents"))[0]["id"] == (await use("GetAgent", agentId=me))["id"]
    goal = office.api.post(f"{office.path}/goals", title="Grow")
    project = office.api.post(f"{office.path}/projects", name="Site")
    assert await use("ListGoals") == [await use("GetGoal", goalId=goal["id"])]
    assert await use("ListProjects") == [await use("GetProject", projectId=project["id"])]

    child = await use("CreateIssue", title="Part", parentId=task, status="todo")
    assert (await use("CheckoutIssue", issueId=child["id"]))["status"] == "in_progress"
    await use("ReleaseIssue", issueId=child["id"])
    found = await use("ListIssues", q="Part", status="todo", includeRoutineExecutions=True)
    assert [row["id"] for row in found] == [child["id"]]
    comment = await use("AddComment", issueId=task, body="Working")
    assert await use("ListComments", issueId=task, order="asc", limit=5) == [comment]
    await use("GetComment", issueId=task, commentId=comment["id"])
    await use("GetHeartbeatContext", issueId=task, wakeCommentId=comment["id"])
    await use("GetIssueWorkspaceRuntime", issueId=task)

    plan = {"issueId": task, "key": "plan"}
    first = (await use("UpsertIssueDocument", body="One", **plan))["latestRevisionId"]
    await use("UpsertIssueDocument", body="Two", baseRevisionId=first, title=None, **plan)
    await use("RestoreIssueDocumentRevision", revisionId=first, **plan)
    assert (await use("GetDocument", **plan))["body"] == "One"
    assert len(await use("ListDocumentRevisions", **plan)) == 3
    assert len(await use("ListDocuments", issueId=task)) == 1

    question = {"id": "q", "prompt": "Which?", "selectionMode": "single", "options": OPTIONS}
    for tool, payload in {
        "SuggestTasks": {"tasks": [{"clientKey": "a", "title": "More"}]},
        "AskUserQuestions": {"questions": [question]},
        "RequestConfirmation": {"prompt": "Go?"},
        "RequestCheckboxConfirmation": {"prompt": "Which?", "options": OPTIONS},
    }.items():
        await use(tool, issueId=task, payload={"version": 1, **payload})

    made = await use("CreateApproval", type="request_board_approval", payload={"title": "Go"})
    approval = {"approvalId": made["id"]}
    await use("LinkIssueApproval", issueId=task, **approval)
    assert (await use("GetApprovalIssues", **approval))[0]["id"] == task
    assert (await use("ListIssueApprovals", issueId=task))[0]["id"] == made["id"]
    await use("UnlinkIssueApproval", issueId=task, **approval)
    await use("AddApprovalComment", body="Please", **approval)
    assert len(await use("ListApprovalComments", **approval)) == 1
    office.api.post(f"/approvals/{made['id']}/request-revision", decisionNote="Less")
    await use("ApprovalDecision", action="resubmit", payloadJson='{"title":"Less"}', **approval)
    assert (await use("GetApproval", **approval))["payload"] == {"title": "Less"}
    assert len(await use("ListApprovals", status="pending")) == 1

    dashboard = await use("ApiRequest", method="GET", path=f"{office.path}/dashboard")
    assert dashboard["pendingApprovals"] == 1
    await use("UpdateIssue", issueId=task, status="done", comment="Finished")
    assert (await use("GetIssue", issueId=task))["status"] == "done"


def test_every_tool_of_upstreams_mcp_server(programs, variables, office, in_run):
    used = set()
    program = StdioServerParameters(
        command=str(programs / "paperclip-mcp-server"), env=variables | in_run
    )

    async def session():
        async with Client(stdio_client(program), mode="legacy") as client:

            async def use(tool, **arguments):
                used.add(tool)
                result = await client.call_tool(f"paperclip{tool}", arguments)
                reply = json.loads(result.content[0].text)
                assert not (isinstance(reply, dict) and "error" in reply), (tool, reply)
                return reply

            await work(use, office, in_run["PAPERCLIP_TASK_ID"], in_run["PAPERCLIP_AGENT_ID"])
            return {
                tool.name.removeprefix("paperclip") for tool in (await client.list_tools()).tools
            }

    assert asyncio.run(session()) - ABSENT == used
