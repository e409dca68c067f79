"""Names of people, places, organisations and products, found by their form alone.

A wrong name links memories that have nothing in common, so a doubtful one is left out.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from vividmemory.text.scripts import CJK, HAN
from vividmemory.text.statements import compiled, prose_of
from vividmemory.text.words import CHINESE_STOP_CHARACTERS, FILLER_WORDS, STOP_WORDS, word_set

_LONGEST_NAME = 5  # words; a longer run of capitals is a heading
_LETTER = "A-Za-z0-9À-ÖØ-öø-ɏ"
_WORD = rf"(?:[A-ZÀ-ÖØ-ÞĆČĐİŁŚŞŠŻŽ]|(?:[ie]|mac)[A-Z])[{_LETTER}]*(?:[-'&][{_LETTER}]+|\.\d+|\+\+)*"
_PARTICLES = word_set("of the de da del van von der bin al la")
_RUN = (
    rf"(?<![{_LETTER}'@/\\_=#-])(?<![a-z]\.)(?:(?:Dr|Mrs?|Ms|Prof|St)\. )?{_WORD}"
    rf"(?: (?:(?:of the|{'|'.join(sorted(_PARTICLES - {'the'}))}) )?{_WORD})*+(?![_(=@]|\.[a-z])"
)
_ENDING = r"'(?:[sSdm]|ll|ve|re)$"
_MID_SENTENCE = rf"(?:[{_LETTER}%][,;]? [(]?|[a-z],|[&+] |\b(?:Dr|Mrs?|Ms|Prof)\. |[{CJK}，、] ?)$"
_ROLE = (
    r"(?:C[A-Z]O|VP|boss|manager|colleague|coworker|friend|sister|brother|wife|husband|partner|son"
    r"|daughter|cousin|neighbou?r|landlord|doctor|dentist|teacher|nurse|engineer|lawyer|director"
    r"|head of|mother|father|dog|cat)\b"
)
_AS_A_PERSON = (
    rf" (?:is|was) (?:(?:my|our|the|an?|now|new) ){{0,3}}{_ROLE}|, (?:my|our) {_ROLE}"
    r"| and I\b| (?:said|told me|asked me|texted|emailed|phoned|called me|lives in|works (?:at|as)"
    r"|(?:yelled|shouted|screamed|smiled|laughed) at|apologi[sz]ed|(?:invited|thanked|hugged) me"
    r"|moved to|got married|was born|is allergic|hired|thinks|prefers|loves|hates)\b"
    r"|'s (?:birthday|wedding|wife|husband|mother|father|sister|brother|son|daughter)\b"
)
_BEFORE_ORGANISATION = r"\b(?:at|from|joined|for|with|by) $"
_UNPRONOUNCEABLE = (
    r"[^AEIOUY]+$|(?![ST]H|[CPW]H|[BCFGPS]L|[BCDFGPTW]R|S[CKMNPQTW]|KN|TW)[^AEIOUY]{2}"
)
# A quarter, a letter, a version, a numeral, an abstract noun, "Two-year".
_NOT_A_NAME = (
    r"(?:[QH][1-4]|[A-Z]|FY\d+|[Vv][\d.]+|I+|[A-Z][a-z]{3,}(?:ology|ism|ness|tion|ics)"
    r"|\w+-[a-z]+)$"
)

_CHINESE_TITLE = "老师|医生|大夫|教授|经理|律师|先生|女士|小姐|阿姨|叔叔|师傅|主任|老板|博士|教练"
_CHINESE_CUE = (
    "我叫|[他她]叫|名叫|名字[叫是]|叫做|朋友|同事|同学|室友|老板|经理|邻居|上司|领导|房东"
    "|你好，|您好，"
)
_CHINESE_ROLE = (
    "同事|同学|室友|老板|经理|邻居|上司|领导|房东|客户|[好男女]?朋友|老[公婆师]|表?[哥姐弟妹]"
)
_CHINESE_CALLED = "(?:猫|狗|兔子|宠物|儿子|女儿|孩子|宝宝)(?:的名字|名字|名)?叫(?![了得个醒声])"
# A word with a capital, unless what follows shows it to be a verb: "Mark the date".
_CAPITALISED = rf"(?<![{_LETTER}'-]){_WORD}(?![{_LETTER}]| (?:the|an?|my|your|it|this|me)\b)"
# Ordinary words that hold what looks like a name.
_CHINESE_LOOKALIKES = (
    "[大弱渺缩从很太较最]小|[古衰养变]老|小[高叶黄][^说是在和的]|小程序|小王子|小马[路驹]|老[高黄]"
    "|小[周夏雷杜][末天雨鹃]|[任如为几]何|[一这那几每主紧]张|[上下本这每一]周|[课工过流编教]程"
    "|[感多]谢|[也或]许|[照回]顾|[提很最身]高|[业其多]余|[赚花有]钱|行李|曾经|许多|高[兴中级手效]"
    "|周[末围年一二三四五六日]|马上|谢谢|何[时况必]|程[序度]|余下|陶[艺瓷]|夏天|胡说|罗列|焦[虑点]"
)


@dataclass(frozen=True, slots=True)
class _Lists:
    titles: frozenset[str]
    never: frozenset[str]
    not_alone: frozenset[str]
    openers: frozenset[str]
    known: frozenset[str]
    surnames: frozenset[str]
    chinese_places: frozenset[str]


def find_entities(text: str) -> tuple[str, ...]:
    """The names in a text's opening, as written, each once, without titles or possessives."""
    prose = prose_of(text)
    found = list(_latin_names(prose))
    if not prose.isascii():
        matches = _chinese_names().finditer(prose)
        found += [(match.start(), match[match.lastindex]) for match in matches if match.lastindex]
    return tuple(dict.fromkeys(name for _, name in sorted(found)))


