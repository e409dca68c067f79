"""Understanding a query: its terms, and whom and when it asks about."""

import difflib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from vividmemory.records import Period
from vividmemory.text.dates import asks_when, find_dates
from vividmemory.text.filler import is_filler
from vividmemory.text.terms import CJK, first_terms, terms, terms_of_tokens, tokens
from vividmemory.text.traits import FIRST_PERSON
from vividmemory.text.words import STOP_WORDS, word_set

_LONGEST = 2_000  # characters, from both ends of a pasted text: that is where people ask
_LIGHT_WEIGHT = 0.3
_LIGHT_TERMS = first_terms("""
    describe discuss feel get go kind know like long make many mention often please recall remember
    remind say share sort take talk tell thing think time type use want 记得 曾经 提到 告诉 知道 说
""")
_CARRIED_WEIGHT = 0.4
_LONGEST_CARRIED = 200

_WORD = re.compile(rf"([^\W\d_{CJK}]+)(['’]s\b)?")
_PROPER_NAME = re.compile(r"\b[A-Z][a-z]+")
_NAME_WITHIN = re.compile(r"[^.?!\s] +[A-Z][a-z]")
_NAME_OR_NUMBER = re.compile(r"\b[A-Z]\w+|\d+")
_ASKS_ASSISTANT = re.compile(
    r"\byou(?:'d|'ve| had| have| once| just| also)? (?:told|tell me|said|say|recommend|suggest|"
    r"mention|gave|advis|explain|propos|wrote|show|sent|list|c[ao]me up)"
    r"(?<!can you tell me)|\byour (?:advice|answer|idea|recommendation|suggestion|tip)"
    r"|你(?!还?记得|知道)[^我，。？]{0,6}(?:[给跟和对向帮]我[^，。？]{0,3})?(?:推荐|说|建议|告诉|教|提)",
    re.IGNORECASE,
)
_POLITE_REQUEST = re.compile(r"\b(?:can|could|would|will|do) you\b|你[能可]", re.IGNORECASE)
_ASKS_NAME = re.compile(r"\b(?:which|where|who|name|called)\b|哪|谁|名字|叫什么", re.IGNORECASE)
_ASKS_NUMBER = re.compile(r"\bhow (?:many|much|long|old)\b|\bnumber\b|多少|几|多久", re.IGNORECASE)
_ASKS_PAST = re.compile(
    r"\b(?:did|was|were|used to|before|previous(?:ly)?|former(?:ly)?|first|originally|ever|old)\b"
    r"|\bha(?:s|ve) \w+ (?:\w+e[dn]|done|made|gone|had|read|taught|bought)\b"
    r"|以前|之前|原来|曾经|当时|最早|过",
    re.IGNORECASE,
)
_PEOPLE_POINTED_AT = word_set("he he's him his she she's her hers")
_POINTING_WORDS = _PEOPLE_POINTED_AT | word_set("it its they them their that those there")
_CONTINUES = re.compile(
    r"(?i)\s*(?:and|also|what about|how about)\b|\s*那|.*(?:[他她它]|那[个里边家儿]|呢[?？]?$)"
)


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    """What is embedded: without dates, and with "I" for a speaker's name, as they would put it."""
    terms: dict[str, float]
    """Each with its emphasis, from 0 to 1."""
    names: frozenset[str]
    """The terms of names and numbers, for which no other word will do."""
    now: datetime
    periods: tuple[Period, ...]
    speakers: tuple[str, ...]
    asks_assistant: bool
    is_personal: bool
    is_filler: bool
    is_follow_up: bool
    asks_when: bool
    asks_name: bool
    asks_number: bool
    asks_past: bool


