import pytest
from hypothesis import given
from hypothesis import strategies as st

from vividmemory.text.entities import find_entities


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Ines is CFO at Brightwell", "Ines|Brightwell"),
        ("Yesterday Tomasz flew to New York City", "Tomasz|New York City"),
        ("Dr Okafor rang, and then Dr. Lindqvist", "Okafor|Lindqvist"),
        ("I borrowed Priya’s car. Priya was away.", "Priya"),
        ("Thanks Zoë! See you on Monday in São Paulo", "Zoë|São Paulo"),
        ("We swapped the RX-410 for an RX-470.", "RX-410|RX-470"),
        ("RX-410 is sold out", "RX-410"),
        ("NHTB wrote back, and so did the BBC", "NHTB|BBC"),
        ("She works at NASA and has an iPhone", "NASA|iPhone"),
        ("I bank with Bank of America", "Bank of America"),
        ("I reread The Lord of the Rings", "Lord of the Rings"),
        ("Visiting Lisbon with Ana, Bo and O'Neill", "Lisbon|Ana|Bo|O'Neill"),
        ("Amara Nwosu joined us", "Amara Nwosu"),
        ("Put Sanjay on the list", "Sanjay"),
        ("Greta yelled at me.", "Greta"),
        ("张伟是我的同事", "张伟"),
        ("我的猫叫咪咪", "咪咪"),
        ("老板王芳人特别好", "王芳"),
        ("室友林悦现在不在家", "林悦"),
        ("小王和老李明天去杭州", "小王|老李|杭州"),
        ("王老师让我去找张医生", "王老师|张医生"),
        ("你好，我叫张曼婷，很高兴认识你", "张曼婷"),
        ("我的同事陈静在读《百年孤独》", "陈静|百年孤独"),
        ("我在Norvik工作，用的是RX-410", "Norvik|RX-410"),
    ],
)
def test_names_as_written(text, names):
    assert find_entities(text) == tuple(names.split("|"))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Yesterday was long. Thanks for asking!",
        "Cooking is fun. Dinner is at six.",
        "Everyone said so. Research said otherwise.",
        "Good Morning! Happy Birthday!",
        "See you on Friday, or in March",
        "That was HUGE and I LOVE it, OMG",
        "WHY IS THE PRINTER BROKEN AGAIN",
        "I'm learning French and watching TV with Mom",
        "Run `Foo.Bar()` from https://example.com/Docs",
        "我在写一个小程序，周末很紧张",
        "任何老师都可以，谢谢老师",
        "朋友周末来看我",
        "我的猫叫了一夜",
        "我从小高兴就唱歌",
    ],
)
def test_no_names(text):
    assert find_entities(text) == ()


def test_only_the_opening_of_a_long_text_is_read():
    assert find_entities("I met Ana. " + "word " * 200_000 + "and Tomasz") == ("Ana",)


@given(st.lists(st.sampled_from([*"., '《》王小\n", "Dr", " of the ", "Ana's", "RX-4", "Going "])))
def test_a_name_is_always_part_of_the_text(parts):
    text = "".join(parts)
    assert all(name and name in text for name in find_entities(text))
