import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.issues.models import SearchEntry
from agents.issues.search import finding, trigrams
from agents.issues.search.folding import fold
from agents.issues.search.index import rebuild_index
from tests.support.issues import at, ids


@pytest.fixture(params=["rare text", "common text", "common text, many issues"])
def find(acme, request, monkeypatch):
    if "many" in request.param:
        monkeypatch.setattr(finding, "FEW_ISSUES", 0)
    if "common" in request.param:
        monkeypatch.setattr(trigrams, "COMMON", 0)
        monkeypatch.setattr(trigrams, "COMMON_IF_SHORT", 0)
    return lambda text, **query: ids(acme.api.get(f"{acme.path}/issues", q=text, **query))


@pytest.mark.parametrize(
    ("text", "queries"),
    [
        ("修复登录页面的错误", ["登录页面", "登录", "错"]),
        ("Le café de Zoë à Łódź", ["cafe", "CAFÉ", "zoe a", "lodz"]),
        ("Plain resume", ["résumé"]),
        ("한국어 검색", ["한국어", "검색"]),
        ("Fix getUserById in user_repo.py", ["UserBy", "r_rep", ".py"]),
        ('Say "100%" OR a*b \\ NEAR(x)', ['"100%"', "OR a*b", "\\", "NEAR(x"]),
        ("Bug in\nthe login page", ["in the", "login bug"]),
    ],
)
def test_text_is_found_however_it_is_written(acme, find, text, queries):
    issue = acme.task(description=text)
    acme.task(title="Other")

    for query in queries:
        assert find(query) == [issue["id"]], query


def test_wildcards_are_only_text(acme, find):
    acme.task(title="abc")

    assert find("a_c") == find("a%c") == find("%") == find("a*") == []


def test_the_identifier_comes_first_then_titles_each_by_priority(acme, find):
    named = acme.task(priority="low")
    word = named["identifier"]
    described = acme.task(description=word, priority="critical")
    high, medium = acme.task(title=f"{word} a", priority="high"), acme.task(title=f"{word} b")

    assert find(word.lower()) == ids([named, high, medium, described])
    assert find(word, limit=2, offset=1) == ids([high, medium])
    assert find(word, priority="critical") == ids([described])


def test_an_old_title_is_not_crowded_out_by_newer_matches(acme, find, monkeypatch):
    monkeypatch.setattr(finding, "MAX_MATCHES", 3)
    titled = acme.task(title="Needle")
    for _ in range(4):
        acme.task(description="needle")

    assert find("needle")[0] == titled["id"]


def test_the_index_follows_every_change(acme, owner, rival, find):
    issue = acme.task(title="Alpha", description="bravo")
    rival.task(title="Alpha")
    comment = acme.comment(issue, "charlie")
    plan = at(issue, "/documents/plan")
    base = owner.put(plan, format="markdown", body="delta")["latestRevisionId"]
    words = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf"]

    def found():
        return [word for word in words if find(word) == [issue["id"]]]

    assert found() == words[:4]
    owner.patch(at(issue), title="Echo", description="foxtrot")
    owner.patch(at(issue), 422, title="Alpha", status="blocked")
    owner.delete(at(issue, f"/comments/{comment['id']}"))
    owner.put(plan, format="markdown", body="golf", baseRevisionId=base)
    assert found() == words[4:]
    owner.delete(plan)
    assert found() == words[4:6]
    owner.delete(at(issue))
    assert found() == []


def test_entries_that_came_from_a_backup_are_found_after_a_rebuild(acme, find):
    issue = acme.task(description="before")
    SearchEntry.objects.filter(is_title=False).update(text="restored")

    rebuild_index()

    assert (find("restored"), find("before")) == ([issue["id"]], [])


def test_any_piece_of_any_text_finds_it(acme, owner, find):
    issue = acme.task()
    letters = st.characters(exclude_categories=["Cs"], exclude_characters="\0\ufffd")

    @settings(max_examples=60)
    @given(st.text(letters, min_size=1, max_size=20), st.integers(0, 10), st.integers(1, 8))
    def search(text, start, length):
        owner.patch(at(issue), description=f"x{text}")
        piece = fold(f"x{text}")[start : start + length]
        if piece and fold(piece) == piece:
            assert find(piece) == [issue["id"]]

    search()
