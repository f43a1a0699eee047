"""Files as people save them, and files made to do harm."""

import io
import stat
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.packages.files import notation
from agents.packages.files.containers import from_inline, from_path, from_zip, to_folder, to_zip
from agents.packages.files.git import from_git
from agents.packages.files.tree import BadFile
from agents.packages.format.package import Kind
from agents.packages.format.reader import read_package
from tests.packages.support import BAKERY, as_bytes, inline, markdown, written, zipped

pytestmark = pytest.mark.one_database
BAKER = "agents/baker/AGENTS.md"


def read(files):
    return read_package(from_inline(inline(files)["files"]))


def unzip(content):
    return from_zip("package.zip", io.BytesIO(content), len(content))


def meaning(package):
    return [
        (i.kind, i.slug, i.values, i.body.rstrip()) for i in (package.company, *package.of(*Kind))
    ]


def texts(change):
    return {path: change(it) if isinstance(it, str) else it for path, it in BAKERY.items()}


def paths(change):
    return {change(path): content for path, content in BAKERY.items()}


SAVED = {
    "BOM": texts(lambda text: "\ufeff" + text),
    "CRLF": texts(lambda text: text.replace("\n", "\r\n")),
    "CR": texts(lambda text: text.replace("\n", "\r")),
    "no last line end": texts(lambda t: t.removesuffix("\n") if t.startswith("---") else t),
    "blank lines first": texts(lambda text: "\n\n" + text if text.startswith("---") else text),
    "blank lines last": texts(lambda text: text + "\n \n" if text.startswith("---") else text),
    "keys in capitals": texts(lambda t: t.replace("sTo:", "s_TO:").replace("name:", "NAME:")),
    "no-break spaces": texts(lambda t: t.replace("name: ", "name:\xa0").replace("\n  ", "\n \xa0")),
    "a manager by name": texts(lambda text: text.replace("reportsTo: ceo", "reportsTo: head")),
    "a wrapping folder": paths(lambda path: f"Bakery (2)/bakery/{path}"),
    "backslashes": paths(lambda path: path.replace("/", "\\")),
    "small letters": paths(str.lower),
    "capital folders": paths(lambda path: path.replace("agents/b", "Agents/B")),
    ".yml": paths(lambda path: path.replace(".yaml", ".yml")),
    "macOS": BAKERY | {"__MACOSX/._COMPANY.md": b"\0\5", "agents/ceo/._AGENTS.md": b"\0\5"},
}  # fmt: skip


@pytest.mark.parametrize("how", SAVED)
def test_a_package_means_the_same_however_it_was_saved(how):
    package = read_package(unzip(zipped(SAVED[how])))

    assert meaning(package) == meaning(read(BAKERY))
    assert package.warnings == []


def test_values_are_read_as_their_author_meant_them():
    package = read(
        BAKERY | {"agents/no/AGENTS.md": "---\nname: No\ntitle: 2027\nskills: a, b\n---"}
    )

    assert package.company.values["description"] == "Bread before dawn, and cakes: to order.\n"
    assert package.company.kept["front"]["version"] == "1.10"
    assert package.items[Kind.SKILL]["sourdough"].values["description"] == "One.\nTwo.\n"
    assert package.items[Kind.AGENT]["baker"].body == "Knead.\n\n---\n\nBake."
    odd = package.items[Kind.AGENT]["no"].values
    assert (odd["name"], odd["title"], odd["skills"]) == ("No", "2027", ["a", "b"])


