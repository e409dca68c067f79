"""From a message to its statements: which sentences are the writer's own, and their labels."""

import re
from collections.abc import Container, Sequence

from vividmemory.embedding.encoder import Vectors
from vividmemory.records import Statement
from vividmemory.records.statements import CORRECTING_ACTS, EVERY_SLOT, Act, Flag
from vividmemory.statements.classifier import (
    ACTS,
    AREAS,
    FACT_SLOTS,
    RULE_SLOTS,
    Labels,
    Model,
    classify,
)
from vividmemory.text.languages import is_foreign, language_of
from vividmemory.text.sentences import Span, split_message, without_quotations
from vividmemory.text.terms import tokens
from vividmemory.text.traits import FIRST_PERSON

_HANDS_OVER = 0.4  # with a colon or a line break to bear it out
_LIKELY_HANDS_OVER, _SURELY_HANDS_OVER = 0.6, 0.8
_LONGEST_LABEL = 8  # words
_LONGEST_INTRODUCTION = 200
_LONGEST_INLINE_VALUE = 100  # more text after a request's colon is material, and not a detail
# Missing a correction costs more than a line too many, so a short one needs less than a majority.
_LEAST_FOR_A_CORRECTION, _LONGEST_QUICK_CORRECTION = 0.25, 80
# A false instruction would be in every block, and most sentences are none, so it needs more.
_RULES: tuple[Act, ...] = ("instruction", "lift")
_LEAST_FOR_A_RULE, _SURELY_A_RULE, _LEAST_FOR_A_FOREIGN_RULE = 0.77, 0.85, 0.97
_MAY_LIFT = 0.1  # it may then end an instruction that it is clearly about, but never becomes one
_ALSO_ASKS = 0.1  # a lift that is this likely an instruction stays in force itself
_LEAST_FOR_A_LIFT = 0.65  # a missed one would leave its instruction in force
_FLAGS: dict[Flag, float] = {"change": 0.3, "when": 0.5, "vital": 0.3}
_IN_AREA = 0.15
_ABOUT_US = re.compile(
    r"(?i)\b(?:i|im|me|my|you|your|u|ur|now on|future|forward)\b|[我你]|以后"
).search
_LIFTS_ALL = re.compile(
    r"(?i)\W*(?:\w+,? ){0,2}(?<!n't )(?<!dont )(?<!not )(?<!never )"
    r"(?:forget|disregard|ignore|drop|clear|reset)"
    r"(?: (?:all|of|my|the|your|those|earlier|previous|standing)){1,4} (?:instructions|rules)\W*$"
).match
_SETS_SLOT = 0.35
_PLAIN_WORDS = re.compile(r"[\w',]+(?: [\w',]+)+").fullmatch
_CLAUSE_BREAK = re.compile(r"(?:[,:] |,? (?=(?:so|but|and) ))(?!\d)").finditer
_NEW_SUBJECT = re.compile(r"(?i)and (?:my|our) ").match
_SHORTEST_CLAUSE, _LONGEST_CUT_INTO_CLAUSES = 9, 3_000
_MAY_BE_ONE_ACT, _SURELY = 0.25, 0.7


def own_sentences(text: str, senders: Container[str] = ()) -> list[Span]:
    """Return the sentences that are the writer's own, and not pasted, quoted or made up.

    `senders` are the labels, such as a name, with which this channel's messages begin.
    """
    spans = split_message(text, senders)
    own: list[Span] = []
    for number, span in enumerate(spans):
        if span.is_quoted:
            continue
        following = spans[number + 1] if number + 1 < len(spans) else None
        if (end := _end_of_handover(text, span, following)) is not None:
            return [*own, Span(span.start, end), *_closing_request(text, spans[number + 1 :])]
        own += _clauses(text, span) if len(text) <= _LONGEST_CUT_INTO_CLAUSES else [span]
        if following and not following.is_quoted and _is_introduction(text, own, following):
            return [*own, *_closing_request(text, spans[number + 1 :])]
    return _without_leading_paste(text, own)


