"""How providers word each cause, as patterns over `words_of` an error: lower case, names split up."""

import re

_LINK_PATH = re.compile(r"(https?://[\w.-]{1,80}+)[^\s\"')]*+")
_HEADER_NAME = re.compile(r"\b(?:x|anthropic-ratelimit)-[\w-]++", re.IGNORECASE)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[_-]")


def words_of(line: str) -> str:
    """`usage_limit`, `UsageLimit` and `usage-limit` become one phrase. Links and header names say nothing."""
    return _WORD_BREAK.sub(" ", _HEADER_NAME.sub("", _LINK_PATH.sub(r"\1", line))).lower()


def _any(*phrases: str) -> re.Pattern[str]:
    """Any of the phrases, from the start of a word. `…` stands for a few words of one sentence."""
    choices = "|".join(phrases).replace(" … ", r"\b(?:[^.\"]|\.\w){0,70}?\b")
    return re.compile(rf"(?<![a-z])(?:{choices})")


_SPENT = r"(?:exceed|exhaust|reach|hit\b|used up|deplet|spent\b|consumed|ran out|run out)"
_LONG = r"(?:hourly|daily|weekly|monthly|today's|(?:\d{1,2}|five|seven) ?(?:h|hours?|days?)\b)"

LARGER_THAN_THE_RATE = _any(r"request too large for … tokens per")
PASSING_LOOKALIKE = _any(
    r"websocket connection limit|(?:usage|user) unavailable|context (?:deadline|cancell?ed)",
    r"<title> ?(?:just a moment|attention required)",
)
BAD_PART = _any(
    r"(?:image|pdf|audio)s? … (?:exceeds?|too (?:large|big))|too many images|maximum of \d+ (?:pdf|image)",
    r"max (?:completion |output )?tokens\W{0,3}(?:is too large|\d+ > \d+|must be (?:less|at most|greater))",
    r"(?:tools?|name|call id)\W … too long",
)
OVERFLOW = _any(
    r"(?:prompt|input|conversation|messages?|context|history|request|payload|entity|body|content)"
    r"(?: length| size)? (?:is |are |was )?too (?:long|large|big)",
    r"(?:exceed\w{0,3}|longer than|greater than|larger than|too (?:long|large) for|fit|over|beyond)"
    r" … (?:context (?:length|window|size|limit)|max(?:imum)? (?:model|sequence) len|model token limit)",
    r"context (?:length|window|size|limit) … (?:exceed|full|reached|overflow)|context overflow",
    r"max(?:imum)? (?:context|prompt|input) (?:length|size) (?:is|of)|configured context size",
    r"reduce the length of the (?:messages|prompt)",
    r"(?:prompt|input|body) (?:(?:token count|tokens|length|size) … )?exceeds?\b(?! your)",
    r"range of input length|too many (?:input|prompt|total text)|inputs\W{1,2}tokens … must be <",
    r"(?:输入|上下文|prompt).{0,10}(?:超长|过长)",
)
TOO_MANY_TOKENS = _any(
    r"too many tokens|token limit|tokens? … exceeds? the (?:limit|max)",
    r"(?:conversation|prompt|history) … \d{1,9}k? (?:of|>|/) \d{1,9}k? tokens",
)
OUT_OF_MONEY = _any(
    r"(?:insufficient|not enough|no|out of|negative|zero) (?:(?:account|remaining|more|available|prepaid) )?"
    r"(?:balance|credits?|funds|budget|extra usage)\b",
    rf"(?:credits?|balance|funds|wallet) … (?:too low|insufficient|empty|not enough|{_SPENT})",
    r"(?:requires? more|have any|used all (?:\w{1,10} ){0,2}|(?:exhausted|depleted|exceeded) your"
    r" (?:\w{1,10} ){0,2}) ?credits|positive balance|can only afford|arrear|overdue|unpaid (?:invoice|bal)",
    r"billing (?:hard limit|not active|error|disabled|issue)|requires billing|enable billing",
    r"billing … (?:not enabled|is disabled|closed|inactive)|payment (?:failed|declined|is past)|past due",
    r"(?:subscription|plan|trial|package) (?:has |is )?(?:expired|ended|inactive|lapsed|over\b(?! ))",
    r"no active subscription|余额不足|欠费",
)
QUOTA_OF_MONEY = _any(r"insufficient (?:user )?quota|exceeded current quota|check your plan and billing")
GOOGLE_QUOTA = _any(r"resource exhausted|quota exceeded for|ai\.google\.dev|googleapis|allocated quota")
SPENDING = _any(
    r"(?:spend(?:ing)?|credit|key|cost) (?:limit|cap)",
    rf"budget … {_SPENT}|{_SPENT}\w{{0,3}} … budget\b(?! tokens)",
    r"payment (?:required|method)|recharge|top up|(?:add|buy|purchase) (?:more )?(?:credits|funds)",
)
LONG_WINDOW = _any(
    rf"{_LONG} (?:[\w.]{{1,12}} ){{0,4}}"
    r"(?:limit|quota|allowance|cap\b|allocation|usage|budget|tokens|requests|messages)",
    r"(?:per|each|this|for the|a) (?:hour|day|week|month)\b(?<!in a day)|per 86400|by day|[tr]p[dh]\b",
    r"(?:calls|requests|tokens) ?/ ?(?:hour|day|month)|for today",
)
LIMIT = _any(r"limit|quota|allowance|allocation|cap\b|too many|throttl|ratelimit", r"used (?:all|100%)", _SPENT)
SHORT_WINDOW = _any(
    r"per (?:min|sec)|(?:this|each) minute|[tr]p[ms]\b|[io]tpm\b|qp[sm]\b|by minute",
    r"concurren|parallel requests|(?:calls|requests|tokens) ?/ ?(?:min|sec)",
)
ALLOWANCE = _any(
    r"(?:usage|session|plan|subscription|message|free tier|opus|sonnet) (?:limit|cap\b)|allowance",
    r"(?:hit|reached) your (?:\w{1,12} )?limit|limit reached\W{1,5}resets",
    r"premium requests?|out of (?:free )?(?:usage|messages)",
    r"(?:free (?:usage|tier|messages)|usage) (?:\w{1,5} ){0,4}(?:exceeded|exhausted|used up)",
    r'code"?: ?"?13(?:04|08|10)\b|.{0,9}使用上限',
)
QUOTA = _any(
    rf"quota … {_SPENT}|{_SPENT}\w{{0,3}} … quota|(?:no|out of) quota|quota will (?:reset|refresh)",
)
VAGUE_QUOTA = _any(r"check quota|rate ?limit|quota exceeded for|ai\.google\.dev|allocated quota|throttl")
OVERLOAD = _any(
    r"overload|(?:at|over|no|out of|insufficient) capacity|capacity exhausted|high (?:demand|load|traffic)",
    r"(?:servers?|service|system|model|engine) (?:\w{1,10} ){0,2}busy|heavy load",
)
THROTTLE = _any(
    r"rate ?limit|too many (?:\w{1,12} )?(?:requests|connections|calls)|throttl",
    r"slow down|too (?:quickly|fast)|cool(?:ing)? ?down",
    r"resource (?:has been )?exhausted|request (?:rate|limit)|too frequent|.{0,9}(?:频率|并发|限流)",
)
REFUSAL = _any(
    r"content (?:filter|policy|management|moderation|exists risk)|moderation|flagged|usage polic|guardrail",
    r"(?:stopped with|finish reason|stop reason|block reason)\W{1,4}"
    r"(?:sensitive|safety|refusal|recitation|prohibited|blocklist|spii)",
    r"(?:inappropriate|unsafe|sensitive|prohibited) content",
    r"data inspection failed|safety (?:system|filter|reas)",
)
BAD_CREDENTIALS = _any(
    r"(?:invalid|incorrect|missing|no|bad|wrong|expired|revoked|malformed) (?:\w{1,14} ){0,2}"
    r"(?:api ?key|credentials?|(?:access|auth|bearer|refresh|oauth|security) token|authori[sz]ation|auth\b)",
    r"(?:api ?key|credentials?|(?:access|auth\w{0,10}|bearer|refresh|oauth|security|sso|ide) token)"
    r" … (?:invalid|expired|revoked|missing|required|not (?:valid|found|set|provided)|disabled|leaked)",
    r"token (?:has |is )?(?:expired|revoked)|expired token|invalid (?:grant|token\W)|unauthori[sz]ed",
    r"unauthenticated|authentication (?:error|fail|required)|not (?:authenticated|logged in|signed in)",
    r"/login\b|(?:log|sign)(?:ging|ing)? ?in (?:again|to continue)|please (?:re ?)?(?:log|sign) ?in",
    r"re ?authenticate|(?:load|resolve) … credentials|(?:login|sign in) (?:has |is )?(?:expired|required)",
    r"(?:organization|account|workspace) (?:has been |is |was )?(?:disabled|deactivated|suspended|banned)",
    r"(?:failed to|could not|unable to) refresh|token refresh fail|unrecognized client|no models available"
    r"|unknown provider|provider is not configured",
)
FORBIDDEN = _any(r"forbidden|permission (?:denied|error)|access denied|not authori[sz]ed|have access to")
NETWORK = _any(
    r"fetch failed|e(?:conn\w{5,7}|timedout|notfound|pipe|ai again)\b|socket hang up|timed? ?out",
    r"(?:network|connection) (?:error|reset|refused|closed|lost)|failed, reason:",
)
SERVER_FAULT = _any(r"temporarily unavailable|internal (?:server )?error|(?:is|still) loading|loading model")
BAD_REQUEST = _any(
    r"invalid (?:request|argument|param|value|schema|model|type|prompt|input)|bad request|unprocessable",
    r"must (?:not )?(?:be|have|contain|start|end)\b|cannot be empty",
    r"(?:field|is) required|not permitted",
    r"validation (?:error|exception)",
    r"(?:unknown|unrecognized|unexpected) (?:model|param|field|request arg|role)",
    r"model … (?:not found|not exist|decommissioned|deprecated|retired)|no (?:such model|model selected)",
    r"no endpoints found|not a valid model|unsupported|not supported|(?:does not|doesn't) support",
    r"not available on … plan|no api provider|tool (?:use|result) … (?:without|must)|roles must alternate",
)
