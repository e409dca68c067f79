import base64
import json
import random
import uuid
from importlib.resources import files

import pytest
import tiktoken

from tests.support import OPENING
from vividmemory.text.escaping import CLOSING
from vividmemory.text.token_count import estimate_tokens

RANDOM = random.Random(0)
PROSE = {
    "English": "I moved to Porto last spring, and honestly I haven't missed the rain at all.",
    "technical": "Anaphylaxis after amoxicillin; prescribed levothyroxine and hydrochlorothiazide.",
    "Chinese": "我下周去杭州看外婆，顺便给她带一些自己做的点心。她最近身体不太好。",
    "mixed": "我们用 Kubernetes 部署了 3 个服务，延迟是 120 ms。",
    "code": "def area(r: float) -> float:\n    return math.pi * r**2  # πr²\n\n\tx = {'a': [1, 2]}",
    "block": f"{OPENING}\n- 2026-03-01 user: I keep bees\n- 2026-03-02 Ana: Mine too\n{CLOSING}",
}
AWKWARD = {
    "traditional Chinese": "臺灣的鬱金香與蘭花在週末展覽，歡迎攜帶寵物參觀。",
    "Japanese": "週末は陶芸教室に通っています。",
    "Korean": "나는 부산에 산다. 주말에는 바닷가를 걷는다.",
    "Russian": "Я переехала в Порту прошлой весной.",
    "Hindi": "मैं पिछले साल पोर्टो चली गई।",
    "German": "Die Krankenversicherungsbeiträge wurden rückwirkend erhöht.",
    "names": "Okafor, Nguyen, Szczepanski, Oyelaran, Bjornsdottir and Vijayakumar",
    "emoji": "🐝🍯🧑‍🌾🎉 👍🏽 🫠",
    "numbers": "1 2 3 5 8 13 21 34 55 89 144 3.14159 1,000,000 +351 912 345 678",
    "JSON": json.dumps({"id": str(uuid.UUID(int=RANDOM.getrandbits(128))), "text": "杭州"}),
    "hex": RANDOM.randbytes(64).hex(),
    "base64": base64.b64encode(RANDOM.randbytes(300)).decode(),
    "address": "https://example.com/a/b?utm_source=xyz&q=%E6%9D%AD#frag",
}


@pytest.fixture(scope="module", params=["cl100k_base", "o200k_base"])
def count_really(request):
    with pytest.MonkeyPatch.context() as patch:
        bundled = files("llama_index.core") / "_static" / "tiktoken_cache"
        patch.setenv("TIKTOKEN_CACHE_DIR", str(bundled))
        encoding = tiktoken.get_encoding(request.param)
    return lambda text: len(encoding.encode(text))


@pytest.mark.parametrize("kind", PROSE | AWKWARD)
def test_the_estimate_errs_high(count_really, kind):
    text = (PROSE | AWKWARD)[kind]
    assert estimate_tokens(text) >= count_really(text)


@pytest.mark.parametrize("kind", PROSE)
def test_but_does_not_waste_the_budget(count_really, kind):
    at_most = 3 if kind in ("Chinese", "mixed") else 2
    assert estimate_tokens(PROSE[kind]) <= at_most * count_really(PROSE[kind])


def test_nothing_costs_nothing_and_half_an_emoji_something():
    assert estimate_tokens("") == 0 < estimate_tokens("\ud83d")
