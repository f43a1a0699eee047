"""The tools, called directly. Only a loopback server of the test's own is ever fetched."""

import codecs
from ipaddress import ip_address

import pytest

from paperclip_kit import ToolError
from paperclip_kit.tools.base import as_tool
from paperclip_kit.tools.box import as_text
from paperclip_kit.tools.web import fetch, fetch_page, is_public
from paperclip_kit.tools.workspace import file_tools, shell_tool, skill_tools

pytestmark = pytest.mark.one_database
PRIVATE = """
    0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 168.63.129.16 169.254.1.1 172.16.0.1 192.0.0.8 192.168.1.1
    198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: fd00::1
    fe80::1 ff02::1
"""


def anywhere(address):
    return True


def test_only_public_addresses_count_as_public():
    assert [each for each in PRIVATE.split() if is_public(ip_address(each))] == []
    for each in ("8.8.8.8", "2606:4700::1111", "64:ff9b::808:808"):
        assert is_public(ip_address(each))


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_page_on_this_machine_is_refused_without_connecting(site, host):
    private = site(lambda call: b"Private.")

    with pytest.raises(ToolError, match="not a public address"):
        fetch_page(f"http://{host}:{private.server_port}/")

    assert private.calls == []


def test_the_address_is_checked_again_at_each_redirect(site):
    private = site(lambda call: b"Private.")
    moved = site(lambda call: (b"", 302, {"Location": private.url}))
    verdicts = iter([True, False])

    with pytest.raises(ToolError, match="not a public address"):
        fetch(moved.url, lambda address: next(verdicts))

    assert (len(moved.calls), private.calls) == (1, [])


def test_a_page_is_read_as_text_with_its_links(site):
    page = '<meta charset="latin-1"><script>no()</script><h1>Café</h1><a href="/m">Menu</a> &amp;c'
    shop = site(lambda call: page.encode("latin-1"))

    assert fetch(f"{shop.url}/thé vert", anywhere) == f"Café\nMenu ({shop.url}/m) &c"


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        ((b"", 404, {}), "answered 404"),
        ((b"", 302, {"Location": "/"}), "more than 5 times"),
        ((b"", 302, {"Location": "mailto:shop"}), "starts with http"),
        ((b"%PDF", 200, {"Content-Type": "application/pdf"}), "It is application/pdf"),
    ],
)
def test_a_page_that_cannot_be_read_is_explained(site, answer, problem):
    with pytest.raises(ToolError, match=problem):
        fetch(site(lambda call: answer).url, anywhere)


@pytest.fixture
def files(tmp_path):
    (tmp_path / "in").mkdir()
    tools = {each.name: each.function for each in file_tools(tmp_path / "in")}
    return lambda name, **arguments: tools[name](arguments)


def test_file_tools_stay_inside_the_workspace(files, tmp_path):
    (tmp_path / "out").write_text("Private.")
    (tmp_path / "in" / "link").symlink_to(tmp_path / "out")

    for path in ("../out", str(tmp_path / "out"), "link"):
        with pytest.raises(ToolError, match="outside your workspace"):
            files("read_file", path=path)
        with pytest.raises(ToolError, match="outside your workspace"):
            files("write_file", path=path, content="")


@pytest.mark.parametrize(("mark", "end"), [(b"", b"\n"), (codecs.BOM_UTF8, b"\r\n")])
def test_a_file_reads_alike_however_it_was_saved_and_an_edit_keeps_its_form(
    files, tmp_path, mark, end
):
    file = tmp_path / "in" / "a.txt"
    file.write_bytes(mark + b"one\ntwo\nthree\n".replace(b"\n", end))

    assert files("read_file", path="a.txt") == "one\ntwo\nthree\n"
    assert files("read_file", path="a.txt", first_line=2, lines=1) == "two\n"
    files("edit_file", path="a.txt", old="one\ntwo", new="1\n2")
    assert file.read_bytes() == mark + b"1\n2\nthree\n".replace(b"\n", end)
    with pytest.raises(ToolError, match="occurs 2 times"):
        files("edit_file", path="a.txt", old="e", new="")


def test_a_command_that_leaves_something_running_still_returns(tmp_path):
    shell = shell_tool(tmp_path).function
    command = "(until [ -e go ]; do sleep 0.1; done) & echo started"

    assert shell({"command": command}) == "started\n"
    (tmp_path / "go").touch()


def test_a_skill_is_offered_by_its_description_and_read_on_request(tmp_path):
    (tmp_path / "tone").mkdir()
    (tmp_path / "tone" / "SKILL.md").write_text(
        "---\ndescription: >\n  How we\n  write.\n---\nBrief."
    )
    [reader] = skill_tools(tmp_path)

    assert "- tone: How we write." in reader.description
    assert reader.function({"skill": "tone"}).endswith("Brief.")


def google(city: str, days: int = 3):
    """Forecast the weather.

    Args:
        city: Its name,
            in English.
        days (int): How far ahead.
    """


def sphinx(city: str, days: int = 3):
    """Forecast the weather.

    :param city: Its name,
        in English.
    :param days: How far ahead.
    """


@pytest.mark.parametrize("function", [google, sphinx])
def test_a_tool_is_described_by_its_signature_and_docstring(function):
    made = as_tool(function)

    assert (made.name, made.description) == (function.__name__, "Forecast the weather.")
    assert made.parameters["required"] == ["city"]
    assert made.parameters["properties"] == {
        "city": {"type": "string", "description": "Its name, in English."},
        "days": {"type": "integer", "default": 3, "description": "How far ahead."},
    }


def test_long_output_keeps_both_ends_and_no_part_of_a_word():
    assert as_text("start secret-one middle secret-two end", 24) == (
        "start \n(28 characters left out)\n end"
    )
