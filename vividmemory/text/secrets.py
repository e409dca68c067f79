"""Mask credentials in text.

A false positive loses a user's words, so a value is masked only where its shape gives it away, or
where it is introduced as a credential and does not read as a word, a placeholder or code.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

__all__ = ["MASK", "mask_secrets"]

MASK = "[secret]"

# An image or a file: longer than any key, slow to search, and ruined by a chance match.
_BASE64_PAYLOAD = r"(?:data:[\w/+.-]{0,100};base64,)?[A-Za-z0-9+/_-]{4096,}+={0,2}"
_MOST_LOOKS = 4  # a text can be contrived so that each look uncovers just one more value


def mask_secrets(text: str) -> str:
    """Replace the value of each credential with `MASK`. Masking twice changes nothing more."""
    if " " not in text and _is(_BASE64_PAYLOAD, text):
        return text
    # A mask can bring a label and its value within reach of each other, hence the second look.
    for _ in range(_MOST_LOOKS):
        if (masked := _mask_once(text)) == text:
            break
        text = masked
    return text


def _mask_once(text: str) -> str:
    lowered = text.lower()
    for shape in dict.fromkeys([shape for cue, shape in _CUES if cue in lowered]):
        text = _compiled(shape.pattern).sub(shape.mask, text)
    return text


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    # ASCII, so that a key touching a Chinese character still has a word boundary.
    return re.compile(pattern, re.ASCII)


class _Shape(NamedTuple):
    cues: str  # the pattern runs only on text that holds one of these, in any case
    pattern: str  # its `value` group is what gets masked
    confirm: Callable[[re.Match[str]], bool]

    def mask(self, match: re.Match[str]) -> str:
        if MASK in match["value"] or not self.confirm(match):
            return match[0]
        start, end = match.span("value")
        return match.string[match.start() : start] + MASK + match.string[end : match.end()]


# What a value can be other than a secret.

_PLACEHOLDER = (
    r"\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|\$[{(].*|[{<\[].*[}>\]]|[{<][{a-zA-Z_]*|%\w+%|%\(?\w*\)?s"
    r"|(?i:(?:[a-z]{2,4}[-_])?(?:[x*.•_-]+|(?:your|insert|replace|enter)[-_ ].*)"
    r"|none|null|true|false|undefined|redacted|password)"
)
_CODE = (
    r"[A-Za-z_][\w.]*[(\[](?:[A-Za-z_(\[)\]].*|\d{0,3}(?:[)\]].*)?)"  # a call or an index
    r"|[A-Za-z_]\w*(?:(?:\.|->|::)[A-Za-z_]+)+[!?]?"  # an attribute
    r"|(?:self|this|args|config|settings|form|user)\.\w+"
    r"|(?i:[a-z_]{0,40}(?:password|passwd|pwd|token|secret|key|hash)[a-z_]{0,40})"  # a variable
    r"|(?i:\w+_(?:password|key|token))"
    r"|(?:[~.]{0,2}/|[A-Z]:\\|https?://).*"  # where the secret is kept
)
_JARGON = (
    r"(?i:\d{1,3}(?:[-+/]\d{1,3})?(?:[-+%]|st|nd|rd|th|ish|-[a-z-]+|chars?|characters|digits|bits?)?"
    r"|(?:2fa|1password|base64|sha-?\d+|md5|aes-?\d+|argon2\w*|pbkdf2|utf-?8|wpa\d|oauth2)"
    r"(?:-[a-z]+)*)"
)
_FORM_MESSAGE = (
    r"(?i)\bpassword | password\b|密[码碼]|^(?:too|not) "
    r"|^(?:wrong|incorrect|invalid|weak|strong|expired|required|string)\W?$"
)


def _is(pattern: str, value: str) -> bool:
    return _compiled(pattern).fullmatch(value) is not None


def _has(pattern: str, value: str) -> bool:
    return _compiled(pattern).search(value) is not None


def _is_filled_in(match: re.Match[str]) -> bool:
    return not _is(_PLACEHOLDER, match["value"])


def _is_generated(match: re.Match[str]) -> bool:
    """Tell a machine-made key from hyphenated words, which have no long run of mixed characters."""
    runs = _compiled(r"[A-Za-z0-9]{6,}").findall(match["value"])
    mixed = any(_has(r"\d[A-Za-z]|[A-Za-z]\d{3}|[a-z][A-Z]{2}|\d{10}", run) for run in runs)
    return (mixed or any(len(run) >= 20 for run in runs)) and _is_filled_in(match)


def _is_basic_credential(match: re.Match[str]) -> bool:
    value = match["value"]
    return len(value) % 4 == 0 and _has(r"[a-z\d][A-Z].*[a-z\d][A-Z]|=", value)


def _is_literal(match: re.Match[str]) -> bool:
    return _is_filled_in(match) and bool(match["quote"] or not _is(_CODE, match["value"]))


def _is_key(match: re.Match[str]) -> bool:
    return _is_literal(match) and " " not in match["value"] and _is_generated(match)


def _is_password(match: re.Match[str]) -> bool:
    value = match["value"]
    if len(value) < 4 or not _is_literal(match):
        return False
    if match["quote"]:
        return not _has(_FORM_MESSAGE, value)
    return _has(r"\d|[A-Za-z][@#$%^&*!+]+[A-Za-z]|[a-z][@#$%^&]", value) and not _is(_JARGON, value)


def _is_setting(match: re.Match[str]) -> bool:
    return len(match["value"]) >= 4 and _is_literal(match) and not _is(_JARGON, match["value"])


# The table.

_QUOTED = (
    r"""(?<=["'`“‘「])(?=[^\n"'`”’」]{1,513}+["'`”’」])"""  # gives up quickly if it is never closed
    r"""[^\s"'`”’」),;][^\n"'`”’」]{0,511}(?<!\\)(?=\\?["'`”’」])"""
)
# Printable ASCII up to a quote, a separator or the next URL parameter, less closing punctuation.
_BARE = r"(?![=:*])(?:(?!&\w{1,40}=)[!#-&(-+\--:<-\[\]-_a-~]){1,4096}(?<![.:?)}])"
_VALUE = rf"""(?P<quote>\\?["'`“‘「])?(?P<value>(?(quote){_QUOTED}|{_BARE}))"""
_ASSIGNED = r"""[\\"'*]{0,2}\]?[ \t]{0,8}(?:=>|:=|[=:：＝])(?:\*\*)?[ \t]{0,8}"""
_STATED = (
    r"(?: (?:for|to|on|of|at)(?: [^\s,;!?]{1,40}){1,4}?)?"
    r"(?:(?: is| was|['’]s| will be)(?: now| still| just| set to)?| (?:changed|reset) to):? {1,3}"
)
_STATED_IN_CHINESE = r" ?(?:就?是|[为為]|(?:改|换|換|设置?|設[置定]?)[成为為])?了?[:：]? {0,3}"
_GIVEN = rf"(?i:{_ASSIGNED}|{_STATED}| ?[是为為][:：]? ?)"
_PASSWORD = r"(?i:pass(?:word|wd|phrase|code)|pwd|(?<=_)pass)"
_KEY = r"(?i:(?:api|access|secret|private|auth|account|encryption|license)[-_ ]?key|secret|token)"
_KEY_CUES = "key secret token"


