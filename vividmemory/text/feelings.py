"""The emotion that a writer says, in so many words, that they feel."""

import re

from vividmemory.text.statements import compiled, statements

# An emotion's name, then other words for it.
_FAMILIES = """
    afraid amazed amused/tickled angry/mad/pissed annoyed anxious/uneasy ashamed betrayed bitter
    bored calm confident conflicted/torn confused content delighted depressed determined
    disappointed/gutted/bummed disgusted ecstatic/overjoyed elated embarrassed/mortified/humiliated
    envious excited/stoked/pumped/psyched exhausted/drained fascinated frustrated furious/livid
    grateful/blessed grieving guilty happy/pleased heartbroken/devastated hopeful hopeless hurt
    impressed insecure inspired irritated jealous lonely motivated moved/touched nervous nostalgic
    optimistic overwhelmed panicked/panicking proud relaxed relieved resentful sad/upset/miserable
    satisfied scared/frightened shocked stressed surprised terrified/petrified thankful thrilled
    tired unhappy vulnerable worried
    happy/开心/高兴/快乐/愉快/幸福/開心/高興 sad/难过/伤心/悲伤/低落/想哭/難過/傷心
    unhappy/不开心/不高兴/不快乐/郁闷/心情不好/心情不太好/心情很差/心情很糟
    angry/生气/愤怒/恼火/生氣 annoyed/烦躁/心烦/烦 anxious/焦虑/不安/焦慮 nervous/紧张/緊張
    worried/担心/担忧/擔心 afraid/害怕 terrified/恐惧 excited/兴奋/激动/期待 proud/自豪/骄傲
    disappointed/失望/失落 frustrated/沮丧 lonely/孤独/孤单/寂寞 tired/累/疲惫/疲倦
    stressed/压力很大/压力好大/压力大/压力太大/压力有点大/压力特别大/压力比较大/有压力
    overwhelmed/崩溃 grateful/感激 moved/感动 hurt/委屈 regretful/后悔 guilty/内疚/愧疚
    ashamed/羞愧 embarrassed/尴尬 bored/无聊 confused/困惑/迷茫 conflicted/纠结
    hopeless/绝望 depressed/抑郁 heartbroken/心碎/悲痛 surprised/惊讶 shocked/震惊
    relieved/松了一口气/松了口气 relaxed/放松 satisfied/满足 jealous/嫉妒 nostalgic/怀念
"""
FEELING_WORDS = {
    word: name
    for name, *others in (family.split("/") for family in _FAMILIES.split())
    for word in (name, *others)
}

_DEGREE = (
    r"(?:(?:so+|really|very|super|pretty|quite|just|still|totally|absolutely|extremely|incredibly"
    r"|honestly|truly|deeply|completely|actually|also|a bit|a little|kind of|kinda|feeling|getting"
    r"|such|beyond|too|rather|now|genuinely|definitely) ){0,4}"
)
_ENGLISH = (
    r"(?:\b(?:i'?m|i am|(?:i've|i have) been|i (?:\w+ly |just |still )?feel|we're|we are"
    r"|ma(?:kes|king) me(?: feel)?|(?P<past>i was|i felt|i got|(?:made|left) me(?: feel)?))"
    rf"|^(?:feeling|so|super)) {_DEGREE}(?P<word>[a-z]+)(?![\w'-])"
)
# Courtesies and idioms, which borrow the word without the feeling.
_FIGURE_OF_SPEECH = (
    r"afraid(?! of| to| for)\b|(?:happy|pleased|delighted) (?:to|i could|you)\b|anxious to\b"
    r"|moved (?!by|to tears)\w|mad about\b|(?:confident|content|satisfied) (?:that|with|in|this)\b"
    r"|(?:hurt|torn) (?:in|on|at|during|playing)\b|tired of\b|content \w"
)
_DOUBTS = r"(?:n't|\b(?:not|never|when|said|says|say|thinks|thought|asked|like))\b[^,;]{0,20}$"

