"""Plans as lines of text, for the command line."""

from collections.abc import Iterator

from agents.packages.format.package import Kind
from agents.packages.format.spreadsheet import Sheet
from agents.packages.importing import review
from agents.packages.importing.planning import Plan
from agents.packages.importing.spreadsheet import SheetPlan


def printable(line: str) -> str:
    """A package's text must not steer the terminal."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in line)


def summary(plan: Plan) -> Iterator[str]:
    yield f"{plan.company_name}: {', '.join(review.counted(plan.counts)) or 'nothing new'}"
    for step in review.conflicts(plan):
        yield f"Conflict: {step.item.path}: {review.outcome(step)}"
    for setting in review.host_settings(plan):
        yield f"This machine would obey: {setting.owner}: {setting.key} = {setting.value}"
    for need in review.needs(plan):
        requirement = "required" if need.is_required else "optional"
        yield f"Needs {need.name} ({requirement}): {', '.join(need.holders)}"
    for address in review.repositories(plan):
        yield f"Has skills that are not yet fetched from {address}"
    yield from review.powers(plan)
    yield from plan.warnings


def preview(plan: Plan) -> Iterator[str]:
    for step, depth in review.org_chart(plan):
        facts = (step.name, step.item.values["title"], str(plan.runtimes.get(step.item.slug, "")))
        yield "  " * depth + " · ".join(filter(None, facts))
    yield from summary(plan)


def sheet_summary(plan: SheetPlan, sheet: Sheet) -> Iterator[str]:
    yield from review.counted({Kind.TASK.section: len(plan.lines)})
    if skipped := len(sheet.rows) - len(plan.lines):
        yield f"Left out, as the company has tasks of their titles: {skipped}"
    yield from plan.warnings


def sheet_preview(plan: SheetPlan, sheet: Sheet) -> Iterator[str]:
    for line in plan.lines:
        row = line.row
        due = row.due and f"due {row.due:%Y-%m-%d %H:%M}"
        facts = (row.title, line.status, row.priority, line.assignee, row.project, due)
        yield " · ".join(str(each) for each in (*facts, *row.labels, line.description) if each)
    yield from sheet_summary(plan, sheet)
