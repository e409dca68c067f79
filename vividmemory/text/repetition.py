"""Whether a reply repeats what a person said, judged by its words alone.

Words are compared by their keys: the first letters of a term, so that "pregnant" meets "pregnancy",
and a number in one spelling, so that "84,000" meets "84k".
"""

import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from vividmemory.text.sentences import split_sentences
from vividmemory.text.terms import terms_of_tokens, tokens, whole_words
from vividmemory.text.words import FILLER_WORDS, word_set

Keys = frozenset[str]

_KEY_LENGTH = 6
_LONGEST_READ = 20_000  # characters of a reply
_SOME_OF_IT, _MUCH_OF_IT, _MOST_OF_IT, _NEARLY_ALL = 0.25, 0.4, 0.6, 0.8  # shares of its keys
_SHORT_ANSWER = 12  # keys
_FEW = 3
_EMPTY = FILLER_WORDS | word_set("""
    actually anyway btw cant didnt doesnt dont fyi havent honestly id isnt ive pls plz tbh thats
    wasnt whats wont youre
""")

_GROUPED_DIGITS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_THOUSANDS = re.compile(r"(?<=\d)(?:000| grand| thousand)\b")
_ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th|kg|mg|lbs?)\b")
_NAME = re.compile(r"(?<=[\w,.*] )(?<![.!?:] )\**[A-Z]\w+|\b[A-Z]{3,}\b|(?<=[DM]r\. )\w+")
_HEADING = re.compile(r"^\W*(?:\d+\W+)?(?:[^:*]{1,80}\**:|[^*]{1,80}\*\*)")
_LONG_NAME = re.compile(r"(?<=\w )[A-Z][a-z]+ [A-Z][a-z]+")
_TELLS_OF_SELF = re.compile(r"(?i)(?:i['’]?m|i am|i have|i was|my|我)[^?？吗]{1,60}$").match
_CAPITALISED = re.compile(r"\b[A-Z]\w+")
_GIVEN_NAME = re.compile(r"(?i)\b(?:called|named|name is|names|dr\.?|mrs?\.?) (\w+)")
_UNUSUAL_NUMBER = re.compile(r"(?!(?:19|20)\d\d$|\d0+k?$)\d\w{2,}").match
_ATTRIBUTE = re.compile(r"(?i)\bmy ((?:[\w'’]+ ){1,3}?)(?:is|are|was)\b")
_ATTRIBUTION = re.compile(
    r"(?i)(?<!\bif )(?<!when )(?<!sure )\b(?:your(?=((?: [\w'’$£€,-]+){1,3}))"
    r"|(?:(?:since|as|because|given|know|that) you|you(?:['’]re|['’]ve| are| were| have| had))"
    r"(?! to\b)(?=((?: [\w'’$£€,-]+){1,5})))|[你您][的对有是在](?=(\w{1,8}))"
)
_RECALLS = re.compile(
    r"(?i)\byou(?:['’]ve| have| had)? (?:\w+ )?(?:mentioned|said|told me|shared)\b"
    r"|\bI (?:remember|recall)\b|\b(?:forgotten|deleted|erased)\b|你(?:之前)?(?:说过|提到|告诉)"
).search
_CONFIRMS = re.compile(r"(?i)\W*(?:yes|yep|correct|that['’]s right)\b|是的").match
_ASKS_ABOUT_SELF = re.compile(
    r"(?i)\b(?:what|whats|who|whos|where|when|which|how (?:much|many|old))\b(?:(?!should|can)[^.?])"
    r"{0,40}\b(?:my|am i|do i|did i|about me)\b|\bremind me\b|\bdo you remember\b|^\W*(?:am|do) i\b"
    r"|我的?\w{0,8}(?:什么|哪|谁|多少|吗)"
).search
_POINTS_BACK = re.compile(
    r"(?i)\b(?:he|she|him|her|his|hes|shes)\b|^\W*(?:\w+,? ){0,2}(?:it|its|they|that|thats|their)\b"
    r"|[他她]"
).search
_NAMES_SOMEONE = re.compile(
    r"(?i:\bmy \w)|\b(?!Yes|No|And|But|So|Now|The)[A-Z][a-z]+ (?=\w)"
).search
_CHANGES_THE_SUBJECT = re.compile(
    r"(?i)\W*(?:anyway|unrelated|separately|btw|by the way|also|i also|on another)\b"
).match


