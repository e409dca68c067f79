"""Understanding a query: its terms, and whom and when it asks about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta

from vividmemory.records import Period
from vividmemory.retrieval.query.background import Background
from vividmemory.retrieval.query.follow_ups import carried_over, is_follow_up, points_at_someone
from vividmemory.retrieval.query.speakers import Edit, named_speakers
from vividmemory.statements.intent import Intent
from vividmemory.text.dates import DateMention, asks_when, find_dates
from vividmemory.text.filler import is_filler
from vividmemory.text.languages import language_of, says_i
from vividmemory.text.sentences import without_prefix
from vividmemory.text.terms import first_terms, terms, terms_of_tokens, tokens, whole_words
from vividmemory.text.traits import FIRST_PERSON
from vividmemory.text.words import STOP_WORDS, word_set

_LONGEST = 2_000  # characters, from both ends of a pasted text: that is where people ask
_MOST_PERIODS = 16  # likewise from both ends. Each is compared with every stored date.
_LIGHT_WEIGHT = 0.3
_LIGHT_TERMS = first_terms("""
    describe discuss feel get go kind know like long make many mention often please recall remember
    remind say share sort take talk tell thing think time type use want 记得 曾经 提到 告诉 知道 说
""")
_WEEKDAYS = word_set("monday tuesday wednesday thursday friday saturday sunday")
_WEEK = timedelta(weeks=1)

_NAME_OR_NUMBER = re.compile(r"\b[A-Z]\w+|\d+")
_ASKS_ASSISTANT = re.compile(
    r"\byou(?:'ve| had| have| once| just| also)? (?:told|tell me|said|say|recommend|suggest|"
    r"mention|gave|advis|explain|propos|wrote|show|sent|list|c[ao]me up)"
    r"(?<!can you tell me)|\byour (?:advice|answer|idea|recommendation|suggestion|tip)"
    r"|你(?!还?记得|知道)[^我，。？]{0,6}(?:[给跟和对向帮]我[^，。？]{0,3})?(?:推荐|说|建议|告诉|教|提)",
    re.IGNORECASE,
)
_POLITE_REQUEST = re.compile(r"\b(?:can|could|would|will|do) you\b|你[能可]", re.IGNORECASE)
_ASKS_NAME = re.compile(r"\b(?:which|where|who|name|called)\b|哪|谁|名字|叫什么", re.IGNORECASE)
_LAST_TIME = re.compile(
    r"(?i)\b(?:last|previous) (?:time|chat|conversation|session)|\b(?:leave|left) off|上一?[次回]"
)
_LAST_TIME_TERMS = _LIGHT_TERMS | first_terms(
    "last previous chat conversation session leave left work summarize 上次 上回 上 次 回 聊 谈"
)
_ABOUT_SELF = re.compile(
    r"(?i)\b(?:(?:know|remember|learned|learnt|tell me) about (?:me|myself)|who am i)"
    r"\W*(?:so far\W*)?$|关于我[，,]?你|你(?:了解|记得|知道)(?:关于)?我的?(?:什么|哪些|多少)|我是谁"
)
_CITES_USER = re.compile(
    r"(?i)\bi(?:'ve| have)? (?:\w+ )?(?:said|told|ask|mention|raise|brought|shared)|我[说提问告]"
).search
_ABOUT_ASKING = re.compile(r"(?i)\b(?:ask|question|talk|discuss|chat|le(?:ave|ft) off)|问|聊|谈")
_OWN_LIFE = re.compile(
    r"(?i)\b(?:my|our|mine)\b|(?<!how )\b(?:am|was|were|did|have|had|do|can't|should) (?:i|we)\b"
    r"|(?<![帮给教诉])我(?!想|要|怎么|该怎么)"
)


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    """What is embedded: without dates, and with "I" for a speaker's name, as they would put it."""
    terms: dict[str, float]
    """Each with its emphasis, from 0 to 1."""
    language: str | None
    names: frozenset[str]
    """The terms of names and numbers, for which no other word will do."""
    now: datetime
    periods: tuple[Period, ...]
    speakers: tuple[str, ...]
    cites_assistant: bool
    is_personal: bool
    is_filler: bool
    is_follow_up: bool
    is_bare: bool
    """It is one or two keywords, and no sentence."""
    asks_about_self: bool
    asks_about_asking: bool
    """Only then is a bare question of any use in a block."""
    is_about_own_life: bool
    asks_when: bool
    asks_name: bool
    asker: str | None
    """Who "I" is, in a group."""
    typed: str
    """As it was asked, without a sender's prefix."""
    intent: Intent = field(default_factory=Intent)

    @property
    def asks_assistant(self) -> bool:
        """It asks what the assistant said, unlike "What would you recommend?"."""
        return self.cites_assistant and self.intent.advice < 0.7

    @property
    def wants_both_sides(self) -> bool:
        """It wants a discussion summed up, and not only what the user brought to it."""
        return self.intent.overview >= 0.5 and not (self.speakers or _CITES_USER(self.typed))

    @property
    def asks_past(self) -> bool:
        return self.intent.past >= 0.5