_CHINESE_WORDS = "|".join(
    sorted((word for word in FEELING_WORDS if not word.isascii()), key=len, reverse=True)
)
_CHINESE_LINK = (
    "今天|今晚|昨天|昨晚|最近|现在|刚才|这几天|这两天|这段时间|一直|总是|真的|真是|实在|确实|心里"
    "|心情|情绪|感到|感觉|觉得|有点儿?|有一点|有些|非常|特别|十分|比较|超级|越来越|还是|工作"
    "|[也都还又真好很太挺超蛮]"
)
# Chinese may leave "I" out, so a clause that opens with the feeling counts too.
_CHINESE = (
    rf"(?:(?:我|(?<!让)我们|^)(?:{_CHINESE_LINK}){{1,6}}|我(?!放松|满足|期待)|[，,](?:感到|感觉|觉得|心情)"
    rf"(?:{_CHINESE_LINK}){{1,4}})(?P<word>{_CHINESE_WORDS})"
    r"(?![的地]\w|不|[积计人恼]|认识|见到|能|为[你您]|听到|[你您]|与|和[你您]|可以|着|.{0,4}时)"
)
_CHINESE_DEGREE = "(?:真的|真是|实在|非常|特别|十分|超级|越来越|[真好很太挺超最])"
_I = f"我(?:{_CHINESE_LINK}){{0,3}}"
# Feelings that are put as a verb or an exclamation.
_CHINESE_PHRASES = (
    ("angry", "气死我|(?:^|我|，)(?:真是?|快|要|都){0,2}气(?:死|炸|坏)了|气得我"),
    ("annoyed", f"烦死我|(?:^|我|，)(?:真是?|快|要|都){{0,2}}烦(?:死|透)了|{_I}(?:讨厌|受够了)"),
    ("angry", f"{_I}恨(?!不)"),
    ("tired", "累死我|(?:^|我|，|今天)(?:真是?|快|要|都){0,2}累(?:死|坏)了"),
    ("scared", "吓死我|吓坏我|(?:^|我)吓[死坏]了"),
    (
        "sad",
        f"{_I}(?:想念|(?<=[好很])想(?:[他她你]|我?的?(?:爸|妈|爷爷|奶奶|外[公婆]|家))(?![们能帮来去说]))",
    ),
    ("loving", f"{_I}(?:{_CHINESE_DEGREE}喜欢|爱[他她你我]|深爱|热爱)"),
    ("happy", "^太[棒好]了"),
)
_CHINESE_ABOUT = (
    rf"我对[^，,不没]{{1,12}}?(?:感到|觉得|{_CHINESE_DEGREE}|有点){{1,3}}(?P<word>{_CHINESE_WORDS})"
    rf"(?![的地]\w)|(?:^|我)(?P<extreme>{_CHINESE_WORDS})(?:死|极|坏|透)了"
)
_CHINESE_DOUBTS = r"(?:[不没别]|[他她你](?:说|觉得|问)|以为|当|帮到你)[^，,]{0,6}$"
_SOMEONE_ELSE = "[他她你您]|我的?(?:[爸妈哥姐弟妹儿女孩]|朋友|同事|老[公婆板])"


def stated_emotion(text: str) -> str | None:
    """The first present feeling, or else the last past one; never a denied or a quoted one."""
    past = None
    for statement in statements(text):
        if not statement.isascii() and (emotion := _in_chinese(statement)):
            return emotion
        said = statement.lower()
        for match in compiled(_ENGLISH).finditer(said):
            if (
                match["word"] in FEELING_WORDS
                and not compiled(_FIGURE_OF_SPEECH).match(said, match.start("word"))
                and not compiled(_DOUBTS).search(said, max(0, match.start() - 30), match.start())
            ):
                if not match["past"]:
                    return FEELING_WORDS[match["word"]]
                past = FEELING_WORDS[match["word"]]
    return past


def _in_chinese(statement: str) -> str | None:
    for match in compiled(_CHINESE).finditer(statement):
        before = statement[max(0, match.start() - 30) : match.start()]
        if match[0][0] in "，,":  # its subject is that of the clause before
            is_own = "我" in before and not compiled(_SOMEONE_ELSE).search(before)
        else:
            is_own = not compiled(_CHINESE_DOUBTS).search(before)
        if is_own:
            return FEELING_WORDS[match["word"]]
    if about := _undoubted(_CHINESE_ABOUT, statement):
        return FEELING_WORDS[about["word"] or about["extreme"]]
    return next((name for name, phrase in _CHINESE_PHRASES if _undoubted(phrase, statement)), None)


def _undoubted(pattern: str, statement: str) -> re.Match[str] | None:
    match = compiled(pattern).search(statement)
    if match and compiled(_CHINESE_DOUBTS).search(statement[: match.start()][-30:]):
        return None
    return match
