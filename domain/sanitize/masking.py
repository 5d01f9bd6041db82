"""Hides key-shaped strings, and leaves hashes, ids, paths and code as they are.

Every pattern starts at a word's edge or a fixed prefix and never rescans a run, so time is linear.
"""

import re
from collections.abc import Callable
from functools import cache

MASK = "[masked]"

_TAIL = r"[A-Za-z0-9_-]"
_HAS_DIGIT_OR_CAPITAL = r"(?=[a-z_-]{0,40}+[A-Z0-9])"
_KEY_SHAPES = (
    rf"sk-{_HAS_DIGIT_OR_CAPITAL}(?:{_TAIL}{{32,}}+|(?:[a-z0-9]{{1,10}}-){{0,3}}[A-Za-z0-9_]{{16}}{_TAIL}*+)",
    rf"sk-(?:ant|proj|or|svcacct)-{_TAIL}{{8,}}+|sk-[a-z]{{20,}}+",
    rf"(?:AIza|GOCSPX-|ya29\.(?:[a-z]\.)?|1//0|pypi-Ag|nvapi-|tgp_v1_|ATATT|gl(?:pat|rt|dt|ptt)-){_TAIL}{{16,}}+",
    r"(?:gsk_|xai-|hf_|csk-|pplx-|r8_|fw_|npm_|gh[pousr]_|whsec_|dop_v1_|shpat_|sbp_)[A-Za-z0-9]{20,}+",
    r"github_pat_\w{20,}+|[sr]k_(?:live|test)_[A-Za-z0-9]{10,}+",
    rf"(?:xox[abeprs]|xapp)-{_TAIL}{{10,}}+|SG\.{_TAIL}{{20,}}+\.{_TAIL}{{20,}}+",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b|(?:ABSK|bedrock-api-key-)[A-Za-z0-9+/=]{30,}+",
    rf"eyJ{_TAIL}{{8,}}+\.{_TAIL}{{2,}}+\.{_TAIL}*+",
    r"[0-9a-f]{32}\.[A-Za-z0-9]{16}(?![\w.])",  # Z.ai
)
# In quoted JSON the letter of an escape, as in "\nsk-…", touches the key. So does the end of a colour code.
_EDGE = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=[\d\[][mK]))"
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^\[-]|-(?!----)){0,20000}+-----END [A-Z ]{0,40}-----|"
    r"(?:(?:\s|\\++[nr])++[A-Za-z0-9+/=]{16,}+)++)"
)
_SCHEME = rf"{_EDGE}(?P<name>(?i:bearer|basic|authorization: token)) {{1,3}}(?=(?P<secret>[\w.~+/-]{{6,}}+=*+))"
_URL_PASSWORD = r"://[^\s:/@\"'\[]{0,100}+:(?P<secret>(?:[^\s/@\"']{1,200}+(?:@(?=[^\s/@\"']{0,200}+@))?){1,4})@"
_CURL_PASSWORD = r"\bcurl [^\n]{0,200}?(?:-u|--user) [\"']?[\w.@-]{1,80}+:(?P<secret>[^\s\"']{1,200}+)"
_WEBHOOK = r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/(?P<secret>[\w/-]{20,}+)"

_SECRET_WORD = r"(?i:key|token|secret|pass(?:word|wd|phrase)?|pwd|credentials?|signature)"
_BARE = r"""[^\s"'`\\,;&()\[\]{}<>]"""
# Only a bare value's start is looked at, since many names can share one long run: "key=key=key=…".
_VALUE = (
    r"""(?P<quote>\\{0,7}["'])(?P<quoted>[^"'\\\n]{1,4000}+)(?P=quote)"""
    rf"""|(?:\\{{0,7}}["'])?(?![=:])(?P<bare>{_BARE}{{1,80}}+)(?P<call>[(\[])?"""
)
_ASSIGNMENT = (
    rf"(?<![\w-])(?=[\w-]++[\\\"' \t:=])(?P<name>[\w-]{{0,60}}?{_SECRET_WORD}(?i:[_-]base|[_-]?\d)?)"
    rf"""(?P<sign>\\{{0,7}}["']?[ \t]{{0,9}}[:=][ \t]{{0,9}}| (?!-))(?={_VALUE})"""
)
_PASSWORD_NAME = r"(?i:pass(?:word|wd|phrase)|[_-](?:pass|pwd)|secret)$"
_CREDENTIAL_NAME = (
    r"(?i:(?:api|access|secret|private|auth|refresh|session|bearer|license|master|signing|account)"
    r"[_-]?(?:key|token)$)|^[A-Z0-9_]*(?:_KEY|TOKEN)$|^--(?:[a-z-]*-)?token$"
)
_ORDINARY_NAME = r"(?i:(?:cache|primary|foreign|sort|partition|idempotency|public|object|page)[_-]?(?:key|token)$)"
_PLACEHOLDER = (
    r"[$%<{*~].*|\.+|\w+://.*|\.{1,2}/.*|(?:/[\w.-]{1,24})*/[a-z0-9_.-]+"
    r"|(?i:none|null|nil|undefined|true|false|str|string|bytes|required|missing|invalid|expired"
    r"|is|or|and|to|flag|option|argument)\W?"
)
_QUANTITY = r"\d{1,13}(?:\.\d+)?|(?:\d{1,6}(?:\.\d+)?(?:ms|[dhms]))+\.?|\d{4}-\d\d-\d\d[\dTZ:.+-]*"
_REFERENCE = r"[A-Za-z_]+\d?(?:[.?!]+[A-Za-z_]+\d?)*[.:!?]?"
_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{40}|[0-9a-f]{64}|req_\w+"

