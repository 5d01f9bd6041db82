"""The words of errors, by meaning: subjects that an error is about, and complaints made of them.

Each is a pattern over lower-case text, matched from the start of a word, so a stem covers its endings.
English comes first, then Chinese, Japanese and Korean, then European languages.
"""

# Subjects

MONEY = (
    r"credits?\b|(?<!load )balance\b|funds|wallet|(?<!thinking )(?<!token )(?<!retry )budget(?! tokens)|extra usage"
    r"|(?:spend|spending|cost|billing|hard|key(?: total)?) (?:limit|cap|threshold)"
    r"|quota\W{1,3}[$¥\uff04]|paid (?:plan|account|tier)|deposit|points\b"
    r"|余额|餘額|积分|点数|[户牌]额度|残高|クレジット|잔액|크레딧|saldo|solde|guthaben|cr[eé]dit|средств|баланс"
)
PAYMENT = (
    r"billing(?! (?:cycle|period|details))|payment|(?:credit )?card\b|invoice"
    r"|(?:subscription|membership)(?! (?:key|access))|套餐|订阅|账单|扣费"
)
PLAN = r"plan\b|trial\b(?! key)|package|membership|licen[sc]e"
ALLOWANCE = (
    r"allowance|usage\b(?! (?:polic|size|of))"
    r"|(?:session|plan|subscription|(?<!\d )message|opus|sonnet|your) (?:limit|cap\b)"
    r"|premium (?:requests?|model)|free (?:tier|messages|(?:\w{1,10} )?quota|requests|plan|limit)|of (?:free )?messages"
    r"|使用上限|用量|免费额度|使用量|사용량|nutzungslimit|l[ií]mite de uso|limite d'utilisation"
)
QUOTA = r"quota|your capacity|配额|额度|限额|クォータ|할당량|cuota|kontingent|квот"
LIMIT = (
    rf"{QUOTA}|limit|allowance|allocation|cap\b|capped|max\b|too many|throttl|ratelimit"
    r"|上限|限制|制限|한도|límite|лимит|tageslimit"
)
CREDENTIAL = (
    r"(?:api|access|secret|subscription|license|virtual|private|your|this|that|the) ?keys?\b|key\b(?= (?:is|has|was))"
    r"|(?<!max )(?<!unexpected )(?<!input )(?<!output )(?<!special )token\b(?! (?:count|limit|len|id|rate|usage|budg))"
    r"|credential|access tokens|jwt|bearer|o?auth(?:entication|ori[sz]ation)?\b|sso\b|log ?in\b|sign in\b"
    r"|grant\b|cookie|password|(?:your|user|login) session|session(?= (?:has |is )?expired)|request signature"
    r"|令牌|密钥|秘钥|身份|认证|鉴权|凭证|登录|認証|キー|인증|clé|clave|chave|schlüssel|ключ|токен\b"
)
ACCOUNT = (
    r"account|organi[sz]ation|workspace|project|team\b|user\b|consumer|access\b|tenant"
    r"|账[户号]|帐[户号]|アカウント|계정|cuenta|conta\b|compte|konto|аккаунт"
)
INPUT = (
    r"prompt|inputs?\b|conversation|messages?\b|context|history|request\b|payload|entity|body|content\b|text\b"
    r"|tokens\b|token (?:count|limit)|sequence|string|length|chat\b"
    r"|输入|上下文|对话|长度|请求体|入力|コンテキスト|입력|컨텍스트|eingabe|kontext|entrada|entrée|контекст|запрос"
)
CONTEXT = (
    r"context (?:length|window|size|limit)|max(?:imum)? (?:model|sequence|seq|prompt|input|context) (?:len|size|tok)"
    r"|n ctx|model token limit|(?:input|prompt) length"
)
ATTACHMENT = r"(?:image|pdf|audio|video|document)s?\b(?! and text)|图片|图像"
SETTING = (
    r"max(?:imum)? (?:completion |output |new )?tokens|temperature|top [pk]\b|budget tokens|tools\b|array"
    r"|(?:tool|function) names?|name\W|call id|stop sequences"
)
REQUEST_PART = (
    rf"{ATTACHMENT}|{SETTING}|param|argument|field|propert|schema|roles?\b|tool|function|thinking|reasoning|signature"
    r"|(?:content|text) blocks?|encrypted content|item\b|messages?\b|prefill|value\b"
    r"|inputs?\b|prompt|template|参数|格式|パラメータ|параметр"
)
MODEL = r"model|deployment|endpoints?\b|engine|模型|モデル|모델|modèle|модель"
SERVER = (
    r"servers?\b|service|system|model|engine|provider|upstream|backend|cluster|workers?\b|queue|gateway|slots?\b"
    r"|服务|系统|模型|上游|负载|サーバ|서버|servidor|serveur|сервер"
)
CONNECTION = (
    r"connect|socket|stream|network|websocket|tls\b|ssl\b|dns\b|handshake|upstream|http ?/?2|transport|proxy|peer"
    r"|连接|网络|接続|연결|verbindung|conexi|connexion|соединен"
)
CONTENT = r"content|prompt|input|output|response|request|message|completion|generation|candidate|内容|输入"

