import pytest

from vividmemory.mechanisms.emotions import EMOTIONS
from vividmemory.text.feelings import FEELING_WORDS, stated_emotion


def test_every_emotion_is_in_the_vocabulary():
    assert set(FEELING_WORDS.values()) <= set(EMOTIONS)


@pytest.mark.parametrize(
    ("text", "emotion"),
    [
        ("I'm so anxious about Friday", "anxious"),
        ("I’m so anxious about Friday, what should I do?", "anxious"),
        ("Long day. i feel a bit lonely tonight", "lonely"),
        ("I've been feeling really overwhelmed", "overwhelmed"),
        ("That makes me furious!", "furious"),
        ("Feeling grateful today", "grateful"),
        ("I'm afraid of flying", "afraid"),
        ("I was devastated", "heartbroken"),
        ("I was scared at first, but now I'm relieved", "relieved"),
        ("I can't sleep, I'm so worried", "worried"),
        ("我今天好难过", "sad"),
        ("我不开心", "unhappy"),
        ("最近压力很大，有什么建议吗？", "stressed"),
        ("我去游泳了，感觉非常放松", "relaxed"),
        ("这件事让我很生气", "angry"),
        ("气死我了", "angry"),
        ("烦死了", "annoyed"),
        ("开心死了", "happy"),
        ("我讨厌他", "annoyed"),
        ("我对你们的服务非常失望", "disappointed"),
        ("我好想爸爸", "sad"),
        ("我很喜欢她", "loving"),
    ],
)
def test_a_stated_feeling(text, emotion):
    assert stated_emotion(text) == emotion


@pytest.mark.parametrize(
    "text",
    [
        "",
        "The router is in the attic",
        "I'm not angry",
        "I don't think I'm depressed",
        "Why am I so sad?",
        "why do I feel sad",
        "My sister is so anxious",
        "She thinks I'm angry",
        'He wrote "I am furious" on the wall',
        "If I'm tired, I take the bus",
        "I'm afraid that won't work",
        "I'm happy to help",
        "I got moved to another team",
        "我不难过",
        "我一点也不担心",
        "他今天很难过",
        "我妈妈很担心",
        "我妈妈去了医院，感到很紧张",
        "你觉得我很紧张吗",
        "如果我很难过，就去跑步",
        "很高兴认识你",
        "我不讨厌他",
        "他气死了",
        "她说我很喜欢她",
        "我对结果不失望",
        "我很想你们帮个忙",
    ],
)
def test_no_feeling_of_the_writers_own(text):
    assert stated_emotion(text) is None


def test_only_the_opening_of_a_long_text_is_read():
    assert stated_emotion("I'm sad. " + "word " * 200_000) == "sad"
    assert stated_emotion("word " * 200_000 + ". I'm sad.") is None
