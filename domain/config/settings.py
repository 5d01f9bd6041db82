"""The settings, and how values from files, the environment and flags are laid over the defaults."""

import json
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, get_type_hints

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from pi_dogged.domain.structs import replace

_HUGE = 10**15  # Keeps out infinity, and numbers that no timer or database holds.
Count = Annotated[int, Meta(ge=1, le=_HUGE, description="a whole number of at least 1")]
Natural = Annotated[int, Meta(ge=0, le=_HUGE, description="a whole number, 0 or more")]
Amount = Annotated[float, Meta(gt=0, le=_HUGE, description="a number above 0")]
Switch = Annotated[bool, Meta(description="true or false")]
Shell = Annotated[str, Meta(pattern=r"^[^\x00]*$", description="a shell command")]
ReviewMode = Annotated[Literal["doubts", "always", "never"], Meta(description='"doubts", "always" or "never"')]
Model = Annotated[str, Meta(pattern=r"^[^/\s]+/\S+$", description='a "provider/model" name')]
Models = Annotated[
    tuple[Model, ...],
    Meta(description='a list of "provider/model" names'),
]
Paths = Annotated[
    tuple[Annotated[str, Meta(pattern=r"^(/|~/|~$)[^\x00]*$")], ...], Meta(description="a list of absolute paths")
]
Variables = Annotated[
    tuple[Annotated[str, Meta(pattern=r"^\w+$")], ...], Meta(description="a list of names of environment variables")
]

OPENING_KEYS = ("writable", "readable", "passEnv")  # Each source adds to these.
DEFAULT_REVIEW: ReviewMode = "always"


class GauntletSettings(Struct, frozen=True, rename="camel"):
    """Those of gauntlet.json."""

    max_iterations: Count = 10
    check_timeout_ms: Count = 300_000
    max_tokens: Count | None = None
    max_cost_usd: Amount | None = None
    max_duration_ms: Count | None = None
    stuck_after: Natural = 3
    parallel: Switch = False
    fresh_context: Switch = False
    notify_command: Shell | None = None
    tool_timeout_ms: Count | None = None
    evidence: Switch = True
    baseline: Switch = False
    allow_failing: Switch = False
    review: ReviewMode | UnsetType = UNSET  # Unset, a goal keeps the default that it began under.
    review_model: Model | None = None
    sandbox: Switch | None = None  # Unset, it is on for unattended work, and off in the user's own Pi.
    writable: Paths = ()
    readable: Paths = ()
    pass_env: Variables = ()


class Settings(GauntletSettings, frozen=True):
    """With those of watchdog.json."""

    enabled: Switch = True
    base_delay_ms: Count = 1000
    max_delay_ms: Count = 30_000
    slow_delay_ms: Count = 900_000
    give_up_after_ms: Count | None = None
    fallback_models: Models = ()


KEYS: tuple[str, ...] = Settings.__struct_encode_fields__
GAUNTLET_KEYS: tuple[str, ...] = GauntletSettings.__struct_encode_fields__
WATCHDOG_KEYS = tuple(key for key in KEYS if key not in GAUNTLET_KEYS)
_FIELDS = dict(zip(KEYS, Settings.__struct_fields__, strict=True))
WATCHDOG_FIELDS = tuple(_FIELDS[key] for key in WATCHDOG_KEYS)
_SWITCH_WORDS = {"on": "true", "yes": "true", "off": "false", "no": "false"}


class Given(Struct, frozen=True):
    """A value that someone gave for a key. `as_text` marks the environment's and the command line's."""

    source: str
    key: str
    value: object
    as_text: bool = False


class BadValueError(ValueError):
    """Its text completes a sentence that starts with the key."""


def variable_name(key: str) -> str:
    return ("PI_GAUNTLET_" if key in GAUNTLET_KEYS else "PI_WATCHDOG_") + _FIELDS[key].upper()


def from_file(source: str, values: Mapping[str, object], keys: Iterable[str]) -> tuple[list[Given], list[str]]:
    """A file's values for `keys`, and a problem for each other key in it."""
    known = tuple(keys)
    given = [Given(source, key, value) for key, value in values.items() if key in known]
    return given, [f"{source}: {problem}" for problem in unknown_keys(values, known)]


def from_environment(environment: Mapping[str, str]) -> list[Given]:
    names = {key: variable_name(key) for key in KEYS}
    return [Given(name, key, environment[name], True) for key, name in names.items() if environment.get(name)]


def overlay(base: Settings, given: Iterable[Given]) -> tuple[Settings, list[str]]:
    """Later values win. A bad one changes nothing and is named with its source."""
    changes: dict[str, Any] = {}
    problems: list[str] = []
    for item in given:
        if item.key not in KEYS:
            problems += (f"{item.source}: {problem}" for problem in unknown_keys([item.key], KEYS))
            continue
        field = _FIELDS[item.key]
        try:
            value = _from_text(item.key, str(item.value)) if item.as_text else item.value
            kind = get_type_hints(Settings, include_extras=True)[field]
            value = checked(value, kind, strict=not item.as_text)
            earlier = changes.get(field, getattr(base, field))
            changes[field] = tuple(dict.fromkeys((*earlier, *value))) if item.key in OPENING_KEYS else value
        except BadValueError as error:
            problems.append(f"{item.source}: {item.key} {error}")
    return replace(base, **changes), problems


def merged_flags(earlier: Mapping[str, str], later: Mapping[str, str]) -> dict[str, str]:
    added = {key: f"{earlier[key]},{later[key]}" for key in OPENING_KEYS if key in earlier and key in later}
    return {**earlier, **later, **added}


def checked(value: object, kind: Any, *, strict: bool = True) -> Any:
    """Convert `value` to one of the annotated types above, or say what was expected."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # JSON has one kind of number: 6e4 is whole.
    try:
        return msgspec.convert(value, kind, strict=strict)
    except msgspec.ValidationError:
        described = kind if hasattr(kind, "__metadata__") else kind.__args__[0]
        shown = json.dumps(value, ensure_ascii=False)[:60]
        raise BadValueError(f"must be {described.__metadata__[0].description}, not {shown}") from None


def unknown_keys(found: Iterable[str], known: tuple[str, ...]) -> list[str]:
    return [_unknown(key, known) for key in found if key not in known and key != "$schema"]


def _unknown(key: str, known: tuple[str, ...]) -> str:
    import difflib  # Off the start-up path.

    by_case = {name.lower(): name for name in known}
    if near := difflib.get_close_matches(key[:60].lower(), by_case, n=1):
        return f'unknown key "{key[:60]}"; did you mean "{by_case[near[0]]}"?'
    return f'unknown key "{key[:60]}"; the keys are {", ".join(known)}'


def _from_text(key: str, text: str) -> object:
    word = text.strip().lower()
    if key in ("fallbackModels", *OPENING_KEYS):
        return [name.strip() for name in text.split(",") if name.strip() and word != "none"]
    if key == "notifyCommand":
        return text
    if key == "sandbox" or isinstance(getattr(Settings(), _FIELDS[key]), bool):
        return _SWITCH_WORDS.get(word, word)
    return None if word == "none" else text.strip()