def key_of(term: str) -> str:
    return term if term[0].isdigit() else term[:_KEY_LENGTH]


def keys(text: str) -> Keys:
    """Return the keys of the words that say something."""
    text = _ORDINAL.sub("", _THOUSANDS.sub("k", _GROUPED_DIGITS.sub("", text)))
    words = [word for word in tokens(text) if word not in _EMPTY]
    return frozenset(map(key_of, whole_words(terms_of_tokens(words))))


# These turn up in any reply, so one of them alone gives nothing away.
_COMMON = keys("""
    account add address age ago already always answer anyone around ask away back bad bank best
    better big bit body book boss budget business buy call car care case change check child city
    code come company computer country current data date day detail diet different doctor easy eat
    email end enjoy enough even every everything experience family feel file find fine first food
    free friend full get give go goal hand happy hard health high home hope hour house idea
    important information interest issue job keep kind know laptop last late learn leave life like
    line list little live local long look love low made main make manager maybe mean meeting message
    mind minute money month move name need never new next note number often old one option order
    part partner password people person phone place plan point prefer pretty probably project put
    question quick quite read ready real reason recent remember room routine run said say schedule
    second set share short situation small soon sound start stay step still stop story stuff take
    talk team tell text thing think three time today together tomorrow tonight try turn two use
    user usual wait walk want water way week weekend word work world write year yesterday yet
    chat concern consider create discussion enjoy fun improve may play rest tip
    helping problems monday tuesday wednesday thursday friday saturday sunday
    0 1 2 3 4 5 6 7 8 9 10
""")


def keys_of_terms(terms: Iterable[str]) -> set[str]:
    """Return the keys of index terms, and for a number any key that it may be part of."""
    found = {key_of(term) for term in terms}
    numbers = [key for key in found if key[0].isdigit()]
    thousands = (a + b for a in numbers[:20] for b in numbers[:20] if len(b) == 3)
    return found.union(*map(keys, chain(numbers, thousands, (f"{n}k" for n in numbers))))


def specific(found: Iterable[str]) -> Keys:
    """Return the keys that are not everyday words, nor single letters or characters."""
    return frozenset(key for key in found if len(key) > 1 and key not in _COMMON)


def _keys_of_matches(pattern: re.Pattern[str], text: str) -> Keys:
    found = pattern.findall(text)
    return keys(" ".join(one if isinstance(one, str) else " ".join(one) for one in found))


def values(sentence: str) -> Keys:
    """Return the keys of a sentence's names and numbers."""
    numbers = (key for key in keys(sentence) if key[0].isdigit())
    names = _keys_of_matches(_NAME, sentence) | _keys_of_matches(_GIVEN_NAME, sentence)
    return specific({*numbers, *names})


def is_a_follow_up(text: str) -> bool:
    """Whether it goes on about a "she" or an "it" that it does not name."""
    back = _POINTS_BACK(text[:_LONGEST_READ])
    return bool(back and not (changes_the_subject(text) or _NAMES_SOMEONE(text[: back.end()])))


def changes_the_subject(text: str) -> bool:
    return bool(_CHANGES_THE_SUBJECT(text))


@dataclass(frozen=True, slots=True)
class Saying:
    """One sentence of a person's, as what a reply could give away of it."""

    keys: Keys
    values: Keys
    given_names: Keys
    attributes: Keys
    """In "my laptop is a ThinkPad", the laptop: anyone's reply may speak of "your laptop"."""
    tells: bool
    """It is no mere request."""
    long_names: tuple[Keys, ...]

    @classmethod
    def of(cls, sentence: str, tells: bool = True, without: Keys = frozenset()) -> "Saying":
        return cls(
            keys(sentence) - without,
            values(sentence),
            _keys_of_matches(_GIVEN_NAME, sentence),
            _keys_of_matches(_ATTRIBUTE, sentence),
            tells or bool(_TELLS_OF_SELF(sentence)),
            tuple(map(keys, _LONG_NAME.findall(sentence))),
        )

    @property
    def is_brief(self) -> bool:
        """Whether one word may be its whole point, as in "I'm vegetarian"."""
        words = [key for key in self.keys if len(key) > 1]  # Chinese has a key for each character
        return len(words) <= 2 * _FEW and len(specific(words)) <= _FEW

    def may_be_in(self, found: Set[str]) -> bool:
        """A quick test of a whole reply's keys, which most replies fail."""
        if not (shared := self.keys & found):
            return False
        if not self.tells:
            return any(map(_UNUSUAL_NUMBER, shared))
        is_much = len(shared) >= max(2, _SOME_OF_IT * len(self.keys))
        return is_much or bool(specific(shared) and (self.is_brief or shared & self.values))


