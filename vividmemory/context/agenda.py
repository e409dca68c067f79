"""Whether a query calls for goals or open tasks: for all of a kind, or for one by its words."""

import re

from vividmemory.retrieval.query.parse import Query
from vividmemory.text.scripts import HAN
from vividmemory.text.terms import terms, terms_of_tokens, whole_words
from vividmemory.text.words import word_set

_GOALS = re.compile(
    r"(?i)\b(?:my|our) (?:[\w-]+ ){0,2}(?:goals?|objectives?|aims|ambitions?|priorities)\b"
    r"|\bgoals? (?:do|did|have) (?:i|we)\b|\b(?:i|we) (?:have|set) any goals\b"
    r"|\b(?:am i|are we) (?:working towards?|aiming|trying to achieve)"
    r"|^\W*(?:list |show )?goals\W*$"
    r"|(?<![帮给教诉])[我咱][^，。？]{0,8}目标(?!文件|函数|检测|目录)|(?:哪些|什么)目标"
)
_TASKS = re.compile(
    r"(?i)\b(?:my|our|open|pending|remaining|outstanding|unfinished) (?:[\w-]+ )?"
    r"(?:tasks?|to-?dos?|backlog)\b|\btasks? (?:do (?:i|we)|(?:are|is) (?:still|open|left)|remain)"
    r"|\bwhat (?:should|shall|do) (?:i|we) (?:work on|do next|(?:still )?(?:have|need) to do\W*$)"
    r"|\b(?:am i|are we|was i|were we) working on|\bwhere were we\b|\b(?:leave|left) off\b"
    r"|^\W*(?:what(?:['’]s| is) (?:next|left)(?: to do)?|(?:list |show )?(?:tasks|to-?dos)"
    r"|(?:ok(?:ay)?\W+)?let['’]?s (?:continue|resume|carry on|get back to work))\W*$"
    r"|(?<![帮给教诉])[我咱][^，。？]{0,8}任务(?!栏|管理器|队列)|(?:哪些|什么|未完成的?|剩下的)任务|待办"
    r"|(?:接下来|下一步)[我咱]?们?[该要]?[做干](?:什么|啥)|(?:什么|哪些|啥)事?没[做完]|做到哪"
    r"|^\W*(?:[我咱]们继续吧?|继续(?:吧|工作|干活))\W*$"
)
# Nearly any piece of work can be worded with these.
_WORDS_OF_ANY_WORK = word_set("""
    add build change create do finish fix get go improve keep learn make new read run set start
    try update use work write day week month year
    完成 添加 增加 修复 更新 学习 学会 开始 每天 今年
""")
_ANY_WORK = frozenset(terms_of_tokens(list(_WORDS_OF_ANY_WORK)))
_IS_ONE_CHARACTER = re.compile(f"[{HAN}]").fullmatch
_LEAST_SHARE = 1 / 3


def asks_for_goals(text: str) -> bool:
    return bool(_GOALS.search(text))


def asks_for_tasks(text: str) -> bool:
    return bool(_TASKS.search(text))


def speaks_of(query: Query, aim: str) -> bool:
    """It has two of the aim's telling words, or a third of them."""
    if query.is_filler or (
        query.intent.advice > 0.5
        and not (query.is_personal or query.intent.areas or query.intent.personal > 0.5)
    ):
        return False
    words = {word for word in whole_words(terms(aim)) - _ANY_WORK if not _IS_ONE_CHARACTER(word)}
    shared = sum(query.terms.get(word) == 1 for word in words)
    return shared > 0 and shared >= min(2, _LEAST_SHARE * len(words))
