import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.one_database

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def test_the_configuration_table_lists_exactly_the_variables_that_are_read():
    sources = "".join(path.read_text() for path in ROOT.glob("paperclip_site/**/*.py"))
    read = re.findall(
        r'\b(?:text|items|number|choice|environ\.get)\(\s*"([A-Z][A-Z0-9_]+)"', sources
    )
    listed = re.findall(r"^\| `(\w+)`", (ROOT / "docs/configuration.md").read_text(), re.M)

    assert set(listed) == set(read)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)

    assert [target for target in targets if not (page.parent / target).exists()] == []
