"""Chinese dates. Folding has already turned traditional characters into simplified ones."""

from vividmemory.records import Period
from vividmemory.text.dates import numeric, periods
from vividmemory.text.dates.patterns import any_of
from vividmemory.text.dates.periods import Cycle, Unit
from vividmemory.text.dates.rules import Modifier, Phrase, Reading, Rule, no_date

_DIGITS = str.maketrans("〇零一二两三四五六七八九", "001223456789")
_DAYS = {"大前": -3, "前": -2, "昨": -1, "今": 0, "明": 1, "后": 2, "大后": 3}
_YEARS = _DAYS | {"去": -1}
_UNITS: dict[str, Unit] = {
    "天": "day",
    "日": "day",
    "周": "week",
    "星期": "week",
    "礼拜": "week",
    "月": "month",
    "季度": "quarter",
    "年": "year",
}
_VAGUE_COUNTS = {"几": (2, 5), "好几": (3, 7), "数": (2, 7), "十几": (11, 19), "些": (2, 7)}
_SEASONS = {"春": 3, "夏": 6, "秋": 9, "冬": 12}
_HOLIDAYS = {
    "元旦": (1, 1),
    "情人节": (2, 14),
    "劳动节": (5, 1),
    "国庆": (10, 1),
    "平安夜": (12, 24),
    "圣诞": (12, 25),
}
_THIRDS = {"初": 0, "上旬": 0, "中": 1, "中旬": 1, "底": 2, "末": 2, "下旬": 2}

_NUMERAL = "[一二两三四五六七八九]"
_START = r"(?<![\d.第〇零一二两三四五六七八九十百千万])"
_NUMBER = rf"(?:\d{{1,3}}|{_NUMERAL}?十{_NUMERAL}?|{_NUMERAL})"
_WEEK = "(?:周|星期|礼拜)"
_WHICH = "(?P<which>上上?|下下?|这|本)一?个?"
# 上周一直 is "all last week", and 下周三次 is "three times next week".
_WEEKDAY = (
    "(?P<weekday>末|一(?![直起定共般样些切边块个])|[二三四五六1-7]|日(?![程常记本])|天(?![气天]))"
    r"(?![次遍\d])"
)
_YEAR = (
    rf"(?:{_START}(?P<year>{numeric.YEAR}|[一二][〇零一二三四五六七八九]{{3}}|\d\d(?=年\d\d?月))"
    r"|(?P<which_year>大?[前后]|[去今明])) ?年"
)
_IN_YEAR = rf"(?:{_YEAR}的? ?|{_START})"
_MONTH = r"(?P<month>\d\d?|十[一二]?|[一二三四五六七八九]) ?月"
_DAY = rf" ?(?P<day>{_NUMBER}) ?[日号](?![线楼])"
_UNTIL_DAY = rf" ?(?P<day>{_NUMBER})[日号]? ?[到至~-] ?(?P<last>{_NUMBER})[日号]"
_AMOUNT = (
    rf"(?:(?P<vague>好几|十几|[几数])|(?P<half>半)|(?P<count>{_NUMBER})(?P<upto>{_NUMERAL})?)"
    rf" ?个?(?P<and_half>半)?多?(?P<unit>天|日|{_WEEK}|(?<=[个半多数])月|年)(?P<half_more>半)?多?"
)


def _number(numeral: str) -> int:
    tens, ten, ones = numeral.translate(_DIGITS).partition("十")
    return int(tens or 1) * 10 + int(ones or 0) if ten else int(tens)


def _amount(phrase: Phrase) -> tuple[Unit, tuple[int, int]]:
    unit, count = _UNITS[phrase.group("unit")], _number(phrase.group("count") or "0")
    if phrase.group("half") or phrase.group("and_half") or phrase.group("half_more"):
        return periods.and_a_half(unit, count)
    most = _number(phrase.group("upto")) if phrase.group("upto") else count
    return unit, _VAGUE_COUNTS.get(phrase.group("vague"), (count, most))