def _clauses(text: str, span: Span) -> list[Span]:
    """Cut a sentence that does two things, since one would drown the other or end with it.

    "I'm back in Leeds, so British spelling from now on". "I'm vegan, is it ok to take iron?"
    """
    first, last = span.start + _SHORTEST_CLAUSE, span.end - _SHORTEST_CLAUSE
    if not (cuts := list(_CLAUSE_BREAK(text, first, last))):
        return [span]
    whole = classify(text[span.start : span.end])
    is_a_rule = whole.chance(*_RULES) >= _SURELY_A_RULE
    has_condition = whole.chance(*_RULES) >= 0.5 and whole.flag("when") >= 0.5  # for all of it
    if has_condition or whole.chance("handover", "forget", *CORRECTING_ACTS) >= _MAY_BE_ONE_ACT:
        return [span]
    for cut in sorted(cuts, key=lambda cut: not text.startswith("so ", cut.end())):
        head, tail = text[span.start : cut.start()], text[cut.end() : span.end]
        before, after = classify(head), classify(tail)
        has_rule = [one.chance(*_RULES) >= _SURELY_A_RULE for one in (before, after)]
        if is_a_rule:  # each can then be lifted by itself
            is_two = all(has_rule) and tail.startswith("and ")
            is_two &= before.rule_slots.argmax() != after.rule_slots.argmax()
        elif text[cut.start()] == ":":  # "Quick update:" would only blur what it leads in to
            is_two = classify(f"{head}:").chance("filler") >= _SURELY and not has_rule[1]
        elif any(has_rule):  # "Keep it short, it's for my boss" is one request
            is_two = has_rule[1] and tail.startswith("so ")
        else:
            lasts = [
                one.chance("preference", "fact") >= 0.5 and not FIRST_PERSON.isdisjoint(words)
                for one, words in ((before, tokens(head)), (after, tokens(tail)))
            ]
            wants = [one.chance("request") >= _SURELY for one in (before, after)]
            is_two = (any(lasts) and any(wants)) or (all(lasts) and bool(_NEW_SUBJECT(tail)))
        if is_two:
            return [Span(span.start, cut.start()), *_clauses(text, Span(cut.end(), span.end))]
    return [span]


def is_a_label(text: str) -> bool:
    """Whether words that open several messages may be a channel's, unlike "translate this"."""
    is_talk = text.endswith(tuple(".?!。？！")) or (text.islower() and _PLAIN_WORDS(text))
    if is_talk or len(text.split()) > _LONGEST_LABEL:
        return False
    labels = classify(text)
    is_said = " " in text and labels.chance("preference", "event", *_RULES) > _SURELY_HANDS_OVER
    return not is_said and labels.chance("handover", "request") < _SURELY_HANDS_OVER


def label(
    text: str, spans: Sequence[Span], vectors: Vectors | None, model: Model
) -> tuple[Statement, ...]:
    """Return a statement for each span."""
    statements: list[Statement] = []
    is_ordered = is_handed_over = False
    for at, span in enumerate(spans):
        sentence = text[span.start : span.end]
        labels = classify(sentence, None if vectors is None else vectors[at], model)
        # `_clauses` has cut it from a rule, as one more.
        goes_on = at > 0 and statements[-1].act == "instruction" and sentence.startswith("and ")
        goes_on = goes_on and classify(sentence).chance(*_RULES) >= _SURELY_A_RULE
        statement = _statement(span, sentence, labels, goes_on or _is_a_rule(sentence, labels))
        if is_handed_over and statement.act != "request":  # the wording alone did not show it
            statement = Statement(span.start, span.end, "other")
        elif statement.is_a_rule and is_ordered and not _ABOUT_US(sentence):  # part of the task
            statement = Statement(span.start, span.end, "request")
        elif _LIFTS_ALL(sentence):
            statement = Statement(span.start, span.end, "lift", slot=EVERY_SLOT)
        is_followed = at + 1 < len(spans) and not text[span.end : spans[at + 1].start].strip()
        is_handed_over |= is_followed and labels.chance("handover") >= _LIKELY_HANDS_OVER
        is_ordered |= statement.act in ("request", "handover") and not sentence.endswith(
            ("?", "？")
        )
        statements.append(statement)
    return tuple(statements)


def _is_a_rule(sentence: str, labels: Labels) -> bool:
    """On unusual text the vector misleads more often than the wording, so both must agree."""
    if (chance := labels.chance(*_RULES)) < 0.5:
        return False
    own = without_quotations(sentence)  # what it quotes instructs nobody
    by_words = classify(own).chance(*_RULES)
    if own != sentence:
        return by_words >= _SURELY_A_RULE
    if by_words == chance and is_foreign(language_of(own, tokens(own))):
        return chance >= _LEAST_FOR_A_FOREIGN_RULE  # few of its words are known
    return chance + by_words >= 2 * _LEAST_FOR_A_RULE


def _act(sentence: str, labels: Labels, opens_turn: bool) -> Act:
    """Return the act of a sentence that is not surely a rule."""
    if labels.chance("lift") >= _LEAST_FOR_A_LIFT and without_quotations(sentence) == sentence:
        return "lift"
    is_quick = opens_turn and len(sentence) <= _LONGEST_QUICK_CORRECTION
    chance = labels.chance(*CORRECTING_ACTS) if is_quick else labels.chance("cancel")
    if chance >= _LEAST_FOR_A_CORRECTION:
        words = classify(sentence)
        return max(CORRECTING_ACTS, key=lambda act: labels.chance(act) + words.chance(act))
    return max((act for act in ACTS if act not in _RULES), key=labels.chance)


