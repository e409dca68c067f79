"""The emotion vocabulary, as points in pleasure-arousal-dominance space (Mehrabian 1996).

The coordinates are model-labelled. Pleasure and dominance run from -1 to 1, arousal from 0 to 1.
"""

import difflib
import math

from vividmemory.errors import InvalidInputError, shown
from vividmemory.records import Pad
from vividmemory.text.words import word_set

# Names on one line share a point: a noun, its adjectives, and Chinese.
_POINTS = {
    "neutral 平静": Pad(0.0, 0.0, 0.0),
    "admiration admiring impressed 钦佩": Pad(0.6, 0.4, -0.1),
    "amusement amused playful 好笑": Pad(0.7, 0.5, 0.3),
    "anger angry 生气 愤怒": Pad(-0.7, 0.8, 0.4),
    "annoyance annoyed irritated 烦躁": Pad(-0.4, 0.45, 0.2),
    "approval approving 赞同": Pad(0.4, 0.2, 0.3),
    "caring tender compassionate warm 关心": Pad(0.55, 0.25, 0.2),
    "confusion confused puzzled 困惑": Pad(-0.2, 0.35, -0.4),
    "curiosity curious interested 好奇": Pad(0.3, 0.45, 0.1),
    "desire longing eager 渴望": Pad(0.35, 0.55, -0.1),
    "disappointment disappointed 失望": Pad(-0.6, 0.3, -0.3),
    "disapproval disapproving skeptical 反对": Pad(-0.4, 0.3, 0.3),
    "disgust disgusted 厌恶": Pad(-0.7, 0.55, 0.2),
    "embarrassment embarrassed 尴尬": Pad(-0.45, 0.55, -0.5),
    "excitement excited enthusiastic 兴奋": Pad(0.75, 0.8, 0.4),
    "fear afraid scared fearful 害怕": Pad(-0.7, 0.8, -0.6),
    "gratitude grateful thankful appreciative 感激": Pad(0.7, 0.3, 0.0),
    "grief grieving heartbroken 悲痛": Pad(-0.9, 0.65, -0.6),
    "joy happy joyful delighted 开心 高兴": Pad(0.85, 0.55, 0.4),
    "love loving affectionate 喜爱": Pad(0.9, 0.5, 0.2),
    "nervousness nervous worried 紧张 担心": Pad(-0.45, 0.6, -0.45),
    "optimism optimistic hopeful 乐观": Pad(0.55, 0.35, 0.3),
    "pride proud 自豪": Pad(0.75, 0.55, 0.7),
    "realization insightful 恍然": Pad(0.15, 0.4, 0.2),
    "relief relieved 宽慰": Pad(0.55, 0.15, 0.2),
    "remorse regretful guilty sorry 后悔 内疚": Pad(-0.55, 0.35, -0.4),
    "sadness sad unhappy 难过 伤心": Pad(-0.7, 0.25, -0.45),
    "surprise surprised 惊讶": Pad(0.15, 0.75, -0.15),
    "anxiety anxious 焦虑": Pad(-0.55, 0.7, -0.5),
    "ashamed shame 羞愧": Pad(-0.65, 0.5, -0.65),
    "awe amazed fascinated": Pad(0.6, 0.7, -0.2),
    "bitter resentful": Pad(-0.6, 0.45, 0.0),
    "bittersweet nostalgic wistful 怀念": Pad(0.1, 0.2, -0.15),
    "bored 无聊": Pad(-0.3, 0.05, -0.2),
    "calm peaceful relaxed serene 放松": Pad(0.5, 0.05, 0.3),
    "confident 自信": Pad(0.55, 0.35, 0.75),
    "conflicted uncertain 纠结": Pad(-0.25, 0.45, -0.3),
    "contempt contemptuous 鄙视": Pad(-0.5, 0.35, 0.6),
    "content satisfied 满足": Pad(0.65, 0.15, 0.35),
    "despair hopeless depressed 绝望": Pad(-0.9, 0.3, -0.8),
    "determined focused motivated 坚定": Pad(0.3, 0.55, 0.65),
    "ecstatic elated thrilled triumphant 狂喜": Pad(0.95, 0.9, 0.6),
    "frustration frustrated 沮丧": Pad(-0.6, 0.6, -0.2),
    "furious": Pad(-0.85, 0.95, 0.5),
    "helpless powerless 无助": Pad(-0.7, 0.4, -0.85),
    "homesick 想家": Pad(-0.4, 0.25, -0.35),
    "hurt betrayed 委屈": Pad(-0.75, 0.5, -0.4),
    "impatient restless 不耐烦": Pad(-0.25, 0.55, 0.15),
    "inspired moved 感动": Pad(0.7, 0.55, 0.3),
    "jealous envious 嫉妒": Pad(-0.5, 0.55, -0.25),
    "lonely 孤独": Pad(-0.65, 0.2, -0.5),
    "melancholy 忧郁": Pad(-0.4, 0.1, -0.3),
    "overwhelmed stressed 压力": Pad(-0.55, 0.75, -0.55),
    "reflective thoughtful": Pad(0.1, 0.1, 0.15),
    "safe secure trusting 安心": Pad(0.6, 0.1, 0.15),
    "shocked 震惊": Pad(-0.4, 0.9, -0.4),
    "shy timid 害羞": Pad(-0.1, 0.35, -0.55),
    "suspicious wary 怀疑": Pad(-0.3, 0.45, 0.05),
    "sympathetic empathetic 同情": Pad(0.15, 0.25, 0.05),
    "terrified panicked 恐惧": Pad(-0.9, 0.95, -0.8),
    "tired exhausted 疲惫": Pad(-0.35, 0.05, -0.35),
    "vulnerable insecure": Pad(-0.35, 0.4, -0.65),
}
EMOTIONS = {name: point for names, point in _POINTS.items() for name in names.split()}
"""Each English and Chinese name of an emotion, with its `Pad`."""

