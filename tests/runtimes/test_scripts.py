"""What a plain command can report."""

from tests.support.office import sh


def test_a_reported_session_is_handed_back_until_it_is_reset(office):
    script = """
        echo "given: $PAPERCLIP_SESSION_ID" >&2
        echo '{"paperclip":"session","id":"talk"}'"""
    agent = office.hire(sh(script))

    def given():
        return office.log(office.ended(office.wake(agent)), "stderr").strip()

    assert [given(), given()] == ["given:", "given: talk"]
    office.api.post(f"/agents/{agent['id']}/runtime-state/reset-session")
    assert given() == "given:"