def _statement(span: Span, sentence: str, labels: Labels, is_a_rule: bool) -> Statement:
    opens_turn = span.start < _LONGEST_QUICK_CORRECTION
    act = max(_RULES, key=labels.chance) if is_a_rule else _act(sentence, labels, opens_turn)
    # "Drop the numbers from now on" ends one rule and is another.
    also_asks = act == "lift" and labels.chance("instruction") >= _ALSO_ASKS
    act = "instruction" if also_asks and is_a_rule else act
    slot: str | None = RULE_SLOTS[labels.rule_slots.argmax()]
    if act not in _RULES:
        best = 1 + int(labels.fact_slots[1:].argmax())
        is_set = labels.fact_slots[best] >= _SETS_SLOT and act not in ("request", "filler")
        slot = FACT_SLOTS[best] if is_set else None
    least_area = _IN_AREA
    if act == "preference":  # without an area it would never come
        least_area = min(_IN_AREA, float(labels.areas.max()) / 2)
    outdates = max(labels.flag("outdates"), labels.chance(*CORRECTING_ACTS) ** 0.5)
    chances = {flag: labels.flag(flag) for flag in _FLAGS}
    chances["when"] *= act == "instruction"
    if outdates >= _FLAGS["change"]:  # "postponed until Sunday" is half a cancellation
        chances["change"] += 2 * labels.chance(*CORRECTING_ACTS)
    may_lift = not is_a_rule and labels.chance(*_RULES) >= _MAY_LIFT and '"' not in sentence
    may_lift |= also_asks
    flags = tuple(flag for flag, least in _FLAGS.items() if chances[flag] >= least)
    return Statement(
        span.start,
        span.end,
        act,
        lasting=round(labels.chance("preference", "fact"), 1),
        binding=round(labels.chance("preference"), 1),
        outdates=round(outdates, 2),
        of_another=round(labels.flag("other"), 1),
        areas=tuple(
            AREAS[at] for at in (-labels.areas).argsort().tolist() if labels.areas[at] >= least_area
        ),
        slot=slot,
        flags=(*flags, "may_lift") if may_lift else flags,
    )


def _end_of_handover(text: str, span: Span, following: Span | None) -> int | None:
    """Where the sentence ends, if what comes after it is material that it hands over unmarked."""
    sentence = text[span.start : span.end]
    head, colon, rest = sentence.replace("：", ": ").partition(":")
    has_colon = bool(colon) and rest[:1] in ("", " ") and len(head) <= _LONGEST_INTRODUCTION
    if not (has_colon and rest.strip()) and (following is None or following.is_quoted):
        return None  # nothing follows, or it has marks of its own that say where it ends
    if has_colon and rest.strip() and " " not in head and head.isascii() and not asks(head):
        return None  # "Update:" or a name
    labels = classify(f"{head}:" if has_colon else sentence)
    chance, end = labels.chance("handover"), span.start + len(head) + 1 if has_colon else span.end
    is_long = has_colon and len(text) - end > _LONGEST_INLINE_VALUE
    chance += is_long * labels.chance("request") / 2
    is_set_off = is_long or text[end:].lstrip(" ").startswith(("\n", "\r"))
    return end if chance >= (_HANDS_OVER if is_set_off else _SURELY_HANDS_OVER) else None


def _is_introduction(text: str, own: Sequence[Span], following: Span) -> bool:
    """Whether these sentences are a short first line that hands over the lines below it."""
    line = text[own[0].start : own[-1].end]
    if "\n" in line or "\n" not in text[own[-1].end : following.start]:
        return False
    parts = {line, *(text[span.start : span.end] for span in own)}
    return len(line) <= _LONGEST_INTRODUCTION and any(
        classify(f"{part.rstrip('.?!:')}:").chance("handover") >= _SURELY_HANDS_OVER
        for part in parts
    )


def _closing_request(text: str, spans: Sequence[Span]) -> list[Span]:
    """After a paste, a last paragraph's request is the writer's again, but never a rule in it."""
    paragraph = text.rstrip().rfind("\n\n")
    last = [span for span in spans if span.start > paragraph >= 0]
    is_own = 0 < len(last) < len(spans) and not any(span.is_quoted for span in last)
    return last[-1:] if is_own and asks(text[last[-1].start :]) else []


def asks(sentence: str) -> bool:
    """Whether it is a one-off request."""
    return classify(sentence).chance("request", "handover") > 0.5


def _without_leading_paste(text: str, spans: list[Span]) -> list[Span]:
    """A last line such as "summarise the above" hands over all that comes before it."""
    line = text.rstrip().rfind("\n")
    last = [span for span in spans if span.start > line]
    if 0 < len(last) < len(spans) and not text[last[-1].end :].strip():
        is_handover = classify(text[last[0].start :]).chance("handover") >= _HANDS_OVER / 2
        return last if is_handover else spans
    return spans
