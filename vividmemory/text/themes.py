"""What a text is about: its names and noun phrases, found by their form alone.

A subject that is missed costs little and a silly one costs trust, so a doubtful one is left out.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vividmemory.text.statements import compiled, prose_of, split_sentences
from vividmemory.text.terms import terms, terms_of_token, tokens, whole_words
from vividmemory.text.words import FILLER_WORDS, word_set

_OPENING = 600  # characters
_LONGEST_PHRASE = 3  # words

# An attachment's caption, a reported remark, and what is pasted below a colon.
_NOT_THE_WRITERS = r'\[[^\]]*\]?|"[^"\n]{20,}"|“[^“”\n]{10,}”|(?m:^>.*)|(?s:[:：] *\n.*)'
_YOU = r"(?i)\b(?:your?|yours|u|ur)\b|[你您]"
_ME = r"(?i)\b(?:i|im|my|me|we|our)\b|我"
_AFTER_ARTICLE = r"(?i)\b(my|our|the|an?) (?=((?:[a-z][a-z-]*(?![\w'’+-]) ?){1,5}))"
_GREETING = (
    r"(?i)\b(?:thanks|you|hey|hi|hello|bye|dear|congrats|sorry|wow|woah|yeah|yes|oh|doing well"
    r"|good (?:morning|night)|you (?:tomorrow|later|soon|too)),? $"
)
_GREETED = r"\b(?:[Hh]i|[Hh]ey|[Hh]ello|[Tt]hanks|[Tt]hank you|[Mm]orning),? ([A-Z][a-z]+)"
_INTRODUCES = r"(?:\b(?:[Mm]y|[Oo]ur|[Hh]is|[Hh]er)(?: \w+){1,2}| [A-Z]\w+), $"  # or goes on a list
_SELF_NAMING = r"(?:\b(?:I'm|I am|name is|call me) |我叫|我是|名字[叫是])$"
_EVENT = (
    r"(?i)\b(?:(?<!\bis )(?<!\bam )(?<!'[ms] )(?<!\bare )[a-z]{2,}[a-df-z]ed|died|got|had|went"
    r"|won|lost|quit|broke|bought|sold|met|fell|left|took|gave|made|found|paid|sent|was born)\b"
    r"|了|被|确诊"
)
_LONG_PAST = r"(?i)\b(?:ago|since|used to|last year|back in|when i was)\b|年前|去年|以前|小时候"
_CHINESE_PLAN = (
    "我们?|打算|计划|准备|决定|必须|需要|提醒|[今明后][天晚年]|下周|下个月|周末|最近|出去"
)


class Subject(NamedTuple):
    key: str
    """The same for every form of its words."""
    written: str
    sentence: str
    is_name: bool = False
    is_person: bool = False
    """Known by what they are to the writer: "my sister"."""


@dataclass(frozen=True, slots=True)
class _Lists:
    empty: frozenset[str]
    general: frozenset[str]
    pursuits: frozenset[str]
    nouns: frozenset[str]
    people: frozenset[str]
    chinese: dict[str, str]
    """From each word to the first of its synonyms."""
    chinese_word: re.Pattern[str]


def own_sentences(text: str) -> list[str]:
    """The sentences of a text's opening that are the writer's own, and not about the listener."""
    prose = compiled(_NOT_THE_WRITERS).sub("\n", prose_of(text))[:_OPENING]
    return [
        sentence.strip()
        for sentence in split_sentences(prose)
        if not compiled(_YOU).search(sentence) or is_about_the_writer(sentence)
    ]


def find_subjects(text: str, names: Sequence[str] = ()) -> list[Subject]:
    """Each once, with the first sentence that has it. `names` are the text's entities."""
    found: dict[str, Subject] = {}
    for sentence in own_sentences(text):
        for name in names:
            if _speaks_of(name, sentence):
                found.setdefault(name.lower(), Subject(name.lower(), name, sentence, is_name=True))
        for subject in _common_nouns(sentence):
            if not any(subject.written.lower() in name.lower() for name in names):
                found.setdefault(subject.key, subject)
    return list(found.values())


