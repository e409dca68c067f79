from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vividmemory.records import Period
from vividmemory.text.dates import asks_when, find_dates, speaks_of_time

TODAY = date(2023, 7, 12)  # a Wednesday


def rows(table):
    return [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]


def period(days):
    """`05-08`, `2022-05-08` or two of them; the year is 2023 unless given."""
    ends = [date.fromisoformat(day if len(day) > 5 else f"2023-{day}") for day in days.split()]
    return Period(ends[0], ends[-1])


def check(marked, expected, today=TODAY, **options):
    """The words in brackets, or else the whole text, are the only mention."""
    text = marked.replace("[", "").replace("]", "")
    words = marked[marked.index("[") + 1 : marked.index("]")] if "[" in marked else marked
    found = [(text[m.start : m.end], m.period) for m in find_dates(text, today, **options)]
    assert found == [(words, period(expected))]


ENGLISH = """
2023-05-08 | 05-08
at [2023-05-08]T10:00:00Z | 05-08
2023/5/8 | 05-08
5/8/2023 | 05-08
5/8/99 | 1999-05-08
13/5/2023 | 05-13
It was on [29.12.2023]. | 12-29
due on [8/15] | 08-15
8 May, 2023 | 05-08
8 MAY 2021 | 2021-05-08
may 8,2021 | 2021-05-08
May 8 , 2021 | 2021-05-08
08-May-2021 | 2021-05-08
Sept. 3rd, 2021 | 2021-09-03
May 8th | 05-08
on [may 8] we met | 05-08
the 3rd of June | 06-03
the twenty-first of June | 06-21
June the third | 06-03
Monday, 8 May 2023 | 05-08
May 8 last year | 2022-05-08
It was [29 February] | 2020-02-29
I leave on [the 15th] | 07-15
the 5th of next month | 08-05
March 2022 | 2022-03-01 2022-03-31
May, 2022 | 2022-05-01 2022-05-31
March of last year | 2022-03-01 2022-03-31
in [March] | 03-01 03-31
in [may] we moved | 05-01 05-31
last March | 03-01 03-31
last July | 2022-07-01 2022-07-31
next June | 2024-06-01 2024-06-30
this December | 12-01 12-31
in [2022] | 2022-01-01 2022-12-31
in [2000] I was born | 2000-01-01 2000-12-31
in [2022-05] | 2022-05-01 2022-05-31
winter 2021-2022 | 2021-12-01 2022-02-28
Q3 2022 | 2022-07-01 2022-09-30
last summer | 2022-06-01 2022-08-31
this summer | 06-01 08-31
last winter | 2022-12-01 02-28
summer of 2022 | 2022-06-01 2022-08-31
We met in [the spring] | 03-01 05-31
early May | 05-01 05-10
mid-May | 05-11 05-20
late May 2022 | 2022-05-21 2022-05-31
early 2022 | 2022-01-01 2022-04-30
late last year | 2022-09-01 2022-12-31
I was late [last week] | 07-03 07-09
the first week of August 2023 | 08-01 08-07
the last week of August 2023 | 08-25 08-31
the second weekend of August | 08-12 08-13
the last Friday of May | 05-26
the first half of 2022 | 2022-01-01 2022-06-30
the latter half of May | 05-16 05-31
the end of October | 10-21 10-31
the end of the month | 07-21 07-31
the week of May 10 | 05-08 05-14
between 3 and 9 May 2023 | 05-03 05-09
May 3–9, 2022 | 2022-05-03 2022-05-09
from March to May | 03-01 05-31
from November to February 2022 | 2021-11-01 2022-02-28
between August 11 and August 15 2021 | 2021-08-11 2021-08-15
from May 3 to 9 June 2021 | 2021-05-03 2021-06-09
I will be away [from Friday to Monday] | 07-14 07-17
from 2019 to 2021 | 2019-01-01 2021-12-31
2019-2021 | 2019-01-01 2021-12-31
the week before 9 June 2023 | 06-02 06-08
the Friday before 9 June 2023 | 06-02
the weekend after 9 June 2023 | 06-10 06-11
the weekend before June 11, 2023 | 06-03 06-04
two days after 9 June 2023 | 06-11
the week before the end of May | 05-14 05-20
a week from tomorrow | 07-20
today | 07-12
tonight | 07-12
this morning | 07-12
two hours ago | 07-12
I ran a 10k [yesterday] | 07-11
last night | 07-11
Tomorrow | 07-13
the day before yesterday | 07-10
the day after tomorrow | 07-14
last Tuesday | 07-11
last Wednesday | 07-05
last Fri | 07-07
last Sat | 07-08
next Monday | 07-17
this Friday | 07-14
Tuesday last week | 07-04
next week on Friday | 07-21
this week | 07-10 07-16
last week | 07-03 07-09
the week before last | 06-26 07-02
next week | 07-17 07-23
this weekend | 07-15 07-16
I went hiking [this weekend] | 07-08 07-09
last weekend | 07-08 07-09
this past weekend | 07-08 07-09
over [the weekend] I painted | 07-08 07-09
last month | 06-01 06-30
next year | 2024-01-01 2024-12-31
3 days ago | 07-09
twenty-one days ago | 06-21
two weeks ago | 06-25 07-01
a month ago | 06-01 06-30
five years ago | 2018-01-01 2018-12-31
a year and a half ago | 2021-12-01 2022-02-28
a couple of days ago | 07-09 07-10
two or three days ago | 07-09 07-10
a few months back | 02-01 05-31
in 3 days | 07-15
See you [in a week] | 07-16 07-22
the past 10 days | 07-02 07-12
over [the last year] | 2022-07-12 07-12
the next two weeks | 07-12 07-26
the other day | 07-05 07-11
last Christmas | 2022-12-25
Christmas Eve 2021 | 2021-12-24
We will meet on [New Year’s Eve] | 12-31
İİ 🎉 [last\u00a0week] | 07-03 07-09
"""