_CODE = re.compile(r"\x1b\[[0-?]*+[ -/]*+[@-~]|\x1b\(B")

_Span = tuple[int, int]


def mask(text: str) -> str:
    """The text with each secret replaced by `MASK`. Masking it again changes nothing."""
    if "\x1b" in text:
        text = "\n".join(map(_bare_if_secret, text.split("\n")))
    return _mask(text)


def _bare_if_secret(line: str) -> str:
    """Escape codes in or around a secret would hide it from the patterns, and not from a reader."""
    bare = _CODE.sub("", line)
    return bare if bare != line and _mask(bare) != bare else line


def _mask(text: str) -> str:
    for pattern, secret_of in _rules():
        kept, position = [], 0
        for found in pattern.finditer(text):
            if found.start() >= position and (span := secret_of(found)):
                kept.append(text[position : span[0]])
                position = span[1]
        text = MASK.join([*kept, text[position:]])
    return text


def keys_in(text: str) -> list[str]:
    """Those that are known by their own shape, whatever stands beside them."""
    return [found[0] for pattern, _ in _rules()[:2] for found in pattern.finditer(text)]


@cache
def _rules() -> list[tuple[re.Pattern[str], Callable[[re.Match[str]], _Span | None]]]:
    return [
        (re.compile(_PRIVATE_KEY), lambda found: found.span()),
        (re.compile(f"{_EDGE}(?:{'|'.join(_KEY_SHAPES)})"), lambda found: found.span()),
        (re.compile(_URL_PASSWORD), _literal),
        (re.compile(_CURL_PASSWORD), _literal),
        (re.compile(_WEBHOOK), _literal),
        (re.compile(_SCHEME), _scheme_value),
        (re.compile(_ASSIGNMENT), _named_value),
    ]


def _literal(found: re.Match[str]) -> _Span | None:
    return None if found["secret"][0] in "${<*" else found.span("secret")


def _scheme_value(found: re.Match[str]) -> _Span | None:
    """A value, as opposed to prose such as "Bearer token" or "Basic authentication" alone."""
    value = found["secret"].rstrip(".")
    is_base64 = len(value) % 4 == 0 and re.fullmatch(r"(?=.+[A-Z])(?=.*[a-z])[A-Za-z0-9+/]+=*", value[:200])
    is_token = found["name"].lower() != "basic" and (len(value) >= 20 or re.search(r"\d", value))
    return (found.start("secret"), found.start("secret") + len(value)) if is_base64 or is_token else None


def _named_value(found: re.Match[str]) -> _Span | None:
    """The surer the name, the less the value has to look like a secret."""
    group = "quoted" if found["quoted"] else "bare"
    name, value, sign = found["name"], found[group][:200], found["sign"]
    is_flag = name.startswith("--")
    if (sign == " " and not is_flag) or found["call"] or MASK in value or len(value) < 3:
        return None
    if re.fullmatch(_PLACEHOLDER, value) or re.search(_ORDINARY_NAME, name):
        return None
    # In a shell's NAME=value and --flag value, a bare word is the value itself and not a variable.
    in_shell = is_flag or (sign == "=" and name.isupper())
    is_literal = group == "quoted" or in_shell or not re.fullmatch(_REFERENCE, value)
    if re.search(_PASSWORD_NAME, name):
        is_secret = is_literal or (sign == "=" and value.isalnum() and value.lower() not in name.lower())
    elif re.fullmatch(_QUANTITY, value):
        is_secret = False
    elif re.search(_CREDENTIAL_NAME, name):
        is_secret = (is_literal and len(value) >= 6 and " " not in value) or _looks_random(value)
    else:
        is_secret = _looks_random(value) and not re.fullmatch(_ID, value)
    if not is_secret:
        return None
    rest = re.compile(f"{_BARE}++").match(found.string, found.end(group))
    return found.start(group), rest.end() if rest else found.end(group)


def _looks_random(value: str) -> bool:
    runs = re.findall(r"[A-Za-z0-9+/]{12,}", value)
    return " " not in value and any(len(re.findall(r"\d[A-Za-z]|[A-Za-z]\d", run)) >= 3 for run in runs)