def possible_names(text: str) -> list[str]:
    """What would be a name here if it were known to be one: a few strings for each word."""
    prose = prose_of(text)
    words = (word.removesuffix("'s") for word in compiled(_CAPITALISED).findall(prose))
    found = [word for word in words if word.lower() not in STOP_WORDS]
    if not prose.isascii():
        for run in compiled(f"[{HAN}]{{2,}}").findall(
            compiled(_CHINESE_LOOKALIKES).sub(" ", prose)
        ):
            found += [run[i : i + size] for size in (2, 3) for i in range(len(run) - size + 1)]
    return list(dict.fromkeys(found))


def _latin_names(prose: str) -> Iterator[tuple[int, str]]:
    for run in compiled(_RUN).finditer(prose):
        if run[0].lower() in STOP_WORDS or run[0].count(" ") > _LONGEST_NAME:
            continue
        for start, words in _pieces(run):
            if name := _name(words, prose, start):
                yield start, name


def _pieces(run: re.Match[str]) -> Iterator[tuple[int, list[str]]]:
    """A run of capitalised words, cut at possessives and at words that no name holds."""
    lists, start, position = _lists(), run.start(), run.start()
    words: list[str] = []
    for written in run[0].split(" "):
        word = compiled(_ENDING).sub("", written) if "'" in written else written
        lower = word.lower().rstrip(".")
        is_leading = not words and (
            (lower in lists.titles and not run.string.startswith(" of ", position + len(written)))
            or word in _PARTICLES
            or (lower in lists.openers and position == run.start())
        )
        is_common = word not in _PARTICLES and (
            lower in STOP_WORDS
            or lower in lists.never
            or lower.endswith("n't")
            or (lower in FILLER_WORDS and not (words or lower == "great"))
        )
        position += len(written) + 1
        if not (is_leading or is_common):
            words.append(word)
        if is_leading or is_common or word != written:
            if words:
                yield start, words
            start, words = position, []
    if words:
        yield start, words


def _name(words: list[str], prose: str, start: int) -> str | None:
    lists = _lists()
    before = prose[max(0, start - 12) : start]
    while words and words[-1] in _PARTICLES:
        words = words[:-1]
    if all(word.lower() in lists.not_alone or word.lower() in FILLER_WORDS for word in words):
        return None
    name, first = " ".join(words), words[0]
    if name.lower() in lists.known:
        return name
    if len(words) == 1 and compiled(_NOT_A_NAME).match(name):
        return None
    if name.isupper() and name.replace(" ", "").replace("-", "").isalpha():
        return name if _is_acronym(name, before, prose) else None
    if compiled(_MID_SENTENCE).search(before):
        return name
    # A sentence's first word has a capital whatever it is.
    if compiled(r"[^-]+[A-Z\d]|[A-Z]+-\d").match(first) or first.lower() in lists.known:
        return name
    if len(first) > 5 and first.endswith(("ing", "lly", "tly", "ely", "ed")):
        rest = words[1:]
        return _name(rest, prose, start + len(first) + 1) if rest and rest[0] != "of" else None
    if len(words) > 1:
        return None if prose.startswith((":", "*"), start + len(name)) else name
    return name if compiled(_AS_A_PERSON).match(prose, start + len(name)) else None


def _is_acronym(word: str, before: str, prose: str) -> bool:
    """As opposed to a word that is shouted."""
    if not word.isalpha() or len(word) > 6 or compiled(r"(.)\1\1|HAHA").search(word):
        return False
    if compiled(r"\b[A-Z]{2,} $").search(before) or (prose.isascii() and prose.isupper()):
        return False
    return bool(
        len(word) <= 3
        or compiled(_UNPRONOUNCEABLE).match(word)
        or compiled(_BEFORE_ORGANISATION).search(before)
    )


@cache
def _lists() -> _Lists:
    lists = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return _Lists(**{name: word_set(words) for name, words in lists.items()})


@cache
def _chinese_names() -> re.Pattern[str]:
    """A pattern whose one matching group is the name; a lookalike matches with no group."""
    surname, place = (
        "|".join(sorted(words, key=lambda word: (-len(word), word)))
        for words in (_lists().surnames, _lists().chinese_places)
    )
    grammar = "".join(sorted(CHINESE_STOP_CHARACTERS)) + "说跟让想叫"
    after_name = f"[{grammar}]|[^{HAN}]|$|[今明昨]天|下周|现在|最近|已经|人?(?:很|特别|非常)"
    given = rf"(?:(?![{grammar}])[{HAN}]){{1,2}}?(?={after_name})"
    return re.compile(
        rf"《([^《》\n]{{1,40}})》|({place})|{_CHINESE_LOOKALIKES}"
        rf"|((?:{surname})(?:{_CHINESE_TITLE}|总(?![是会能共结要])))"
        rf"|([小老](?!{_CHINESE_LOOKALIKES})(?:{surname}))"
        rf"|(?:{_CHINESE_CUE})(?!{_CHINESE_LOOKALIKES})(?!.(?:{_CHINESE_TITLE}))"
        rf"((?:{surname}){given})"
        rf"|(?<![{HAN}])((?:{surname}){given})(?=是我们?的?新?(?:{_CHINESE_ROLE}))"
        rf"|{_CHINESE_CALLED}((?:(?![{grammar}])[{HAN}]){{2,3}})(?![{HAN}])"
    )