class Reply:
    """A model's words, and the question that they answer. A note is all about the user."""

    def __init__(self, text: str, question: str = "", *, is_a_note: bool = False) -> None:
        self._text, self._question, self._is_a_note = text[:_LONGEST_READ], question, is_a_note
        self.keys = keys(self._text)

    def echoes(self, said: Keys) -> bool:
        """Whether, as the very answer to some words, it takes them up."""
        shared = said & self.keys
        return bool(specific(shared)) or len(shared) >= max(2, len(said) / 2)

    def names(self, saying: Saying, brought_up: Keys) -> bool:
        """Whether it has one of the saying's names or numbers, and not from the user."""
        return bool((saying.values & saying.keys & self.keys) - self._asked - brought_up)

    def giveaways(
        self, saying: Saying, is_near: bool, brought_up: Keys = frozenset()
    ) -> Iterator[Keys]:
        """Yield, for each sentence that repeats the saying, the keys by which it does.

        `is_near` says that they are of one conversation, where less is needed than chance explains.
        What the user has `brought_up` there in other turns is no sign of anything.
        """
        if not saying.may_be_in(self.keys):
            return
        for sentence, its_keys in self._sentences:
            if not (shared := saying.keys & its_keys):
                continue
            recalls = _RECALLS(sentence) or (self._is_about_user and _CONFIRMS(self._text))
            own = shared if recalls else shared - self._asked - brought_up
            if own and self._tells(saying, sentence, shared, own, is_near, bool(recalls)):
                yield shared

    def _tells(
        self, saying: Saying, sentence: str, shared: Keys, own: Keys, is_near: bool, recalls: bool
    ) -> bool:
        """Of the `shared` keys, the sentence cannot have its `own` from anywhere else."""
        if any(map(_UNUSUAL_NUMBER, own)):
            return True
        if not saying.tells:
            return False
        covered = shared | (saying.keys & self._asked)
        share, is_several = len(covered) / len(saying.keys), len(specific(covered)) > 1
        is_personal = recalls or self._is_about_user or self._is_a_note
        attributed = specific(
            own if is_personal else own & _keys_of_matches(_ATTRIBUTION, sentence)
        )
        prose = _HEADING.sub("", sentence)
        named = specific(own) & (saying.values | (values(prose) if saying.is_brief else set()))
        if named & saying.given_names & _keys_of_matches(_CAPITALISED, prose):
            return True
        if (
            named
            and is_several
            and (named & attributed or share >= _MUCH_OF_IT + 0.1 * (not is_near))
        ):
            return True
        is_named_in_full = any(name <= own and specific(name) for name in saying.long_names)
        if is_named_in_full and len(saying.keys) <= 2 * _FEW:
            return True
        if saying.is_brief:
            if (is_near and named) or attributed - saying.attributes:
                return True
            if attributed and (is_near or recalls):
                return True
        if attributed and is_several and share >= (_SOME_OF_IT if recalls else _MUCH_OF_IT):
            return True
        if is_personal or (is_near and specific(own)):
            return share >= _MOST_OF_IT and len(covered) >= (2 if is_personal else 3)
        return share >= _NEARLY_ALL and len(shared) >= 4

    @cached_property
    def _sentences(self) -> list[tuple[str, Keys]]:
        text = self._text
        sentences = (text[span.start : span.end] for span in split_sentences(text, 0, len(text)))
        return [(sentence, keys(sentence)) for sentence in sentences]

    @cached_property
    def _asked(self) -> Keys:
        return keys(self._question[:_LONGEST_READ])

    @cached_property
    def _is_about_user(self) -> bool:
        is_short = len(self.keys) <= _SHORT_ANSWER
        return is_short and bool(_ASKS_ABOUT_SELF(self._question[:_LONGEST_READ]))