def _offset(phrase: Phrase) -> int:
    return phrase.group("which").count("下") - phrase.group("which").count("上")


def _direction(phrase: Phrase) -> int:
    return -1 if phrase.group("way") in ("前", "过去", "最近", "近", "这") else 1


def _year(phrase: Phrase) -> int | None:
    if which := phrase.group("which_year"):
        return phrase.today.year + _YEARS[which]
    digits = phrase.group("year").translate(_DIGITS)
    return numeric.full_year(digits, phrase.today) if digits else None


def _yearly(phrase: Phrase) -> Cycle:
    if holiday := phrase.group("holiday"):
        return periods.yearly_day(*_HOLIDAYS[holiday])
    if season := phrase.group("season"):
        return periods.yearly_months(_SEASONS[season], 3)
    if not phrase.group("month"):
        return periods.every("year")
    month, day = _number(phrase.group("month")), phrase.group("day")
    return periods.yearly_day(month, _number(day)) if day else periods.yearly_months(month)


def _named(phrase: Phrase) -> Reading:
    cycle = _yearly(phrase)
    if last := phrase.group("last"):
        cycle = periods.reshaped(cycle, lambda first: periods.through(first, _number(last)))
    return periods.in_year(cycle, _year(phrase))


def _season(phrase: Phrase) -> Reading:
    cycle, offset = _yearly(phrase), _offset(phrase)
    if not offset:
        return phrase.this(cycle)
    return (periods.previous if offset < 0 else periods.following)(cycle, phrase.today)


def _weekday(phrase: Phrase) -> Reading:
    name = phrase.group("weekday")
    if name == "末":
        cycle = periods.every("weekend")
    else:
        cycle = periods.weekly(6 if name in "日天" else _number(name) - 1)
    return cycle(phrase.today, _offset(phrase)) if phrase.group("which") else cycle


def _calendar_unit(phrase: Phrase) -> Reading:
    if day := phrase.group("day"):
        return periods.monthly_day(_number(day))(phrase.today, _offset(phrase))
    return periods.whole(_UNITS[phrase.group("unit")], phrase.today, _offset(phrase))


def _day_word(phrase: Phrase) -> Reading:
    return periods.whole("day", phrase.today, _DAYS[phrase.group("word")])


def _away(phrase: Phrase) -> Reading:
    return periods.away(phrase.today, *_amount(phrase), _direction(phrase))


def _some_days_away(phrase: Phrase) -> Reading:
    return periods.beside(periods.days(phrase.today), "week", _direction(phrase))


def _stretch(phrase: Phrase) -> Reading:
    unit, (_, most) = _amount(phrase)
    return periods.stretch(phrase.today, unit, most * _direction(phrase))


def _part_of_this(phrase: Phrase) -> Reading:
    cycle = periods.every(_UNITS[phrase.group("unit")])
    return phrase.this(periods.reshaped(cycle, lambda period: _part(phrase, period)))


def _part(phrase: Phrase, period: Period) -> Period:
    if half := phrase.group("half"):
        return periods.part(period, "上下".index(half), parts=2)
    return periods.part(period, _THIRDS[phrase.group("third")])


def _nth_week(phrase: Phrase, period: Period) -> Period:
    number = _number(phrase.group("number")) if phrase.group("number") else -1
    return periods.nth(period, number, "weekend" if phrase.group("weekend") else "week")


def _units_beside(phrase: Phrase, period: Period) -> Period:
    unit, (_, most) = _amount(phrase)
    return periods.beside(period, unit, most * _direction(phrase))


# Words whose last character would otherwise start a date: 如今|天气, 以后|天天, 马上|周末.
_IDIOMS = any_of(
    "如今 至今 当今 现今 目前 以前 之前 从前 提前 眼前 面前 以后 之后 然后 最后 今后 随后 背后 "
    "过去(?=年) 失去 聪明 文明 发明 证明 马上 晚上 早上 网上 路上 加上 身上 一下 剩下 "
    "基本 根本 日本 成本 版本 后天(?=的?(?:努力|培养|形成|学习|环境|因素|性)) 先天[和与或]后天 "
    "表明 声明 查明 岁月 青年 少年 童年 老年 "
    "明日之星 今日头条 五月天 十月怀胎 一月[一两]次 半夜"
)