def greeted_names(text: str) -> list[str]:
    return compiled(_GREETED).findall(text[:_OPENING])


def telling_terms(text: str) -> set[str]:
    """The terms by which another text on the same matter would be known."""
    lists = _lists()
    found = whole_words(terms(compiled(_CHINESE_PLAN).sub(" ", text)))
    return {term for term in found - lists.empty - lists.general if len(term) > 1} - FILLER_WORDS


def tells_an_event(sentence: str) -> bool:
    """Whether it reports something that has happened, and not long ago."""
    is_no_news = sentence.endswith(("?", "？")) or compiled(_LONG_PAST).search(sentence)
    return not is_no_news and bool(compiled(_EVENT).search(sentence))


def is_about_the_writer(sentence: str) -> bool:
    return bool(compiled(_ME).search(sentence))


def _speaks_of(name: str, sentence: str) -> bool:
    """As opposed to calling someone by it, or oneself."""
    before, found, after = sentence.partition(name)
    if not found or compiled(r"[A-Za-z]").match(after):
        return False
    is_set_off = (not before or before.endswith(", ")) and not after[:1].strip(",.!?")
    return not (
        (is_set_off and not compiled(_INTRODUCES).search(before))
        or compiled(_GREETING).search(before[-20:])
        or compiled(_SELF_NAMING).search(before[-12:])
    )


def _common_nouns(sentence: str) -> Iterator[Subject]:
    lists = _lists()
    for article, following in compiled(_AFTER_ARTICLE).findall(sentence):
        if not (words := _noun_phrase(following.split())):
            continue
        head = words[-1]
        if head[:-1] in lists.people:  # a plural, or a possessive without its apostrophe
            head = head.removesuffix("s")
        if head.lower() in lists.people:
            is_named = following.partition(head)[2][1:2].isupper()  # "my brother Keith"
            if article.lower() in ("my", "our") and not is_named:
                yield Subject(_stem(head), head, sentence, is_person=True)
            continue
        if len(words) > 1:
            yield Subject(" ".join(map(_stem, words[-2:])), " ".join(words[-2:]), sentence)
        if head.islower() and _stem(head) not in lists.general:
            yield Subject(_stem(head), head, sentence)
    for word in sorted(lists.pursuits.intersection(tokens(sentence))):
        yield Subject(_stem(word), word, sentence)
    if not sentence.isascii():
        for word in lists.chinese_word.findall(sentence):
            yield Subject(lists.chinese[word], word, sentence, is_person=word in lists.people)


def _noun_phrase(following: list[str]) -> list[str]:
    """The words after an article, without the praise before them and the verb after them."""
    words: list[str] = []
    for word in following:
        stem = _stem(word)
        if not stem:
            break
        is_empty = stem in _lists().empty or word.lower() in FILLER_WORDS or len(word) < 2
        if is_empty or compiled(r".{3,}(?:[^e]ed|[^il]ly|ful|ous|[ai]ble)$").match(word):
            if words:
                break
        else:
            words.append(word)
            if word.lower() in _lists().people or compiled(r"(?!trans).*[^sui]s$").match(word):
                break
    return words if len(words) <= _LONGEST_PHRASE and not _is_modifier(words) else []


def _is_modifier(words: list[str]) -> bool:
    return bool(words) and (
        words[-1].endswith(("ing", "ive", "ical", "ional", "est", "ish", "-"))
        and words[-1] not in _lists().nouns
    )


def _stem(word: str) -> str:
    return "".join(terms_of_token(word.lower()))


@cache
def _lists() -> _Lists:
    read = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    lists = {name: word_set(words) for name, words in read.items()}
    families = lists["chinese"] | {word for word in lists["people"] if not word.isascii()}
    chinese = {word: family.split("/")[0] for family in families for word in family.split("/")}
    return _Lists(
        empty=frozenset(map(_stem, lists["empty"])),
        general=frozenset(map(_stem, lists["general"])),
        pursuits=lists["pursuits"],
        nouns=lists["pursuits"] | lists["nouns"],
        people=lists["people"],
        chinese=chinese,
        chinese_word=re.compile("|".join(sorted(chinese, key=lambda word: (-len(word), word)))),
    )