CHINESE = """
[今天]天气很好 | 07-12
我[昨天]去了 | 07-11
前天 | 07-10
大前天 | 07-09
他说[明天]来 | 07-13
後天 | 07-14
昨晚 | 07-11
今早 | 07-12
上周二 | 07-04
下个星期五 | 07-21
下個禮拜五 | 07-21
这礼拜天 | 07-16
上上周 | 06-26 07-02
上週 | 07-03 07-09
我[上周]一直在忙 | 07-03 07-09
[上周]天气不好 | 07-03 07-09
我[下周]去杭州看外婆 | 07-17 07-23
[周末]打算爬山 | 07-15 07-16
马上[周末] | 07-15 07-16
[周一]我去了医院 | 07-10
上周末 | 07-08 07-09
上个月 | 06-01 06-30
下个月5号 | 08-05
去年 | 2022-01-01 2022-12-31
今年 | 01-01 12-31
明年 | 2024-01-01 2024-12-31
前年 | 2021-01-01 2021-12-31
去年三月 | 2022-03-01 2022-03-31
2023年5月8日 | 05-08
2023 年 5 月 8 日 | 05-08
２０２１年５月８日 | 2021-05-08
二〇二一年十二月二十五日 | 2021-12-25
我在[2023-05-08]出发 | 05-08
5月8号 | 05-08
五月八日 | 05-08
三月份 | 03-01 03-31
三天前 | 07-09
两三天前 | 07-09 07-10
两周后 | 07-23 07-29
兩個月以前 | 05-01 05-31
半年前 | 2022-12-01 02-28
前几天 | 07-05 07-11
过去三天 | 07-09 07-12
去年夏天 | 2022-06-01 2022-08-31
这个冬天 | 12-01 2024-02-29
月初 | 07-01 07-10
月底 | 07-21 07-31
年底 | 09-01 12-31
去年年底 | 2022-09-01 2022-12-31
上个月底 | 06-21 06-30
五月中旬 | 05-11 05-20
去年上半年 | 2022-01-01 2022-06-30
八月的第一周 | 08-01 08-07
6月9日的前一天 | 06-08
5月3日到9日 | 05-03 05-09
从[去年三月到五月] | 2022-03-01 2022-05-31
去年圣诞节 | 2022-12-25
"""

DATE_FREE = """
May I come in?
You may 2x the recipe, and this may help
Option 2 may work; logging in may fail
We march on, and march 20 miles
April and June are my sisters
It was in April's bag
version 1.2.3 and version 1.2.2023
Add 1/2 cup, on 3/4 of it, on 24/7
I sat in the sun
When I last sat down, this sun was hot
RX-2020 and RX-2020-05-08
2000 dollars, paid in 2000 dollars
It went from 1900 to 2000 calories
Call 555-2019-2021 or 10.1.2023.4
Music of the mid 2000's
Seven days in a week
I finished it in three days
My last year of college and our last night in Rome
The last week of the course
Every Friday, and on Black Friday
I love swimming in the summer
Trees fall in the fall of Rome
A Christmas tree for a new year
It is on the 3rd floor
February 30, 2023 or 31 April or 2023-13-45
一天三次
一周三次，每周三去
坐3号线
如今天气变暖，以后天天跑步
我喜欢五月天
学了三年级的课，一共3个月
2000年的历史
后天的努力
下班后天天跑步，说明早期有效
"""


@pytest.mark.parametrize(("marked", "expected"), rows(ENGLISH) + rows(CHINESE))
def test_a_date_is_found_with_its_span(marked, expected):
    check(marked, expected)


@pytest.mark.parametrize("text", DATE_FREE.strip().splitlines())
@pytest.mark.parametrize("looking_back", [False, True])
def test_no_date_is_found_where_there_is_none(text, looking_back):
    assert find_dates(text, TODAY, looking_back=looking_back) == []


