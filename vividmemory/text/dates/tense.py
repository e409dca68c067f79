"""Whether a sentence looks back or ahead, going by plain cues alone."""

import re
from enum import Enum

from vividmemory.text.dates.patterns import any_of, compiled, has_chinese


class Tense(Enum):
    PAST = "past"
    FUTURE = "future"


_REACH = 120  # characters either side of a date
_SENTENCE_END = r"[!?;\n。！？；]|\.(?:\s|$)"

_FUTURE = "|".join(
    (
        any_of(
            "will won't shall gonna going_to plan plans planning upcoming coming_up due deadline "
            "scheduled remind let's see_you can't_wait looking_forward hope_to hoping_to want_to "
            "need_to have_to intend_to am_i are_we do_i_have do_we_have starts begins leaves "
            "arrives expires"
        ),
        r"[a-z]{1,5}'ll",
        r"(?:i'm|we're|am|are|is|he's|she's|they're) [a-z]{2,12}ing",
        r"(?:i|we) have an?",
        r"(?:booked|reserved|planned|set|moved|postponed)(?: [a-z']{1,12}){0,4}? (?:for|until)",
        r"(?:moved|postponed|rescheduled|pushed)(?: it)? to(?= [a-z]{3,6}day)",
    )
)
_PAST = "|".join(
    (
        any_of(
            "was were wasn't weren't did didn't had been haven't hasn't since ago back_in went saw "
            "met got took made came ran ate bought began left gave told said found lost won spent "
            "wrote flew drove felt broke sold sent paid taught threw swam sang fell built became "
            "caught brought held heard spoke slept rode drank died first_time seen done grown"
        ),
        # Regular verbs, less the adjectives and the words that merely end in -ed.
        r"(?<!\bis\s)(?<!\bbe\s)(?<!\bam\s)(?<!\bare\s)(?<!'m\s)(?<!\bso\s)(?<!getting\s)"
        r"(?!excited|tired|hundred|interested)[a-z]{2,14}[a-df-z]ed",
    )
)
_CHINESE_FUTURE = (
    "将|打算|计划|准备|提醒|记得|别忘|截止|到期|约了|定在|订了|预[约定计]|想去"
    "|(?<![重主只需])要|(?<![开聚约机社体晚宴学唱动览年])会(?![议员计])"
)
_CHINESE_PAST = "(?<![为除])了(?!解)|[去来看吃做见说提聊到]过|已经|曾|当时|那天|自从|以来"
# The moving is past, which says nothing of the day that something was moved to.
_MOVED = (
    r"(?:(?:was|were|been|got) (?:moved|pushed|postponed|rescheduled)|postponed|rescheduled)"
    r"(?: back)? (?:to|from)(?= (?:the )?(?:$|(?:[a-z]{3,9} )?\d))"
)
_ENGLISH_CUE = rf"\b(?=[a-z])(?:(?P<future>{_FUTURE})|{_MOVED}|(?P<past>{_PAST}))\b"
_CHINESE_CUE = f"(?P<future>{_CHINESE_FUTURE})|(?P<past>{_CHINESE_PAST})"


def tense_at(folded: str, start: int, end: int, *, looking_back: bool) -> Tense | None:
    """The tense of the cue that governs a span: the last before it, or else the first after it.

    In a question about memories any past cue wins: "what did I plan for Friday?".
    """
    in_chinese = has_chinese(folded[max(0, start - 1) : end + 1])
    cue = compiled(_CHINESE_CUE if in_chinese else _ENGLISH_CUE)
    sentence_end = compiled(_SENTENCE_END)
    before = sentence_end.split(folded[max(0, start - _REACH) : start])[-1]
    tenses = [_tense_of(match) for match in cue.finditer(before)][::-1]
    if looking_back or not tenses:
        after = sentence_end.split(folded[end : end + _REACH], maxsplit=1)[0]
        tenses += [_tense_of(match) for match in cue.finditer(after)]
    if looking_back and Tense.PAST in tenses:
        return Tense.PAST
    return tenses[0] if tenses else None


def _tense_of(cue: re.Match[str]) -> Tense | None:
    return Tense(cue.lastgroup) if cue.lastgroup else None