def understand(
    text: str,
    now: datetime,
    speakers: Sequence[str],
    is_known: Callable[[str], object],
    earlier: Callable[[], Sequence[str]],
) -> Query:
    """`earlier` gives the messages just before the query, in case it is a follow-up."""
    if len(text) > _LONGEST:
        text = f"{text[: _LONGEST // 2]} {text[-_LONGEST // 2 :]}"
    words = tokens(text)
    mentions = find_dates(text, now.date(), looking_back=True)
    named = list(_named_speakers(text, speakers, is_known))
    edits = [(m.start, m.end, "") for m in mentions] + [edit for _, edit in named]
    plain = _edited(text, edits)
    # "Ana" or "2026-03-09" alone still has to find the turns that say it.
    if not (found := terms(plain)):
        plain, found = text, terms_of_tokens(words)
    weights = {term: _LIGHT_WEIGHT if term in _LIGHT_TERMS else 1.0 for term in found}
    asks_assistant = bool(_ASKS_ASSISTANT.search(_POLITE_REQUEST.sub("", text)))
    is_personal = (
        bool(named) or asks_assistant or "我" in text or not FIRST_PERSON.isdisjoint(words)
    )
    before = earlier() if not named and _is_follow_up(text, words) else ()
    if before:
        plain, weights = _carried_over(plain, weights, before)
        is_personal = (
            is_personal or not _PEOPLE_POINTED_AT.isdisjoint(words) or "他" in text or "她" in text
        )
    return Query(
        text=plain,
        terms=weights,
        names=frozenset(terms(" ".join(_NAME_OR_NUMBER.findall(plain, 1)))),
        now=now,
        periods=tuple(mention.period for mention in mentions),
        speakers=tuple(dict.fromkeys(speaker for speaker, _ in named)),
        asks_assistant=asks_assistant,
        is_personal=is_personal,
        is_filler=is_filler(text) and not (is_personal and text.rstrip().endswith(("?", "？"))),
        is_follow_up=bool(before),
        asks_when=asks_when(text),
        asks_name=bool(_ASKS_NAME.search(text)),
        asks_number=bool(_ASKS_NUMBER.search(text)),
        asks_past=bool(_ASKS_PAST.search(text)),
    )


_Edit = tuple[int, int, str]


def _named_speakers(
    text: str, speakers: Sequence[str], is_known: Callable[[str], object]
) -> Iterator[tuple[str, _Edit]]:
    if not speakers:
        return
    by_part = {part: name for name in speakers for part in re.split(r"[\s_]+", name.casefold())}
    for match in _WORD.finditer(text):
        word, is_capital = match[1].casefold(), match[1][0].isupper()
        if word in STOP_WORDS and not (is_capital and match.start()):  # "Will"
            continue
        part = word if word in by_part else is_capital and _misspelt(word, by_part, is_known)
        if part:
            yield by_part[part], (*match.span(), "my" if match[2] else "I")
    for name in speakers:
        if re.fullmatch(f"[{CJK}]{{2,}}", name) and (start := text.find(name)) >= 0:
            yield name, (start, start + len(name), "我")


def _misspelt(word: str, names: dict[str, str], is_known: Callable[[str], object]) -> str | None:
    """The name that a word shortens or mistypes. A word that the user has used is no typo."""
    alike = [name for name in names if name[:1] == word[0] and len(word) > 2]
    if longer := [name for name in alike if name.startswith(word)]:
        return longer[0]
    if not alike or any(map(is_known, terms(word))):
        return None
    return next(iter(difflib.get_close_matches(word, alike, 1, 0.74)), None)


def _edited(text: str, edits: list[_Edit]) -> str:
    done = len(text)
    for start, end, replacement in sorted(edits, reverse=True):
        if end <= done:
            text, done = text[:start] + replacement + text[end:], start
    return text


def _is_follow_up(text: str, words: Sequence[str]) -> bool:
    """A short message that points at something which it does not name."""
    if len(words) > 12 or len(text.encode()) > 70 or _NAME_WITHIN.search(text):
        return False
    return bool(_CONTINUES.match(text)) or (
        "my" not in words and not _POINTING_WORDS.isdisjoint(words)
    )


def _carried_over(
    text: str, weights: dict[str, float], earlier: Sequence[str]
) -> tuple[str, dict[str, float]]:
    subject = " ".join(message[:_LONGEST_CARRIED] for message in earlier)
    names = [name for name in _PROPER_NAME.findall(subject) if name.casefold() not in STOP_WORDS]
    carried = dict.fromkeys(terms(subject), _CARRIED_WEIGHT) | dict.fromkeys(
        terms(" ".join(names)), 1.0
    )
    return (
        f"{' '.join(dict.fromkeys(names)) or earlier[0][:_LONGEST_CARRIED]} {text}",
        carried | weights,
    )
