"""Takes a wake to a finished run.

In the django-q2 cluster: `tasks` → `queueing` → `gate` → `admission` → `briefing` → `spawn`,
whose `forker` makes the process.
In the supervisor: `supervisor` → `follower` → `recorder` → `ending` → `follow_up`.
"""
