"""Whether a text is about time at all."""

from datetime import date

from vividmemory.text.dates.finder import find_dates
from vividmemory.text.dates.patterns import any_of, compiled, english_words, fold, has_chinese

_ANY_DAY = date(2024, 6, 12)  # whether a text holds a date does not depend on when it was written

_VAGUE_WORDS = (
    "ago recently lately earlier formerly previously nowadays someday soon overnight noon midnight "
    "daily weekly monthly yearly annually childhood weekend weekends weekdays mornings evenings "
    "decade decades fortnight mondays tuesdays wednesdays thursdays fridays saturdays sundays"
)
_TIME_WORDS = frozenset(_VAGUE_WORDS.split())
_UNITS = (
    "second minute min hour hr day night morning afternoon evening week month year semester "
    "spring summer autumn winter monday tuesday wednesday thursday friday saturday sunday"
)
_QUANTIFIERS = (
    r"\d{1,4} an? one two three four five six seven eight nine ten eleven twelve [a-z]{3,5}teen "
    "twenty thirty forty fifty sixty few several many some couple couple_of for in every each all "
    "these those that last next past previous following"
)
_LIFE_STAGES = (
    "college school high_school university graduation birth then kid child teen teenager little "
    r"young younger \d{1,4}"
)
_PHRASE_CUES = frozenset(
    f"{_UNITS} {_UNITS.replace(' ', 's ')}s since when back while time ages am pm clock at".split()
)
_PHRASE = r"\b(?:{})\b".format(
    "|".join(
        (
            rf"(?!a second [a-z]){any_of(_QUANTIFIERS)}[-\s]{any_of(_UNITS)}s?",
            rf"(?:since|back in|(?:since|when) (?:i|we|he|she|they) (?:was|were))"
            rf" (?:an? |in )?{any_of(_LIFE_STAGES)}",
            any_of("ever_since back_then for_ages in_ages a_while a_long_time last_time next_time"),
            r"\d\d?(?::\d\d)? ?[ap]m|at \d\d?:\d\d|o'clock",
        )
    )
)
_CHINESE_PHRASE = (
    "最近|近来|近期|以前|之前|从前|刚才|刚刚|不久|很久|好久|小时候|当时|那时|那天|自从|将来|上次|下次"
    "|前阵子|段时间|早上|上午|中午|下午|晚上|凌晨|春节|中秋|[寒暑]假|每个?(?:[天周月年晚]|星期)"
    r"|[\d一二两三四五六七八九十几半多] ?个?(?:天|周|星期|礼拜|月|年(?![级轻])|小时|分钟|点[钟半])"
)

_WHEN_CUES = frozenset(("when", "what", "which", "long", "many"))
_WHEN = "|".join(
    (
        r"\bwhen(?:'s|'d| (?:exactly )?(?:did|do|does|is|was|were|are|am|will|would|has|have|had"
        r"|should|shall|can|could))\b",
        r"\b(?:since when|when ?\?|how long ago|how many [a-z]{3,6}s ago)",
        r"\b(?:tell me|remind me|know|remember|recall) when\b(?=[^.!?]{0,120}\?)",
        r"\b(?:what|which)(?: (?:is|was) the|'s the)?"
        r" (?:day|date|weekday|week|month|year|season)\b",
        r"\bwhat time\b",
    )
)
_CHINESE_WHEN = (
    "(?:什么|啥)时(?:候|间)|(?<!任)何时|哪一?(?:天|年)|哪一?个?(?:月|周|星期)|几月|几号(?![线楼])"
    "|几点(?![建意要看想原])|(?:星期|礼拜|周)几(?![乎次天个])|多(?:久|长时间)[以之]?前"
)


def speaks_of_time(text: str) -> bool:
    """Whether the text holds a time expression of any kind: a date, a duration or a vague one."""
    folded = fold(text)
    words = english_words(folded)
    return bool(
        not _TIME_WORDS.isdisjoint(words)
        or (not _PHRASE_CUES.isdisjoint(words) and compiled(_PHRASE).search(folded))
        or (has_chinese(folded) and compiled(_CHINESE_PHRASE).search(folded))
        or find_dates(text, _ANY_DAY)
    )


def asks_when(text: str) -> bool:
    """Whether the text asks at what time something happened or will happen."""
    folded = fold(text)
    return bool(
        (not _WHEN_CUES.isdisjoint(english_words(folded)) and compiled(_WHEN).search(folded))
        or (has_chinese(folded) and compiled(_CHINESE_WHEN).search(folded))
    )
