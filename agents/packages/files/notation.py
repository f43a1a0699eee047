"""YAML and front matter.

Plain values are read as JSON would read them, so `no`, `1.10` and `2027-01-02` stay text. What
is written has one line a value, quoted as in JSON, which is all that upstream's reader knows.
"""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

import yaml
from django.utils.translation import gettext as _

from agents.packages.files.tree import BadFile, unix_text
from companies.base.api.wire import MAX_DEPTH, Json

# How many values and characters a file's aliases may repeat, in all.
MAX_REPEATED = 1_000_000
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_FRONT = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
# Text pasted from a web page has no-break spaces where YAML needs plain ones.
_LEAD = re.compile(r"^[ \xa0-]*+(?:[\w-]++:\xa0+)?", re.MULTILINE)
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class _Builder:
    """Builds values from the parser's events, which lets it stop at a limit."""

    def __init__(self, text: str) -> None:
        self.events = yaml.parse(text, Loader=yaml.CSafeLoader)
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.size = self.repeated = 0

    def document(self) -> Any:
        starts = (each for each in self.events if isinstance(each, yaml.NodeEvent))
        found = [value for event in starts if (value := self.value(event, 0)) is not None]
        if len(found) > 1:
            raise yaml.MarkedYAMLError(problem=_("there is more than one document"))
        return found[0] if found else {}

    def value(self, event: Any, depth: int) -> Any:
        if depth > MAX_DEPTH + 4:
            raise _fault(event, _("it is nested too deeply"))
        if isinstance(event, yaml.AliasEvent):
            return self._repeat(event)
        value: Any
        before = self.size
        self.size += 1
        if isinstance(event, yaml.ScalarEvent):
            self.size += len(event.value)
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(each, depth + 1) for each in self._children()]
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - before
        return value

    def _repeat(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            raise _fault(event, _("an alias has no anchor; put quotes round a leading *"))
        value, size = self.anchors[event.anchor]
        self.size, self.repeated = self.size + size, self.repeated + size
        if self.repeated > MAX_REPEATED:
            raise _fault(event, _("its aliases repeat too much, as in a YAML bomb"))
        return value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int) -> Json:
        own: Json = {}
        merged: Json = {}
        for key in self._children():
            if not isinstance(key, yaml.ScalarEvent) or "\0" in key.value:
                raise _fault(key, _("a key is not text; put quotes round a leading {"))
            if key.value in own:
                raise _fault(key, _("%(key)s is given twice") % {"key": key.value[:80]})
            value = self.value(next(self.events), depth)
            sources = value if isinstance(value, list) else [value]
            if key.value == "<<" and not key.style and all(isinstance(s, dict) for s in sources):
                for source in sources:
                    merged = source | merged
            else:
                own[key.value] = value
        return merged | own


def _fault(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


def _scalar(event: Any) -> Any:
    text = event.value
    if "\0" in text or (event.tag and not event.tag.endswith(":str")):
        raise _fault(event, _("a value has a tag or a NUL character"))
    if event.style or event.tag or len(text) > 30:
        return text
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    for kind in (int, float):
        try:
            number = kind(text)
        except ValueError:
            continue
        if str(number) == text and math.isfinite(number) and abs(number) < 2**63:
            return number
    return text


def load(path: str, text: str, lines_above: int = 0) -> Json:
    try:
        value = _Builder(_LEAD.sub(lambda lead: lead[0].replace("\xa0", " "), text)).document()
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}:{mark.line + 1 + lines_above}" if mark else path
        cause = getattr(error, "problem", None) or getattr(error, "reason", "")
        problem = _("This YAML cannot be read (%(cause)s). Correct it.") % {"cause": cause}
        if cause.startswith("mapping values"):
            problem += " " + _("Text with a colon needs quotes.")
        raise BadFile(where, problem) from error
    if not isinstance(value, dict):
        raise BadFile(path, _("Expected lines of the form `key: value`."))
    return value


def split(path: str, text: str) -> tuple[Json, str]:
    """The front matter and the body: what `join` was given."""
    front: Json = {}
    if match := _FRONT.match(text):
        front = load(path, match[1], text.count("\n", 0, match.start(1)))
        text = text[match.end() :].removeprefix("\n")
    elif text.lstrip().startswith("---"):
        raise BadFile(path, _("The front matter has no end. Add a line of --- after it."))
    return front, text.removesuffix("\n") if text.strip() else ""


def join(front: Json, body: str) -> str:
    return f"---\n{dump(front)}---\n" + (f"\n{unix_text(body)}\n" if body.strip() else "")


def dump(mapping: Json) -> str:
    return "".join(f"{line}\n" for line in _lines(mapping, ""))


def _lines(value: Json | list[Any], indent: str) -> Iterator[str]:
    is_list = isinstance(value, list)
    for key, item in enumerate(value) if isinstance(value, list) else value.items():
        lead = "-" if is_list else _key(str(key), indent)
        if item and isinstance(item, dict | list):
            yield indent + lead
            yield from _lines(item, indent + "  ")
        else:
            yield f"{indent}{lead} {_quoted(item)}"


def _key(key: str, indent: str) -> str:
    text = key if re.fullmatch(r"\w[\w.-]*", key) else _quoted(key)
    # YAML looks only so far ahead for a key's colon.
    return f"? {text}\n{indent}:" if len(text.encode()) > 1000 else f"{text}:"


def _quoted(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
