"""Whether a sentence looks back or ahead, going by plain cues alone."""

from enum import Enum

from vividmemory.text.dates.patterns import any_of, compiled, has_chinese


class Tense(Enum):
    PAST = "past"
    FUTURE = "future"
    MOVED = "moved"
    """As in "was moved to Monday": the moving is past, and the day most likely is not."""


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
        r"(?:is|are) now on|(?:is|are)(?: on)?(?= \Z)",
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
_ENGLISH_CUE = rf"\b(?=[a-z])(?:(?P<future>{_FUTURE})|(?P<past>{_PAST}))\b"
_CHINESE_CUE = f"(?P<future>{_CHINESE_FUTURE})|(?P<past>{_CHINESE_PAST})"

MOVED_VERBS = any_of(
    "moved postponed rescheduled rebooked pushed changed shifted delayed put_off brought_forward"
)
_SAME_CLAUSE = r"(?:(?!\b(?:to|and|but|so|because|when|then)\b)[^,])"
# Not what is denied, nor "it has changed from March to May".
_UNLESS = r"(?<!n't\s)(?<!not\s)(?<!never\s)(?!(?:changed|shifted)\b[^,]{0,30}\bfrom\b)"
# These end where the date begins.
_MOVE = (
    rf"(?P<ahead>\b(?:is|are|be|being) )?\b{_UNLESS}{MOVED_VERBS}\b"
    rf"(?:{_SAME_CLAUSE}{{0,60}}\b(?:to|until|till)|{_SAME_CLAUSE}{{0,30}}\b(?P<old>from)) "
    r"(?:\d[\d:]{0,4} ?(?:[ap]m)? (?:on )?)?(?:the )?(?:(?:early|mid|late|start of|end of)[-\s])?\Z"
)
_CHINESE_MOVE = (
    "(?P<ahead>将会?|要)?(?<![没不])(?<!没有)"
    r"(?:改期?|推迟|延[期后迟]|提前|挪|调整?)[到至在成为]了?\Z"
)
_AN_HOUR = r",? (?:at \d|\d[\d:.]{0,4} ?[ap]m\b)"
_ANOTHER_OCCASION = r"\blast (?:time|month|year)\b|上次|上个月|去年"


def tense_at(folded: str, start: int, end: int, *, looking_back: bool) -> Tense | None:
    """The tense of the cue that governs a span: the last before it, or else the first after it.

    In a question about memories any past cue wins: "what did I plan for Friday?".
    """
    in_chinese = has_chinese(folded[max(0, start - 1) : end + 1])
    cue = compiled(_CHINESE_CUE if in_chinese else _ENGLISH_CUE)
    sentence_end = compiled(_SENTENCE_END)
    before = sentence_end.split(folded[max(0, start - _REACH) : start])[-1]
    move = compiled(_CHINESE_MOVE if in_chinese else _MOVE).search(before)
    if move and not compiled(_ANOTHER_OCCASION).search(before, 0, move.start()):
        if move["ahead"]:
            return Tense.FUTURE
        return None if move.lastgroup == "old" else Tense.MOVED  # the old day may lie either way
    tenses = [Tense(match.lastgroup) for match in cue.finditer(before)][::-1]
    if looking_back or not tenses:
        after = sentence_end.split(folded[end : end + _REACH], maxsplit=1)[0]
        tenses += [Tense(match.lastgroup) for match in cue.finditer(after)]
    if looking_back and Tense.PAST in tenses:
        return Tense.PAST
    if not (tenses or looking_back) and compiled(_AN_HOUR).match(folded, end):
        return Tense.FUTURE  # "dentist friday at 3" is an appointment
    return tenses[0] if tenses else None