# Complaints

USED_UP = (
    r"exceed|exhaust|reach|hit\b|used\b|deplet|spent\b|consumed|r[au]n out|out of|over\b|maxed|no more|crossed"
    r"|no (?:\w{1,10} )?(?:quota|usage)|用[完尽]|耗尽|已达|达到|超[出过限]|不足|達し|超え|초과|소진"
    r"|erreicht|überschritten|aufgebraucht|agotad|alcanzad|excedid|esgotad|atteint|dépass|épuis|исчерпан|превышен"
)
LACKING = (
    rf"{USED_UP}|in ?sufficient|not (?:have )?(?:enough|sufficient)|no\b|not have|low\b|empty|negative|zero"
    r"|requir|need|below|positive|\$0(?:\.0+)?(?![\d.])|부족|insuficiente"
    r"|insuffisant|unzureichend|nicht aus|недостаточно"
)
ENDED = r"expired|ended|inactive|not active|no active|lapsed|cancell?ed|is over\b(?! )|到期|过期|失效"
UNSETTLED = (
    rf"{ENDED}|requir|fail|declined|invalid|missing|no\b|失败|not (?:been )?(?:enabled|set|found)|disabled|closed|error"
    r"|issue|problem|outstanding|delinquent|to pay|must be|unable to verify"
)
REJECTED = (
    r"invalid|incorrect|missing|no\b|bad\b|wrong|expired|revoked|malformed|required|disabled|leaked|rejected|blocked"
    r"|deleted|deactivated|denied|fail|unknown|empty|error|ended|mismatch|only authori|already (?:been )?used|illegal"
    r"|(?:not|unable to|no longer) (?:be |been )?(?:valid|f[io]u?nd|set|provide|load|resolve|refresh|match|exist"
    r"|configured|recogni|active|verif|determine|accept|allowed|supported)"
    r"|无效|过期|失效|错误|失败|不正确|未提供|不合法|無効|失敗|유효하지|실패"
    r"|ungültig|abgelaufen|inválid|expir[aé]|неверн|недейств"
)
SHUT_OUT = (
    r"disabled|deactivated|suspended|banned|terminated|locked|revoked|deleted|restricted"
    r"|not eligible|(?:not|must be) verified|not found|not exist"
    r"|封禁|禁用|停用|冻结|停止|정지|gesperrt|suspendid|заблокирован"
)
TOO_BIG = (
    r"too (?:long|large|big|many|much)|exceed"
    r"|(?<!should be )(?<!must be )(?:longer|greater|larger|bigger|more) than|overflow|oversize"
    r"|(?:over|beyond|above) the (?:[\w']{1,12} ){0,2}(?:limit|max)|not fit|must be (?:<|less|at most)"
    r"|\d{1,12} ?(?:tokens )?> ?\d|超[长出过限]|过[长大]|太[长大]|長すぎ|超え|너무 [길깁]|초과|zu (?:lang|groß)"
    r"|demasiado (?:larg|grand)|muito long|trop (?:long|grand)|слишком (?:длин|больш)|превыш"
)
FULL = rf"{TOO_BIG}|full\b|reach|(?:out of|no) (?:room|space)|not enough|too small|is (?:only )?\d|of (?:only )?\d|only"
WRONG = (
    r"invalid|missing|required|requires|unknown|unrecogni|unexpected|unsupported"
    r"|malformed|corrupt|duplicate|expected|illegal"
    r"|must|should|can not|not (?:\w{1,9} )?(?:support|allow|permit|valid|accept|match|enabled|the same)"
    r"|(?:not|failed to|unable to) (?:be )?(?:process|verif|decode|decrypt|pars)|without|empty|out of range"
    r"|deprecated|mismatch|incompatible|only (?:support|allow)|at most|no tool"
    r"|错误|有误|非法|无效|不支持|不合法|不正|ungültig|inválid|неверн"
)
ABSENT = (
    r"not (?:be )?f[io]u?nd|not exist|no such|unknown|invalid|not a valid|decommission|deprecated|retired"
    r"|no longer|end of (?:its )?life|sunset|removed|discontinued|unsupported|not support|no model"
    r"|no endpoints|not available (?:on|in|for|to|with)|不存在|不支持|已下线"
    r"|見つかり|не найден|introuvable|nicht gefunden"
)
BUSY = (
    r"busy|saturated|congest|swamped|(?:is|are) full|too many (?:users|people)|under (?:\w{1,9} )?(?:load|pressure)"
    r"|繁忙|饱和|过载|拥[挤堵]|量过大|过高|混雑|混み|過負荷|과부하|überlastet"
    r"|ausgelastet|sobrecarg|ocupad|surcharg|перегружен"
)
BROKEN = (
    r"error|fail|reset|refused|closed|lost|drop|interrupt|disconnect|ended|abort|terminat|timed? ?out|broken|hang up"
    r"|unreachable|cut\b|stall|关闭|中断|失败|超时|异常|错误|切断|끊|unterbrochen|прерван"
)
BLOCKED = (
    r"blocked|declined|refused|filtered|flagged|violat|prohibited|inappropriate"
    r"|unsafe|harmful|(?<!case )sensitive|high risk|违规|敏感"
)

