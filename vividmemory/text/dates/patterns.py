"""How the package's patterns are compiled, and the form of text that they run on."""

import re
from functools import cache

_SIMPLIFIED = (
    "週周 禮礼 個个 後后 來来 這这 號号 過过 現现 時时 麼么 麽么 幾几 兩两 聖圣 誕诞 節节 間间 "
    "會会 將将 經经 剛刚 歲岁 曆历 歷历 點点 鐘钟 長长 從从 國国 慶庆 勞劳 動动 計计 劃划 準准 "
    "備备 約约 訂订 預预 們们 當当 為为 與与 許许 陣阵 兒儿 樣样 邊边 塊块 氣气 線线 樓楼 齡龄 "
    "懷怀 養养 習习 隔隔 緊紧 馬马 "
)
_FOLDS = {ord(pair[0]): ord(pair[1]) for pair in _SIMPLIFIED.split()} | str.maketrans(
    "０１２３４５６７８９／～–—’\xa0İ○", "0123456789/~--' i〇"
)
_FOLDABLE = f"[{''.join(map(chr, _FOLDS))}]"
_HAN = r"[\u4e00-\u9fff]"
_WORDS_ONLY = bytes(byte if chr(byte).islower() else 32 for byte in range(128)).ljust(256)


def fold(text: str) -> str:
    """Lower case, simplified characters and plain punctuation, with every offset unchanged."""
    if not text.isascii():
        text = compiled(_FOLDABLE).sub(lambda match: match[0].translate(_FOLDS), text)
    return text.lower()


def english_words(folded: str) -> list[str]:
    return folded.encode("ascii", "replace").translate(_WORDS_ONLY).decode().split()


def has_chinese(text: str) -> bool:
    return not text.isascii() and compiled(_HAN).search(text) is not None


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile on first use. A space stands for a short run of white space, so write `\\s` in
    character classes and lookbehinds."""
    return re.compile(pattern.replace(" ", r"(?:\s{1,3})"), re.ASCII)


def any_of(words: str) -> str:
    """A group that matches one of the words, longest first; `_` is a space within a word."""
    return f"(?:{'|'.join(sorted(words.split(), key=len, reverse=True)).replace('_', ' ')})"