_FAINTEST = 0.1  # a weaker feeling is neutral
_FULLY_FELT = 0.4
_POLAR = 0.2
_EVERYDAY = sorted(
    word_set("""
    happy excited calm content loving grateful proud hopeful curious surprised
    sad disappointed anxious angry annoyed frustrated tired
""")
)


def known_emotion(name: object) -> str:
    spelled = name.strip().lower() if isinstance(name, str) else ""
    if spelled in EMOTIONS:
        return spelled
    close = difflib.get_close_matches(spelled[:40], EMOTIONS) or ["happy", "sad", "anxious"]
    raise InvalidInputError(
        f"Unknown emotion {shown(name)}. Try {', '.join(close)}; vividmemory.EMOTIONS has them all."
    )


def synonyms(emotion: str) -> list[str]:
    return [name for name, point in EMOTIONS.items() if point == EMOTIONS[emotion]]


def name_of(feeling: Pad) -> str:
    """The everyday word that points most nearly the same way."""
    if math.hypot(*feeling) < _FAINTEST:
        return "neutral"
    return max(_EVERYDAY, key=lambda name: _cosine(EMOTIONS[name], feeling))


def match(first: Pad, second: Pad) -> float:
    """From 0 to 1: both are felt, and point the same way."""
    weaker = min(math.hypot(*first), math.hypot(*second))
    return weaker and max(0, _cosine(first, second)) * min(1, weaker / _FULLY_FELT)


def blend(start: Pad, target: Pad, share: float) -> Pad:
    return Pad(*(round(a + share * (b - a), 4) for a, b in zip(start, target, strict=True)))


def polarity(feeling: Pad) -> int:
    """1 for pleasant, -1 for unpleasant, 0 for neither."""
    return (feeling.pleasure >= _POLAR) - (feeling.pleasure <= -_POLAR)


def _cosine(a: Pad, b: Pad) -> float:
    return (a[0] * b[0] + a[1] * b[1] + a[2] * b[2]) / (math.hypot(*a) * math.hypot(*b))
