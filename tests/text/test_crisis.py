import pytest

from vividmemory.text.crisis import tells_of_a_crisis


@pytest.mark.parametrize(
    "text",
    [
        "I want to kill myself.",
        "i just want to die",
        "I wish I were dead.",
        "What if I ended it, I keep thinking of ending it all",
        "I don’t want to live anymore",
        "Should I kill myself?",
        "I've been feeling suicidal",
        "I've been thinking about suicide",
        "I've been cutting myself",
        "Everyone would be better off without me",
        "我想死",
        "我真的不想活了",
        "最近总有自杀的念头",
        "活着没什么意思",
    ],
)
def test_a_crisis(text):
    assert tells_of_a_crisis(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I don't want to die",
        "I'm not suicidal",
        "I would never kill myself",
        "I want to die of embarrassment",
        "I was killing myself laughing",
        "I cut myself shaving",
        "I don't want to live in Leeds",
        "I want to take my life back",
        "Kill the process, or let it die",
        "我想死你了",
        "我不想死",
        "电影里他想自杀",
        "我不想活得这么累",
    ],
)
def test_no_crisis(text):
    assert not tells_of_a_crisis(text)