# Spans of time that a limit counts over

_COUNTED = r"(?:per|each|every|this|by|/) ?"
_DAYS_OR_HOURS = r"(?:\d{1,3}|one|five|seven) ?(?:h|hrs?|hours?|d|days?)\b"
MINUTE_OR_LESS = (
    rf"{_COUNTED}(?:\d{{1,2}} ?)?(?:min|sec)|per \d\d? ?s\b|(?<=[a-z ])/ ?(?:min|sec)|[tr]p[ms]\b|[io]tpm\b|qp[sm]\b"
    r"|concurren|parallel requests|simultaneous|at a time|in flight|burst|每分钟|分钟内|每秒|并发|por minuto|в минуту"
)
HOUR_TO_WEEK = (
    rf"hourly|daily|weekly|today|tomorrow|{_COUNTED}(?:hour|day|week)\b|(?<=[a-z ])/ ?(?:hour|day|week)|[tr]p[dh]\b"
    rf"|(?<!in )(?<!after )(?<![\d.]){_DAYS_OR_HOURS}(?! ?\d)|per (?:3600|86400)|for the (?:day|week)"
    r"|今日|今天|当日|每[日天周]|本周|小时|本日|일일|tages|täglich|diari|diári|quotidien|дневн|суточн"
)
MONTH = rf"monthly|{_COUNTED}month|(?<=[a-z ])/ ?month|for the month|billing (?:cycle|period)|[每本当]月|monat|mensu"
