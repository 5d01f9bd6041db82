"""What a sentence can say is wrong: a subject with a complaint, in either order, or a term that is both."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cache

from pi_dogged.domain.provider_errors import vocabulary as v

Cause = Callable[[str], bool]

# Characters between a subject and its complaint.
_ADJACENT, _NEAR, _FAR = 14, 45, 160


@cache
def _compiled(words: str) -> re.Pattern[str]:
    """Compiled on first use. Chinese and Japanese put no space before a word."""
    return re.compile(rf"(?:(?<![a-z])|(?=[/\u3000-\ud7ff]))(?:{words})")


def term(*words: str) -> Cause:
    return lambda sentence: bool(_compiled("|".join(words)).search(sentence))


def pair(subject: str, complaint: str, within: int = _NEAR) -> Cause:
    def is_said(sentence: str) -> bool:
        subjects = [named.span() for named in _compiled(subject).finditer(sentence)]
        complaints = [said.start() for said in _compiled(complaint).finditer(sentence)] if subjects else []
        return any(
            bisect_left(complaints, start - within - _ADJACENT) < bisect_right(complaints, end + within)
            for start, end in subjects
        )

    return is_said


def either(*causes: Cause) -> Cause:
    return lambda sentence: any(cause(sentence) for cause in causes)


# The provider or the way to it

OVERLOADED = either(
    pair(v.SERVER, v.BUSY),
    pair(r"(?<!your )capacity", rf"{v.USED_UP}|at\b|no\b|insufficient|constrain|unavailable|limited|full", 25),
    pair(r"resources|gpus?\b|compute|memory|kv cache", r"in ?sufficient|not (?:have )?(?:enough|sufficient)|out of", 8),
    pair(r"demand|load\b|traffic|volume|number of users", r"high\b|heavy|peak|unusual|surge|spike", 4),
    term(r"overload|no (?:healthy|available) (?:upstream|server|worker|instance|channel|provider|backend|account)"),
    term(r"no (?:deployments?|instances?|workers?|providers?|slots?|auth) (?:are )?(?:currently )?available|无可用"),
)
CONNECTION_FAILED = either(
    pair(v.CONNECTION, v.BROKEN, 25),
    term(r"fetch failed|e(?:conn\w{5,7}|timedout|notfound|pipe|ai again|(?:host|net)unreach)\b|failed, reason:"),
    term(
        r"timed out|timeout\b(?![\"'`])|deadline|(?:execution|processing) time|time limit",
        r"premature|unexpected (?:eof|end)|超时",
    ),
    pair(r"response(?! format)|sse\b", r"invalid|empty|malformed|unexpected|incomplete|parse|no\b", 4),
)
GARBLED_REPLY = either(
    term(r"not valid json|in json at position|malformed function call|unexpected tool call"),
    pair(r"produced|generated|returned", r"invalid|malformed|empty|unexpected", 4),
)
PASSING_FAULT = term(
    r"network (?:error|failure)|网络(?:错误|异常)",
    r"temporar(?:il)?y (?:\w{1,12} )?(?:unavailable|error|issue|failure|down)|on our (?:side|end)|maintenance",
    r"(?:is|still) loading|loading model|(?:warming|starting) up|not ready|暂时不可用",
)
SERVER_FAULT = term(r"internal (?:server |service )?(?:error|exception)|server (?:had an )?error|unavailable|内部错误")
# These borrow the words of a limit, an overflow or a refusal.
PASSING_LOOKALIKE = term(
    r"websocket connection limit|(?:usage|user) unavailable|context (?:deadline|cancell?ed)|buffer limit",
    r"<title> ?(?:just a moment|attention required)",
)

# Limits

THROTTLED = either(
    term(
        r"rate ?limit|limiting requests|throttl|slow down|cool(?:ing)? ?down"
        r"|resource (?:has been |is )?exhausted|request (?:rate|limit)"
    ),
    term(
        r"too (?:quickly|fast|frequent|often)|faster than|request frequency",
        r"too many (?:\w{1,12} )?(?:requests|connections|calls)",
    ),
    pair(r"active|pending|queued", r"max(?:imum)? number of|too many", 4),
    term(r"频率|频繁|限流|速率|请求(?:数|过多|过快)|レート制限|多すぎ|너무 많|zu viele anfragen|trop de requêtes"),
    term(r"demasiadas (?:solicitudes|peticiones)|muitas (?:solicita|requisi)|слишком много запросов"),
)
_LIMITED = rf"{v.LIMIT}|{v.USED_UP}|only|too\b|high\b|最多"
SHORT_LIMIT = pair(v.MINUTE_OR_LESS, _LIMITED, _FAR)
LONG_LIMIT = pair(v.HOUR_TO_WEEK, _LIMITED, _FAR)
MONTHLY_LIMIT = pair(v.MONTH, _LIMITED, _FAR)
NAMES_A_LIMIT = term(v.LIMIT, v.USED_UP)
NAMES_A_LONG_SPAN = term(r"tomorrow|next (?:week|month|cycle)|明[天日]|morgen|mañana|demain|завтра")
ALLOWANCE_USED = either(
    pair(v.ALLOWANCE, rf"{v.USED_UP}|limit|cap\b|ended", 25),
    pair(r"limit", r"for (?:this|the) (?:period|cycle|window)|at this time|for now", 30),
    term(r"you(?:'ve| have) (?:hit|reached) the limit"),
    term(r"(?:hit|reached) your (?:(?!rate)\w{1,12} )?limit|^limit reached\W{0,5}$|使用上限"),
)
QUOTA_USED = pair(v.QUOTA, rf"{v.USED_UP}|reset|refresh|insufficient")
# OpenAI's words for an empty account. Google and Alibaba use the same for a limit on the rate.
PAID_QUOTA_USED = term(r"insufficient (?:user )?quota|exceeded (?:your )?current quota")
QUOTA_IS_A_RATE = term(
    r"check quota|rate ?limit|throttl|quota exceeded for"
    r"|(?:allocated|service) quota|ai\.google\.dev|aliyun|alibabacloud"
)
CODED_AS_A_RATE = term(r"code\W{1,4}rate limited")
GOOGLE_STATUS = term(r"resource exhausted|googleapis")

# The account

NAMES_THE_BILL = term(r"plan and billing")
NO_MONEY = either(
    pair(v.MONEY, v.LACKING, 30),
    pair(v.PAYMENT, v.UNSETTLED, 40),
    pair(v.PLAN, v.ENDED, _ADJACENT),
    term(r"arrear|overdue|past due|unpaid|dunning|delinquent|good standing|can only afford|欠费"),
)
ASKS_FOR_MONEY = term(
    r"recharge|top ?up|upgrade to (?:plus|pro|a paid)"
    r"|(?:add|buy|purchase) (?:\w{1,10} )?(?:credits|funds|balance)|add more at|billing|payment|充值|续费"
)
BAD_CREDENTIAL = either(
    pair(v.CREDENTIAL, v.REJECTED),
    term(
        r"unauthori[sz]ed|unauthenticated|not (?:authenticated|logged in|signed in)|unrecognized client|未授权|未登录"
    ),
    term(
        r"no models available|unknown provider|provider is not configured|(?:failed|unable) to (?:authenticate|refresh)"
    ),
)
ACCOUNT_SHUT = either(
    pair(v.ACCOUNT, v.SHUT_OUT, 30),
    pair(
        r"country|territory|(?:user|your) (?:location|region)|地区",
        r"not (?:support|available|allow)|unsupported|不支持",
    ),
)
NO_PERMISSION = either(
    pair(
        r"permissions?\b|access\b|scopes?\b|权限|権限",
        r"denied|insufficient|missing|lack|not\b|no\b|error|[无没不]",
        16,
    ),
    term(r"forbidden|not (?:authori[sz]ed|entitled)|无权|zugriff verweigert|acceso denegado|доступ запрещ"),
)
ASKS_TO_SIGN_IN = term(
    r"/login\b|(?:log|sign)(?:ging|ing)? ?in\b|re ?(?:authenticate|login|connect)\b(?= ?\w|$)|verify your|重新登录"
)

# The request

OVER_THE_WHOLE_RATE = pair(r"request too large", r"tokens per", _FAR)
BAD_PART = either(
    pair(r"max(?:imum)? output(?! tokens \()", r"is \d|of \d|asked|requested", _ADJACENT),
    pair(v.ATTACHMENT, rf"{v.TOO_BIG}|maximum of", 30),
    term(rf"(?:{v.SETTING})\W{{0,4}}(?:\w{{1,9}}\W{{1,3}}){{0,2}}(?:{v.TOO_BIG})"),
)
CONTEXT_FULL = either(
    pair(v.CONTEXT, v.FULL, 60),
    term(r"range of input length|max tokens must be at least 1, got|expected max length|context shift"),
    pair(r"inputs\W{1,2}tokens", r"must be <"),
    pair(r"configured context", r"size"),
)
INPUT_TOO_BIG = either(
    pair(v.INPUT, v.TOO_BIG),
    pair(r"\d[\d,]{2,11}k? (?:input |prompt )?tokens", r"max(?:imum)?\b|only|at most|limit"),
    term(r"(?:conversation|prompt|history)\b.{0,70}?\d{1,9}k? (?:of|/) \d{1,9}k? tokens|token limit"),
)
ASKS_TO_WAIT = term(r"wait\b|later\b|shortly|稍后")
ASKS_FOR_LESS = pair(
    r"reduce|shorte[nr]|compact|truncate|缩短|减少", r"prompt|input|messages|conversation|context|输入"
)
REFUSED = either(
    pair(v.CONTENT, v.BLOCKED),
    term(
        r"(?:content|usage|safety|acceptable use) (?:filter|polic|management|moderation|exists risk|system|check|reas)"
    ),
    term(r"moderation|guardrail|data inspection|refusal|recitation|responsible ai|敏感|内容(?:审核|安全)|安全策略"),
    term(r"(?:refus|declin)\w{1,3} to (?:complete|answer|respond|help|assist|comply|continue|generate|process)"),
    term(r"i(?: (?:can|wo|will) not|(?:'m| am) (?:not able|unable) to) (?:help|assist|comply|provide|continue|do)"),
    pair(r"stopped with|(?:finish|stop|block) reason", r"sensitive|safety|prohibited|blocklist|spii", 4),
)
NAMES_A_PARAMETER = term(r"parameter\b|schema|logit|in (?:field|messages)")
NO_SUCH_MODEL = pair(v.MODEL, v.ABSENT, 60)
NOT_SUPPORTED = pair(v.REQUEST_PART, r"unsupported|not support|must alternate|requires\b")
MALFORMED = either(
    pair(v.REQUEST_PART, v.WRONG),
    term(r"invalid (?:request|type|url|json payload)|bad request|unprocessable|validation (?:error|exception|failed)"),
    term(r"unsupported|not (?:supported|permitted)|must (?:not )?(?:be|have|contain)\b|is required"),
    term(r"not available on\b.{0,40}plan|no api provider|failed precondition|not found error"),
)

# An error is a complaint in itself, so these subjects tell even when the words around them are unknown.

ABOUT_MONEY = term(r"credits\b|(?<!load )balance\b|funds|billing|payment|invoice|your subscription(?! key)|余额")
ABOUT_CREDENTIALS = term(r"api ?key|credential|(?:access|refresh|bearer) token|oauth|authenticat|密钥")
ABOUT_SIZE = term(v.CONTEXT, r"(?:prompt|input|conversation) size")
