import random

from agents.staff.selectors import MAX_CHAIN


def names(nodes):
    return {node["name"]: names(node["reports"]) for node in nodes}


def test_the_reports_of_one_who_leaves_move_up(acme):
    boss = acme.hire(name="Boss")
    lead = acme.hire(name="Lead", reportsTo=boss["id"])
    acme.hire(name="Junior", reportsTo=lead["id"])
    assert names(acme.api.get(f"{acme.path}/org")) == {"Boss": {"Lead": {"Junior": {}}}}

    acme.api.post(f"/agents/{lead['id']}/terminate")

    assert names(acme.api.get(f"{acme.path}/org")) == {"Boss": {"Junior": {}}}
    acme.api.patch(f"/agents/{boss['id']}", 422, reportsTo=lead["id"])


def test_no_sequence_of_moves_makes_a_cycle(acme):
    chance = random.Random(5)
    managers = {acme.hire()["id"]: None for _ in range(6)}

    def above(each):
        return [managers[each], *above(managers[each])] if managers[each] else []

    for _ in range(60):
        moved, manager = chance.choices(list(managers), k=2)
        is_cycle = moved in [manager, *above(manager)]
        acme.api.patch(f"/agents/{moved}", 422 if is_cycle else 200, reportsTo=manager)
        managers[moved] = managers[moved] if is_cycle else manager
        chain = acme.api.get(f"/agents/{moved}")["chainOfCommand"]
        assert [each["id"] for each in chain] == above(moved)


def test_a_reporting_line_has_a_longest_length(acme):
    last = acme.hire()
    for _ in range(MAX_CHAIN):
        last = acme.hire(reportsTo=last["id"])

    acme.api.post(f"{acme.path}/agents", 422, name="Too low", reportsTo=last["id"])
    assert len(acme.agent(last)["chainOfCommand"]) == MAX_CHAIN
    assert len(acme.api.get(f"{acme.path}/org")) == 1


def test_a_manager_in_another_company_is_a_missing_one(acme, rival):
    acme.api.patch(f"/agents/{acme.hire()['id']}", 404, reportsTo=rival.hire()["id"])