def understand(text: str, now: datetime, background: Background, asker: str | None) -> Query:
    """Parse a query. Its intent is read later, together with its vector."""
    if len(text) > _LONGEST:
        text = f"{text[: _LONGEST // 2]} {text[-_LONGEST // 2 :]}"
    text = without_prefix(text, background.senders(text))
    words = tokens(text)
    language = language_of(text, words, background.replica.passages.usual_language)
    mentions = find_dates(text, now.date(), looking_back=True)
    named = list(named_speakers(text, background.speakers(), background.knows))
    edits = [(m.start, m.end, "") for m in mentions] + [edit for _, edit in named if edit]
    plain = _edited(text, edits)
    # "Ana" or "2026-03-09" alone still has to find the turns that say it.
    if not (found := terms(plain, language)):
        plain, found = text, terms_of_tokens(words, language)
    weights = {term: _LIGHT_WEIGHT if term in _LIGHT_TERMS else 1.0 for term in found}
    periods = _periods(text, mentions, now.date())
    if mentions:  # "Friday" may also be a heading in a plan
        weights = (
            dict.fromkeys(_WEEKDAYS.intersection(terms_of_tokens(words)), _LIGHT_WEIGHT) | weights
        )
    elif _LAST_TIME.search(text) and _LAST_TIME_TERMS.issuperset(whole_words(weights)):
        periods = (Period(day, day),) if (day := background.last_visit()) else ()
    cites_assistant = bool(_ASKS_ASSISTANT.search(_POLITE_REQUEST.sub("", text)))
    is_personal = (
        bool(named) or cites_assistant or "我" in text or not FIRST_PERSON.isdisjoint(words)
    )
    is_personal |= (in_first_person := says_i(words, language))
    before = background.last_exchange(text) if not named and is_follow_up(text, words) else ()
    if before:
        plain, weights = carried_over(plain, weights, before)
        is_personal = is_personal or points_at_someone(text, words)
    return Query(
        text=plain,
        terms=weights,
        language=language,
        names=frozenset(terms(" ".join(_NAME_OR_NUMBER.findall(plain, 1)))),
        now=now,
        periods=periods,
        speakers=tuple(dict.fromkeys(speaker for speaker, _ in named)),
        cites_assistant=cites_assistant,
        is_personal=is_personal,
        is_filler=is_filler(text) and not (is_personal and text.rstrip().endswith(("?", "？"))),
        is_bare=len(words) <= 2 and len(text.encode()) <= 24 and STOP_WORDS.isdisjoint(words),
        is_follow_up=bool(before),
        asks_about_self=bool(_ABOUT_SELF.search(text)),
        asks_about_asking=bool(_ABOUT_ASKING.search(text)),
        is_about_own_life=in_first_person or bool(_OWN_LIFE.search(text)),
        asks_when=asks_when(text),
        asks_name=bool(_ASKS_NAME.search(text)),
        asker=asker if asker and asker in background.speakers() else None,
        typed=text,
    )


def literal(query: Query) -> Query:
    """Return the query with its dates and names as words, which is how a document has them."""
    emphasis = dict.fromkeys(terms(query.typed, query.language), 1.0) | query.terms
    return replace(query, text=query.text if query.is_follow_up else query.typed, terms=emphasis)


def _periods(text: str, mentions: Sequence[DateMention], today: date) -> tuple[Period, ...]:
    periods = list(dict.fromkeys(p for m in mentions for p in _readings(text, m, today)))
    if len(periods) > _MOST_PERIODS:
        del periods[_MOST_PERIODS // 2 : -_MOST_PERIODS // 2]
    return tuple(periods)


def _readings(text: str, mention: DateMention, today: date) -> list[Period]:
    """Said on a Wednesday, "last Tuesday" may be yesterday or the week before."""
    period, words = mention.period, tokens(text[mention.start : mention.end])
    if words[0] == "last" and not _WEEKDAYS.isdisjoint(words) and (today - period.end).days <= 2:
        return [period, Period(period.start - _WEEK, period.end - _WEEK)]
    if (today - period.end).days > 300:  # "June 19", asked on June 17, may well be this year's
        ahead = find_dates(text[mention.start : mention.end], today)
        return list(dict.fromkeys([period, *(other.period for other in ahead)]))
    return [period]


def _edited(text: str, edits: list[Edit]) -> str:
    done = len(text)
    for start, end, replacement in sorted(edits, reverse=True):
        if end <= done:
            text, done = (
                text[:start] + replacement + text[end:done].removeprefix("'s") + text[done:],
                start,
            )
    return text