def _prefixed(cues: str, pattern: str) -> _Shape:
    return _Shape(cues, rf"(?<![A-Za-z0-9])(?P<value>{pattern})", _is_generated)


_SHAPES = (
    _Shape(  # PEM and PGP; a block that was cut short ends with its last line of base64
        "-----begin",
        r"(?P<value>-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----)[\s!-~]){16,16384}+-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"|(?:(?:\s|\\n){1,16}+[A-Za-z0-9+/=]{16,}+)++))",
        _is_filled_in,
    ),
    _prefixed("sk-", r"(?<![-_])sk-[\w-]{16,}"),  # OpenAI, Anthropic, OpenRouter, DeepSeek
    _prefixed("ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_\w{20,}"),  # GitHub
    _prefixed("github_pat_", r"github_pat_\w{20,}"),
    _prefixed("glpat- glrt- gldt-", r"gl(?:pat|rt|dt)-[\w-]{20,}(?:\.\w{2}\.\w{9})?"),  # GitLab
    _prefixed("xox xapp-", r"(?:xox[abcdeprs]|xapp)-[\w-]{10,}"),  # Slack
    _Shape("akia asia", r"\b(?P<value>(?:AKIA|ASIA(?=[A-Z]{0,15}\d))[A-Z\d]{16})\b", _is_filled_in),
    _prefixed("aiza", r"AIza[\w-]{30,45}+(?![\w+/-])"),  # Google
    _prefixed("ya29. gocspx-", r"(?:ya29\.|GOCSPX-)[\w-]{20,}(?:\.[\w-]{20,})*"),
    _prefixed("k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_\w{16,}"),  # Stripe
    _prefixed("hf_", r"hf_[A-Za-z0-9]{30,}"),  # Hugging Face
    _prefixed("npm_", r"npm_[A-Za-z0-9]{30,}"),
    _prefixed("pypi-", r"pypi-[\w-]{40,}"),
    _prefixed("gsk_", r"gsk_[A-Za-z0-9]{30,}"),  # Groq
    _prefixed("xai- pplx-", r"(?:xai|pplx)-[A-Za-z0-9]{30,}"),  # xAI, Perplexity
    _prefixed("lsv2_ pcsk_", r"(?:lsv2|pcsk)_\w{30,}"),  # LangSmith, Pinecone
    _prefixed("llx- tvly-", r"(?:llx|tvly)-[\w-]{30,}"),  # LlamaCloud, Tavily
    _prefixed("sg.", r"SG\.[\w-]{22}\.[\w-]{43}"),  # SendGrid
    _prefixed("eyj", r"(?<![-_])eyJ[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]++)+"),  # JWT
    _Shape(  # Slack and Discord webhooks
        "hooks",
        r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/(?P<value>[\w/-]{20,})",
        _is_generated,
    ),
    _Shape("bearer", r"\b(?i:bearer) {1,3}(?P<value>[\w.~+/-]{8,}(?<!\.)=*)", _is_generated),
    _Shape(
        "authorization",
        rf"(?i:authorization{_ASSIGNED}[\"']?(?:basic|token) )(?P<value>[\w+/-]{{8,}}=*)",
        lambda match: _is_generated(match) or _is_basic_credential(match),
    ),
    _Shape(  # scheme://user:password@host
        "://",
        r"://[\w.%+@-]{0,128}+:(?P<value>[!#-.0-~]{1,256})@(?=[\w\[])",
        lambda match: match["value"] == "password" or _is_filled_in(match),
    ),
    _Shape(  # in an environment file, even a plain word is the secret
        f"pass {_KEY_CUES}",
        r"(?:PASSWORD|PASSWD|PASSPHRASE|_PASS|SECRET|(?:API|ACCESS|SECRET|PRIVATE)_?KEY"
        rf"|(?:API|ACCESS|AUTH|BOT|REFRESH)_TOKEN)(?:=| = (?=[\"'])){_VALUE}",
        _is_setting,
    ),
    _Shape(
        _KEY_CUES,
        rf"(?i:api[-_]?key|(?:secret|access)[-_]?key|client[-_]?secret|(?:access|auth)[-_]?token)"
        rf"{_ASSIGNED}(?=[\"']){_VALUE}",
        lambda match: " " not in match["value"] and _is_setting(match),
    ),
    _Shape(_KEY_CUES, rf"{_KEY}{_GIVEN}{_VALUE}", _is_key),
    _Shape("pass pwd", rf"{_PASSWORD}{_GIVEN}{_VALUE}", _is_password),
    _Shape(
        "password",
        rf"(?i:(?:changed?|set|updated?) (?:[\w-]{{1,20}} ){{0,3}}password to ){_VALUE}",
        _is_password,
    ),
    _Shape("密码 密碼 口令", rf"(?:密[码碼]|口令){_STATED_IN_CHINESE}{_VALUE}", _is_password),
    _Shape("钥 鑰 令牌", rf"(?:[密秘私金][钥鑰]|令牌){_STATED_IN_CHINESE}{_VALUE}", _is_key),
)
_CUES = tuple((cue, shape) for shape in _SHAPES for cue in shape.cues.split())