@pytest.mark.parametrize(
    ("marked", "as_a_statement", "as_a_query"),
    rows("""
    Dinner on [Friday] | 07-14 | 07-07
    We had dinner on [Friday] | 07-07 | 07-07
    I'll call on [Monday] | 07-17 | 07-17
    What do I have on [Friday]? | 07-14 | 07-14
    What did I plan to do on [Friday]? | 07-14 | 07-07
    I booked a table for [Monday] | 07-17 | 07-17
    I was ill. I'm flying on [Monday] | 07-17 | 07-17
    The trip in [August] | 08-01 08-31 | 2022-08-01 2022-08-31
    The trip in [July] | 07-01 07-31 | 07-01 07-31
    The trip in [late July] | 07-21 07-31 | 2022-07-21 2022-07-31
    We are going to marry on [May 8] | 2024-05-08 | 2024-05-08
    [八月]的旅行 | 08-01 08-31 | 2022-08-01 2022-08-31
    我[三月]要去北京 | 2024-03-01 2024-03-31 | 2024-03-01 2024-03-31
    The demo was moved to [Monday] | 07-17 | 07-17
    We moved the demo to [Friday] | 07-14 | 07-14
    I was ill, so they put off the exam until 3pm on [Monday] | 07-17 | 07-17
    It got pushed back until [the 10th] | 08-10 | 08-10
    The demo is now on [Monday] | 07-17 | 07-17
    The demo was moved to [July 5] | 07-05 | 07-05
    The demo will be moved to [July 5] | 2024-07-05 | 2024-07-05
    The wedding was postponed to [March 3] | 2024-03-03 | 2024-03-03
    Last time the demo was moved to [Monday] | 07-10 | 07-10
    The demo wasn't moved to [Friday] | 07-07 | 07-07
    We moved to Porto on [Friday] | 07-07 | 07-07
    I changed trains and slept till [Friday] | 07-07 | 07-07
    改到[周五]了 | 07-14 | 07-14
    会议已经推迟到了[周一] | 07-17 | 07-17
    晚会改到[7月5日]了 | 07-05 | 07-05
    上次改到[周五]了 | 07-07 | 07-07
    我[周五]搬到了北京 | 07-07 | 07-07
    """),
)
def test_an_open_week_or_year_goes_by_tense_then_by_purpose(marked, as_a_statement, as_a_query):
    check(marked, as_a_statement)
    check(marked, as_a_query, looking_back=True)


@pytest.mark.parametrize(
    ("today", "marked", "expected"),
    rows("""
    2024-03-31 | last month | 2024-02-01 2024-02-29
    2024-02-29 | the past year | 02-28 2024-02-29
    2024-01-01 | last week | 12-25 12-31
    2024-01-15 | this winter | 12-01 2024-02-29
    2024-01-15 | last winter | 2022-12-01 02-28
    2023-07-16 | this weekend | 07-15 07-16
    2023-07-16 | last weekend | 07-08 07-09
    """),
)
def test_the_edges_of_the_calendar(today, marked, expected):
    check(marked, expected, today=date.fromisoformat(today))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I ran yesterday, 明天 I rest", ["07-11", "07-13"]),
        ("It was moved from Thursday to Monday", ["07-13", "07-17"]),
        ("It has changed from 3 January to 3 March", ["01-03", "03-03"]),
        ("on May 3 and May 9", ["05-03", "05-09"]),
        ("We moved it from 3 May to 9 May", ["05-03", "05-09"]),
    ],
)
def test_separate_dates_stay_separate(text, expected):
    assert [mention.period for mention in find_dates(text, TODAY)] == list(map(period, expected))


def test_a_day_beyond_the_calendar_is_no_mention():
    assert find_dates("tomorrow, next year, 明天", date.max) == []
    assert find_dates("999 decades ago", TODAY) == []


PHRASES = [row[0].replace("[", "").replace("]", "") for row in rows(ENGLISH) + rows(CHINESE)]
PIECES = sorted({*PHRASES, *" ".join(PHRASES).split(), *"".join(PHRASES)})


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=8), st.sampled_from(["", " "]), st.dates())
def test_mentions_are_ordered_and_well_formed(pieces, gap, today):
    text, position = gap.join(pieces), 0
    for mention in find_dates(text, today):
        assert position <= mention.start < mention.end <= len(text)
        assert mention.period.start <= mention.period.end
        position = mention.end


@pytest.mark.parametrize(
    "text",
    [
        "I moved recently",
        "for three years",
        "since college",
        "when I was a kid",
        "on Mondays",
        "at 5pm",
        "yesterday",
        "8 May",
        "我最近很忙",
        "學了三年",
    ],
)
def test_speaks_of_time(text):
    assert speaks_of_time(text)


@pytest.mark.parametrize(
    "text", ["May I have a second helping?", "Since you ask, no", "I keep bees", "我喜欢猫", ""]
)
def test_does_not_speak_of_time(text):
    assert not speaks_of_time(text)


@pytest.mark.parametrize(
    "text",
    [
        "When did I move?",
        "when's the party",
        "What day was it?",
        "In which year did we meet?",
        "How long ago was that?",
        "Do you remember when I moved?",
        "我什麼時候搬家的？",
        "哪天去的",
    ],
)
def test_asks_when(text):
    assert asks_when(text)


@pytest.mark.parametrize(
    "text",
    [
        "What did I eat when I was in Rome?",
        "When I was young, I swam",
        "How long is the river?",
        "What a day!",
        "坐几号线",
        "任何时候都可以",
    ],
)
def test_does_not_ask_when(text):
    assert not asks_when(text)