CUE = "[天日周月年晚早夜儿春夏秋冬]|星期|礼拜|季度|元旦|情人节|劳动节|国庆|圣诞"
RULES = (
    Rule(_IDIOMS, no_date),
    Rule(
        rf"每个?(?:{_WEEK}[一二三四五六日天末]?|月[初中底末]?|年的?(?:{_MONTH}(?:{_DAY})?)?)",
        no_date,
    ),
    Rule(rf"(?:农历|阴历){_MONTH}(?:{_DAY})?", no_date),
    Rule(rf"{_START}{_NUMBER}个?(?:{_WEEK}(?![一二三四五六日末](?![次天]))|年|(?<=个)月)", no_date),
    Rule(r"(?P<word>大?[前后])天(?!天(?!气)|黑|亮)", _day_word),
    Rule(r"(?P<word>[昨今明])(?:天|日(?![本常益期])|儿(?![童子])个?|[晚早夜](?!期))", _day_word),
    Rule(rf"(?:{_WHICH})?{_WEEK}{_WEEKDAY}", _weekday),
    Rule(rf"{_WHICH}(?P<unit>{_WEEK}|季度)(?![围边期岁年])", _calendar_unit),
    Rule(rf"{_WHICH}(?P<unit>月)(?![亮光球饼])份?(?:的?{_DAY})?", _calendar_unit),
    Rule(rf"{_IN_YEAR}{_MONTH}(?:{_DAY}(?: ?{_WEEK}[一二三四五六日天])?|份|(?!龄))", _named),
    Rule(rf"{_IN_YEAR}{_MONTH}{_UNTIL_DAY}", _named),
    Rule(rf"{_YEAR}(?![轻纪龄代]|多|的?历史)", _named),
    Rule(rf"{_YEAR}的?(?P<season>[春夏秋冬])(?:[天季]|(?!节))", _named),
    Rule(r"(?P<which>[上下这]个|今)(?P<season>[春夏秋冬])(?:[天季]|(?!节))", _season),
    Rule(rf"(?:{_YEAR}的?)?(?P<holiday>{any_of(' '.join(_HOLIDAYS))})节?(?![树老礼歌])", _named),
    Rule(
        r"(?P<unit>[月年])(?P<third>初(?![中一二三级])|底|末|中(?![国心间学文奖]))", _part_of_this
    ),
    Rule(r"(?P<half>[上下])半个?(?P<unit>[年月])", _part_of_this),
    Rule(rf"{_START}{_AMOUNT}[以之]?(?P<way>[前后])", _away),
    Rule(r"(?P<way>前|过)(?:两|几|些)天", _some_days_away),
    Rule(rf"(?P<way>再过){_AMOUNT}", _away),
    Rule(rf"(?P<way>过去|最近|近|这(?=[两几])|未来|接下来|今后)的?这?{_AMOUNT}", _stretch),
)

# Modifiers, which come after their date.
MODIFIERS = (
    Modifier(r"的?(?:(?<=[年月份])[年月]?)(?P<third>[上中下]旬|初(?![中级次])|底|末)", _part),
    Modifier(r"(?:(?<=月)月?|(?<=年)年)(?P<third>中)(?![国心间学文奖午])", _part),
    Modifier(r"的?(?P<half>[上下])半个?[年月]", _part),
    Modifier(rf"的?(?:第(?P<number>[1-5一二三四五])|最后一)个?{_WEEK}(?P<weekend>末)?", _nth_week),
    Modifier(rf"的?之?(?P<way>[前后])的?{_AMOUNT}", _units_beside),
)

RANGE_LINK = r" ?[到至~] ?"
RESCHEDULING = "改|推迟|挪"
