from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from agents.issues.search.index import rebuild_index
from benchmarks.wide.seeding.chance import Chance
from benchmarks.wide.seeding.staff import Staff, set_up
from benchmarks.wide.seeding.tables import Tables
from benchmarks.wide.seeding.tasks import TaskMaker
from benchmarks.wide.seeding.work import WorkMaker
from companies.org.credentials import actor_of, first_owner
from companies.org.models import Company, User
from companies.org.services import company_create

HISTORY = timedelta(days=90)


def fill(company: Company, owner: User, *, agents: int, tasks: int, seed: int) -> Staff:
    """Give a company without tasks its staff and history: one run and ten costs for each task."""
    chance, tables, now = Chance(seed), Tables(), timezone.now() - timedelta(minutes=1)
    with transaction.atomic():
        staff = set_up(company, owner, agents, chance)
        task_maker = TaskMaker(staff, tasks, chance, tables)
        work_maker = WorkMaker(staff, chance, tables)
        for number in range(1, tasks + 1):
            age = HISTORY * (1 - number / tasks)
            work_maker.make(task_maker.make(number, now - age), is_of_today=age.days == 0)
        tables.flush()
        work_maker.finish()
        rebuild_index()
        company.change(issue_counter=tasks)
    return staff


def build(*, agents: int, tasks: int, seed: int) -> None:
    """Fill an empty installation."""
    owner = first_owner()
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":  # for this connection, which only loads
            cursor.execute("PRAGMA cache_size = -1000000")
            cursor.execute("PRAGMA foreign_keys = OFF")
            cursor.execute("PRAGMA journal_mode = MEMORY").fetchall()
        company = company_create(actor=actor_of(owner), name="Wide")
        fill(company, owner, agents=agents, tasks=tasks, seed=seed)
        if connection.vendor == "postgresql":  # as its autovacuum would have, long since
            cursor.execute("VACUUM ANALYZE")