LAUGHS = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
CHAIN = {f"agents/a{n}/AGENTS.md": markdown(reportsTo=f"a{n - 1}") for n in range(60)}
REFUSED = [
    ({"../outside.md": "x"}, "../outside.md: This path leads out"),
    ({"agents/../../outside.md": "x"}, "agents/../../outside.md: This path leads out"),
    ({"/absolute.md": "x"}, "/absolute.md: This path leads out"),
    ({"C:\\absolute.md": "x"}, "absolute.md: This path leads out"),
    ({"agents/CEO/agents.md": "x"}, "agents/CEO/agents.md: Another file has this name"),
    ({".paperclip.yaml": LAUGHS}, ".paperclip.yaml:.*YAML bomb"),
    ({BAKER: f"---\n{LAUGHS}---\n"}, f"{BAKER}:.*YAML bomb"),
    ({".paperclip.yaml": "a: " + "[" * 100_000}, ".paperclip.yaml:1.*nest"),
    ({".paperclip.yaml": "a: !!python/name:os.getcwd x"}, ".paperclip.yaml:1.*tag"),
    ({".paperclip.yaml": "agents:\n  baker:\n    budgetMonthlyCents: -1"}, r"yaml \(baker\): budg"),
    ({BAKER: "---\nname: A\nname: B\n---\n"}, f"{BAKER}:3.*name is given twice"),
    ({BAKER: "---\nname: A\ntitle: Head: bread\n---\n"}, f"{BAKER}:3.*colon needs quotes"),
    ({BAKER: "---\nname: A\n"}, f"{BAKER}: The front matter has no end"),
    ({BAKER: markdown(name="x" * 201)}, f"{BAKER}: name"),
    ({BAKER: markdown(name="Bäcker").encode("cp1252")}, f"{BAKER}: This is not UTF-8"),
    ({BAKER: markdown(name="Baker").encode("utf-16")}, f"{BAKER}: This is not UTF-8"),
    ({BAKER: markdown(name="B", reportsTo="baker")}, f"{BAKER}: .*cycle: baker → baker"),
    ({"agents/ceo/AGENTS.md": markdown(name="H", reportsTo="baker")}, "AGENTS.md: .*cycle: .*ceo"),
    ({BAKER: ""}, f"{BAKER}: This file is empty"),
    (CHAIN, "agents/a51/AGENTS.md: This agent has more than 50 managers"),
    ({"big.txt": b"0" * 20 * 2**20}, "big.txt: .*zip bomb"),
    ({"big.txt": b"0" * 33 * 2**20}, "big.txt: Too large"),
]  # fmt: skip


@pytest.mark.parametrize(("files", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_a_bad_package_is_refused_by_the_name_of_its_file(files, message):
    with pytest.raises(BadFile, match=message):
        read_package(unzip(zipped(BAKERY | files)))


def test_what_is_no_package_is_named_as_such(tmp_path):
    two = paths(lambda path: f"a/{path}") | paths(lambda path: f"b/{path}")
    for attempt, message in (
        (lambda: read({"README.md": "Hello"}), "COMPANY.md: There is no such file"),
        (lambda: read(two), "a/COMPANY.md: There are several packages here, such as b/"),
        (lambda: unzip(zipped(BAKERY)[:-30]), "package.zip: This is not a zip file"),
        (lambda: from_path(tmp_path / "absent"), "absent: This cannot be read"),
    ):
        with pytest.raises(BadFile, match=message):
            attempt()


def test_a_link_is_refused_in_a_folder_a_zip_and_a_repository(tmp_path, repository):
    (tmp_path / "private").write_text("hush")
    folder = written(repository.folder, BAKERY)
    (folder / "notes.md").symlink_to(tmp_path / "private")
    repository.commit({})
    link = zipfile.ZipInfo("notes.md")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16

    for attempt in (
        lambda: from_path(folder),
        lambda: unzip(zipped(BAKERY | {link: "../private"})),
        lambda: from_git(repository.url),
    ):
        with pytest.raises(BadFile, match="notes.md: This is a symbolic link"):
            attempt()


def test_a_repository_is_read_at_a_branch_a_commit_or_a_folder(repository):
    first = repository.commit(paths(lambda path: f"shops/bakery/{path}"))
    repository.commit({"shops/bakery/LICENSE": "Changed.", "shops/other/COMPANY.md": "x"})
    whole = {path: as_bytes(content) for path, content in BAKERY.items()}

    assert from_git(f"{repository.url}#{first}:shops/bakery") == whole
    assert from_git(f"{repository.url}?ref=main&path=shops/bakery")["LICENSE"] == b"Changed."
    for address, message in (
        (f"{repository.url}#absent", "Git could not read it"),
        (f"{repository.url}-absent", "Git could not read it"),
        (f"{repository.url}#--upload-pack=x", "not the name of a branch"),
        (repository.url.replace("//", "//me:hush@"), "^Git address: .* no login"),
    ):
        with pytest.raises(BadFile, match=message):
            from_git(address)


def test_an_export_replaces_no_file_and_is_no_bomb(tmp_path):
    tree = {"COMPANY.md": b"x", "blobs/zeros": b"\0" * 20 * 2**20}
    assert unzip(to_zip(tree, "a")) == {f"a/{path}": content for path, content in tree.items()}
    with pytest.raises(BadFile, match="not empty"):
        to_folder(tree, written(tmp_path, {"mine.txt": "x"}))


TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=20)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**62), 2**62) | TEXT | st.floats(-1e9, 1e9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=150)
@given(st.dictionaries(TEXT, VALUES, max_size=4), TEXT)
def test_what_is_written_is_read_back(front, text):
    body = f"---\n{text.replace(chr(13), '')}."

    assert notation.split("file", notation.join(front, body)) == (front, body)
