"""Reading a list of goals from Markdown."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter

from markdown_it import MarkdownIt
from markdown_it.token import Token
from msgspec import Struct

from pi_dogged.domain.events.batch import GoalList, PlannedGoal
from pi_dogged.domain.events.branch import Check
from pi_dogged.domain.inputs.command_parser import BadCheckError, named_check, validated
from pi_dogged.domain.structs import replace
from pi_dogged.domain.text.units import paragraphs, shorten

_OPENING = re.compile(r"\s*(?:(?:[-*+]|\d+[.)])\s+(?:\[ ?\]\s+)?)?")
_DIRECTIVE = re.compile(r"(?i)(\*\*|__|)(checks?|after) ?(?:\1:|:\1)(.*)")
MAX_GOALS = 1000
MAX_BYTES = 4 * 2**20
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n(?:[ \t-].*\n)*?)+---\n")
_ITEM_MARKER = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s*")
_CHECKBOX = re.compile(r"^\[([ xX]?)\]\s+")


class Directive(Struct, frozen=True):
    word: str  # As it was written.
    value: str

    @property
    def is_check(self) -> bool:
        return self.word.lower() != "after"

    @property
    def is_certain(self) -> bool:
        """Else it may be a sentence, such as "After: the page loads at once"."""
        return self.word in ("check", "after") or bool(re.match(r"\S+=", self.value))


def directive_in(line: str) -> Directive | None:
    text = _OPENING.sub("", line, count=1).rstrip()
    if text.endswith("-->") and " <!--" in text:
        text = text.rpartition(" <!--")[0].rstrip()
    found = _DIRECTIVE.fullmatch(re.sub(r"^`([^`]+)`$", r"\1", text))
    return Directive(found[2], found[3].strip()) if found else None


def with_checks_joined(lines: Sequence[str]) -> list[str]:
    """A check goes on after a backslash, as in a shell. Every line keeps its number."""
    joined = list(lines)
    for start in range(len(joined)):
        number = start + 1
        if joined[start].endswith(" \\") and (found := directive_in(joined[start])) and found.is_check:
            parts = [joined[start]]
            while parts[-1].endswith(" \\") and _goes_on(joined[number : number + 1]):
                parts.append(joined[number].lstrip())
                joined[number], number = "", number + 1
            joined[start] = " ".join(part.removesuffix(" \\") for part in parts)
    return joined


def _goes_on(following: Sequence[str]) -> bool:
    return any(line.strip() and not directive_in(line) and not re.match(r"#|[-*+] ", line) for line in following)


class GoalListError(Exception):
    def __init__(self, line: int | None, problem: str) -> None:
        super().__init__(f"line {line}: {problem}" if line else problem)


class _MisspeltTitleError(GoalListError):
    pass


class _Section(Struct):
    title: str
    start: int  # Lines count from 0 here.
    body: range
    done: bool = False


def read_goal_list(text: str) -> GoalList:
    text = re.sub(r"\r\n?", "\n", text).replace("\N{NO-BREAK SPACE}", " ")
    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    lines, tokens = text.split("\n"), _parse(text)
    _refuse_open_blocks(tokens, lines)
    sections = list(_headed_sections(tokens, len(lines))) or list(_listed_sections(tokens, lines))
    if (number := sum(not section.done for section in sections)) > MAX_GOALS:
        raise GoalListError(None, f"it has {number:,} goals, and a batch holds at most {MAX_GOALS:,}")
    if not number:
        problem = "every goal is ticked" if sections else "it has no goals. Give each a ## heading, or a list item"
        raise GoalListError(None, problem)
    reader = _Reader(lines, tokens, sections)
    titles = [token for token in tokens if token.type == "heading_open" and token.tag == "h1"]
    taken = {n for section in sections for n in range(section.start, section.body.stop)}
    taken |= {n for token in titles for n in _lines_of(token)}
    shared = reader.goal("", -1, [n for n in range(len(lines)) if n not in taken])
    goals = [reader.goal(section.title, section.start, section.body) for section in sections if not section.done]
    _refuse_flaws(goals, shared)
    title = _as_text(tokens[tokens.index(titles[0]) + 1].content) if titles else ""
    return GoalList(title, shared.text, tuple(replace(goal, checks=shared.checks + goal.checks) for goal in goals))


def _parse(text: str) -> list[Token]:
    text = re.sub(r"(?m)^##(?=\w)", "## ", text)  # Markdown wants the space, and people leave it out.
    text = re.sub(r"(?m)^( *)<(?!!--)", r"\1&lt;", text)  # A tag would hide the headings up to the next blank line.
    return MarkdownIt("commonmark").disable("inline").parse(text)


def _refuse_open_blocks(tokens: Sequence[Token], lines: Sequence[str]) -> None:
    """One that is never closed would swallow goals and checks without a word."""
    for token in (token for token in tokens if token.type in ("fence", "html_block")):
        first, *inside = _lines_of(token)
        is_fence = token.type == "fence"
        if _has_closing_fence(token, lines) if is_fence else "-->" in token.content:
            continue
        if hidden := next((n for n in inside if re.match(r"##(?!#)|[-*+] ", lines[n]) or directive_in(lines[n])), None):
            what = "code block" if is_fence else "comment"
            raise GoalListError(first + 1, f"this {what} is never closed, so it hides line {hidden + 1}")


def _has_closing_fence(token: Token, lines: Sequence[str]) -> bool:
    return len(span := _lines_of(token)) > 1 and lines[span[-1]].lstrip(" \t>").startswith(token.markup)


def _lines_of(token: Token) -> range:
    return range(*token.map) if token.map else range(0)


def _headed_sections(tokens: Sequence[Token], end: int) -> Iterator[_Section]:
    places = [i for i, t in enumerate(tokens) if t.type == "heading_open" and t.tag in ("h1", "h2") and not t.level]
    if any(tokens[place].markup == "##" for place in places):  # Then a --- is a divider, and underlines nothing.
        places = [place for place in places if tokens[place].markup != "-"]
    ends = [*(_lines_of(tokens[place]).start for place in places[1:]), end]
    for place, stop in zip(places, ends, strict=False):
        if tokens[place].tag == "h2":
            heading = _lines_of(tokens[place])
            yield _section(tokens[place + 1].content, heading.start, range(heading.stop, stop))


def _listed_sections(tokens: Sequence[Token], lines: Sequence[str]) -> Iterator[_Section]:
    for item in (_lines_of(token) for token in tokens if token.type == "list_item_open" and token.level == 1):
        yield _section(_ITEM_MARKER.sub("", lines[item.start]), item.start, item[1:])


def _section(title: str, start: int, body: range) -> _Section:
    box = _CHECKBOX.match(title)
    title = " ".join(_CHECKBOX.sub("", title).split())
    is_struck_out = bool(re.fullmatch(r"~~[^~]+~~", title))
    return _Section(title, start, body, is_struck_out or bool(box and box[1].strip()))


def _as_text(markdown: str) -> str:
    """A title as people would name it: with no marks of emphasis or code."""
    return " ".join(re.sub(r"[`*_\"“”]|~~", "", markdown).split())


def _key(title: str) -> str:
    return _as_text(title).casefold().rstrip(".")


def _is_code(token: Token) -> bool:
    """Markdown takes any indented lines for code, and people indent their checks."""
    if token.type == "code_block":
        return not all(directive_in(line) for line in with_checks_joined(token.content.split("\n")) if line.strip())
    return token.type == "fence"


class _Reader:
    def __init__(self, lines: Sequence[str], tokens: Sequence[Token], sections: Sequence[_Section]) -> None:
        self._code = {n for token in tokens if _is_code(token) for n in _lines_of(token)}
        joined = with_checks_joined(lines)
        self._lines = [line if n in self._code else joined[n] for n, line in enumerate(lines)]
        comments = (
            token for token in tokens if token.type == "html_block" and token.content.lstrip().startswith("<!--")
        )
        self._hidden = {n for token in comments for n in _lines_of(token)}
        self._places: dict[str, int | None] = {_key(each.title): None for each in sections if each.done}
        to_do = [section for section in sections if not section.done]
        for place, section in enumerate(to_do):
            if not section.title:
                raise GoalListError(section.start + 1, "this goal has no title")
            found = directive_in(section.title)
            if found and found.is_certain and ("=" in found.value or not found.is_check):
                raise GoalListError(section.start + 1, f"this {found.word}: would be a goal. Indent it under its goal")
            if (other := self._places.get(_key(section.title))) is not None:
                problem = f'the title "{shorten(section.title, 80)}" is also on line {to_do[other].start + 1}'
                raise GoalListError(section.start + 1, problem)
            self._places[_key(section.title)] = place
        self._titles = {_key(section.title): section.title for section in sections}

    def goal(self, title: str, start: int, body: Sequence[int]) -> PlannedGoal:
        prose, checks, after = list[str](), list[Check](), list[int]()
        for number in (n for n in body if n not in self._hidden):
            found = None if number in self._code else directive_in(self._lines[number])
            try:
                if not found:
                    prose.append(self._lines[number])
                elif found.is_check:
                    checks.append(_check(found.value, number + 1, checks))
                elif title:
                    after += self._named(found.value, number + 1)
                else:
                    raise GoalListError(number + 1, "this after: belongs to no goal. Put it under one")
            except GoalListError as error:
                if isinstance(error, _MisspeltTitleError) or (found and found.is_certain):
                    raise
                prose.append(self._lines[number])
        text = paragraphs(title, re.sub(r"\n\s*\n", "\n\n", "\n".join(prose)).strip("\n").rstrip())
        return PlannedGoal(title, text, start + 1, tuple(checks), tuple(dict.fromkeys(after)))

    def _named(self, names: str, line: int) -> list[int]:
        """Titles are parted by commas, and may hold some too. A ticked goal needs no waiting for."""
        parts, found = names.split(","), []
        while parts:
            sizes = range(min(len(parts), 20), 0, -1)
            if not (size := next((n for n in sizes if _key(",".join(parts[:n])) in self._places), None)):
                raise self._unknown(parts[0], line)
            found.append(self._places[_key(",".join(parts[:size]))])
            parts = parts[size:]
        return [place for place in found if place is not None]

    def _unknown(self, name: str, line: int) -> GoalListError:
        problem, key = f'no goal is titled "{shorten(name, 80)}"', _key(name)
        if all(each in self._titles for each in key.split(" and ")):
            return _MisspeltTitleError(line, f"{problem}. Part several titles with commas")
        if close := get_close_matches(key[:200], self._titles, 1, 0.75):
            return _MisspeltTitleError(line, f'{problem}. The nearest is "{shorten(self._titles[close[0]], 80)}"')
        return GoalListError(line, problem)


def _check(text: str, line: int, earlier: Sequence[Check]) -> Check:
    try:
        name, command = named_check(re.sub(r"^(\S+?=|)`([^`]+)`$", r"\1\2", text), "check:")
    except BadCheckError as error:
        raise GoalListError(line, str(error)) from None
    if any(check.name == name for check in earlier):
        raise GoalListError(line, f'the check "{name}" is given twice')
    return Check(name, command)


def _refuse_flaws(goals: Sequence[PlannedGoal], shared: PlannedGoal) -> None:
    for goal in goals:
        if (start := validated("goal start", "runner", text=paragraphs(goal.text, shared.text))).verb == "invalid":
            raise GoalListError(goal.line, start.text.removeprefix("Refused: ").rstrip("."))
    try:
        TopologicalSorter({place: goal.after for place, goal in enumerate(goals)}).prepare()
    except CycleError as error:
        circle = [goals[place] for place in reversed(error.args[1])]
        titles = " after ".join(f'"{shorten(goal.title, 40)}"' for goal in circle[:10])
        raise GoalListError(circle[0].line, f"these goals form a cycle: {titles}") from None
