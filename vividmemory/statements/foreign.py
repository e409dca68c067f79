"""Reading a language that the classifier cannot, by what punctuation and pronouns show.

To the classifier, a sentence without one known word looks like filler.
"""

from vividmemory.records import Statement
from vividmemory.records.statements import Act
from vividmemory.statements.intent import Intent
from vividmemory.text.filler import is_filler
from vividmemory.text.sentences import Span

_QUESTION_MARKS = tuple("?？؟")


def unlabelled(text: str, span: Span) -> Statement:
    """Return a statement that can be recalled, and that never instructs, corrects or forgets."""
    sentence = text[span.start : span.end]
    act: Act = "request" if sentence.endswith(_QUESTION_MARKS) else "other"
    return Statement(span.start, span.end, "filler" if is_filler(sentence) else act)


def plain_intent(is_personal: bool) -> Intent:
    """Return a guess: what is in the first person is more likely to ask what was said."""
    return Intent(advice=0.0 if is_personal else 0.4, personal=0.5)
