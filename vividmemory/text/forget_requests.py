"""The wording of a request to forget: whether it is one, how plainly, and what it points at."""

import re
from dataclasses import dataclass, replace
from enum import IntEnum

from vividmemory.records import Reach
from vividmemory.text.repetition import Keys, keys
from vividmemory.text.sentences import Span
from vividmemory.text.terms import tokens


class Plainness(IntEnum):
    GUESS = 0
    """Only the sentence reader can tell: "forget the budget"."""
    IDIOM = 1
    """It is meant only after a turn that tells something and asks nothing: "forget it"."""
    LIKELY = 2
    """It is meant after a turn that tells something: "forget that"."""
    PLAIN = 3


@dataclass(frozen=True, slots=True)
class Cue:
    """A request within one sentence."""

    start: int
    end: int
    plainness: Plainness
    reach: Reach = "last"
    subject: str = ""
    turns: int = 1
    points_ahead: bool = False
    """It says "this", or "off the record", and so means what follows, if anything does."""
    is_addressed: bool = True
    """It opens its clause, as an order does."""
    names_own_words: bool = False
    points_back: bool = False
    """If nothing is found on its subject, the last turn is meant: "that remark"."""
    may_lift: bool = False
    """It reads as the end of a standing instruction, and is one if the user gave such."""


def _pattern(source: str) -> re.Pattern[str]:
    """An apostrophe is optional, and may be curly. Line breaks only lay the source out."""
    return re.compile(re.sub(r"\n\s*", "", source).replace("'", "['’]?"), re.IGNORECASE)


_READ_AT_EACH_END = 2_000  # characters

_YOU = r"(?:you|u|ya)"
_STORE = (
    r"(?:(?:your|ur|the|my) )?(?:[\w-]+ )?(?:memory|memories|records?|notes|brain|profile|logs)"
)
_TALKED = r"(?:talked|spoke|overshared|vented|ranted|moaned|complained|went on|opened up)"
_SAID = rf"""(?:said|say|told|tell|mentioned|mention|shared|wrote|typed|sent|gave|brought up|asked
    |described|{_TALKED})"""
_KEEP = r"""(?:remember(?:ing)?|sav(?:e|ing)|stor(?:e|ing)
    |keep(?:ing)?(?! \w+(?<!th)ing\b)(?: a (?:note|record) of)?
    |record(?:ing)?|log(?:ging)?|retain(?:ing)?|memori[sz](?:e|ing)|(?:hold|hang)(?:ing)? on ?to
    |mak(?:e|ing) a note of|note|file|(?:put|add|commit|write)(?=.{1,30}\b(?:memory|notes|profile
    |down|know about me)))"""
_KEPT = r"(?:remembered|saved|stored|kept|recorded|logged|retained|on (?:file|record))"
_VERB = _pattern(rf"""
    \b(?:(?P<forget>f(?:or|ro|r|o)ge?t+|(?<=mind )forgetting|(?<=you )forgot|unremember|unlearn
    |unsee)
    |(?P<keep>(?:don't|do not|never|no need to|not(?: something)? to
        |(?:not |un)(?:comfortable|happy|ok) with {_YOU}|{_YOU} (?:don't|do not) (?:need|have) to
        |{_YOU} (?:didn't|did not|not|won't|shouldn't|mustn't)|without(?: {_YOU})?|stop
        |i (?:don't|do not|no longer) want {_YOU}(?: to)?)(?: ever| actually| please)?
        [ ](?:{_KEEP}|know(?:ing)?(?= (?:about|my|anything|that|where))))
    |(?P<wish>i(?:'d| would)? (?:really )?(?:don't want|do not want|prefer|rather not have|want
    |like)
        (?=[ ][^,.;]{{1,60}}?\b(?:{_KEPT}|forgotten|(?:in|from|off|out of) {_STORE})\b))
    |(?P<passive>(?:shouldn't|should not|must not|mustn't|can (?:that|this|it) not|isn't to|not to)
        [ ]be {_KEPT}|none of (?:that|this) should be {_KEPT}|(?:should|must) be forgotten)
    |(?P<off>off[ -]the[ -](?:record|books)|(?:not|isn't) for (?:(?:your )?memory
    |your (?:notes|records)
    |the record
    |keeping|saving|remembering)
        |(?:stays?|and) out of {_STORE})
    |(?P<pretend>(?:pretend|act (?:like|as if|as though))(?: that| like)?
        [ ](?:i (?:never|didn't|did not|hadn't)(?: just| ever)? {_SAID}
        |{_YOU} (?:never|didn't|did not|don't) (?:see|saw|hear|heard|read|know))
        |{_YOU} (?:never|didn't) (?:saw|see|heard|hear)(?= that| this)
        |pretend(?= (?:the|our|that) (?:conversation|chat|talk)\b[^,.;]{{0,50}} never happened))
    |(?P<again>(?:never|don't|do not)(?: ever)? (?:mention|repeat|bring(?: up)?)
        (?= (?:that|this|it|what i)\b[^,.;]{{0,30}}\bagain))
    |(?P<delete>delete|erase|wipe|remove|purge|scrub|clear|strike|scratch|expunge|redact|discard
        |unsend|drop|lose|get rid of|scrap|ditch|bin|nuke|unhear|(?:take|leave
        |keep)(?=[^,.;]{{1,50}} (?:out of
        |off) {_STORE})))\b
""")
_SOFTENERS = _pattern(rf"""
    \b(?:please|pls|plz|kindly|actually|ok(?:ay)?|oh|ah|u[mh]+|hm+|ugh|oops|wait|so|and|but|also
    |just
    |now|then|btw|well|hey|no|nah|yeah|lol|sorry|god|maybe|really|again|thanks|anyway|totally
    |strictly
    |completely|(?:can|could|would|will) {_YOU}(?: mind)?|any chance {_YOU} (?:can|could)|let's
    |can we|i(?:'d| would)? (?:want|need|like) {_YOU} to|i(?:'d| would) (?:rather|prefer)(?: it if)?
    (?: {_YOU})?|do me a favou?r|while you're at it
    |by the way|{_YOU} (?:can|should|must|need to|have to)
    |i'm(?= $)|promise(?: me)?|go ahead
    |make sure(?: to| {_YOU})?|feel free to|can i ask {_YOU} to|(?:would it be|is it) possible to
    |{_YOU} may|(?:can|could|would|will)(?= $))\b|\W
""")
_BEGINS_ANEW = _pattern(rf"""
    \b(?:and then|(?:and|so) (?:please|pls)|(?:and|so) (?:i(?:'d)? (?:want|need|like) {_YOU} to
    |(?:can|could) {_YOU})|that i need {_YOU} to) $
""").search
_NOT_AN_ORDER = _pattern(r"""
    (?:\b(?:i|we|he|she|they|people|who|you|u|it|me|him|her|them|never|not|to|can|cannot|will|would
    |could|might|may|should|must|i'll|i'd|dont|cant|wont|didnt|doesnt|ill|\w+n[\x27’]t|a|the|gonna
    |said)
    (?: (?:always|often|just|ever|still|really|all|also|even|sometimes|usually|probably|totally
    |actually|honestly|completely|rather|literally|constantly|simply|please))*
    |\b(?:always|often|sometimes|usually|ever|how))\W*$
""").search
_REPORTS = _pattern(r"""
    \b(?:(?:he|she|they|who|my \w+|the \w+)(?: \w+)? (?:said|says|asked|wrote|replied|told me|texted
    |goes|was like)|translate|(?:called|titled|saying|phrase|words?))\b[^,;:]{0,25}[,:]?\s*$
""").search
_BREAK = _pattern(r"[,;:()\[\]!?…]|\.(?=\s|\.|$)| [-–—]+ |[–—]|\b(?:but|because|cos|coz)\b")
_CLAUSE_END = re.compile(rf"{_BREAK.pattern}|[，：；]|\b(?:which|so|and)\b", re.IGNORECASE)
_GOES_ON = _pattern(r"""
    \b(?:and|then|so)(?= (?:then |just |now )?(?:tell|give|show|write|help|make|use|start|try|do|go
    |find|suggest|let|answer|i|what|how)\b)|\b(?:let's|(?<=it )i'll)\b
""")
_POINTER = _pattern(rf"""
    \s*(?:about |all (?:of |about )?|any of |of )?(?:(?P<this>this|these|the following)|that|dat
    |those|(?P<it>it)|the above|what i (?:just )?{_SAID}|i (?:ever |just )?{_SAID})\b
""").match
_MENTIONS_MEMORY = _pattern(
    rf"\b(?:from|in|into|to|out of|off) {_STORE}\b(?! (?:of|app|file|card|stick))"
    rf"|\b(?:your|ur|the|any|all) memor(?:y|ies) (?:of|about)|(?:your|ur) (?:memory|notes on)"
).search
_NAMES_OWN_WORDS = _pattern(rf"""
    \bi(?:'ve| have)?(?: just| ever| even| already)* {_SAID}\b|{_YOU}(?:'ve)? (?:know|have|remember
    |got|saved|stored)\b|\bmy (?:last|previous|next|earlier)(?: \w+)? messages?\b
    |\b(?:our|this)(?: \w+)? (?:chat|conversation|discussion)\b|\b(?:all|any) mentions? of
""").search
_OF_A_PERSON = _pattern(r"""
    \s*(?:(?:all |about )*(?:the|that)(?: \w+){1,3} (?:stuff|thing|business|situation|drama)\b
    |(?:that |the fact that )(?:i|i'm|i've|we|my)\b|(?:where|who|how much|how old|when) (?:i
    |my)\b
    |(?:all )?(?:about )?(?:my|our) |(?:everything|anything|all(?: \w+)?|whatever|the (?:thing|stuff
    |bit|part)) (?:about|related|to do with|regarding|concerning|on my|where i))
""").match
_ELSEWHERE = _pattern(r"""
    \b(?:from|in|into|out of|on|to|as) (?:the|this|that|my|a|an)(?: \w+)? (?:letter|e-?mail|draft|cv
    |resume|doc\w*|text|essay|post|bio|list|file|code|summary|speech|report|reply|signature|table
    |form
    |database|db|log|repo|story|script|slide|page|calendar|variable|phone|laptop|version
    |paragraph)s?\b
    |(?<!memory )(?<!memory off )(?<!incognito )
    \bfor (?:now|today|tonight|a (?:sec\w*|moment|minute|bit)|the moment|this (?:one|trip
    |recipe))\b|\b(?:instructions|rules|yet)\b
""").search
_FAILS_TO_RECALL = _pattern(r"\b(?:at all|tbh|happening|being|saying|that one)\b").search
_GIVES_A_REASON = _pattern(r"""
    \b(?:private|personal|confiden\w+|secret|sensitive|embarrass\w*|overshar\w*|tmi|nda|regret
    |(?:shouldn't|should not)(?: have| be|'ve) (?:said|disclos|told|shar|mention|sent|tell)\w*
    |wrong (?:chat|window|person|tab)
    |(?:didn't|did not) (?:mean|intend) to|by (?:accident|mistake)|wasn't (?:meant|supposed)
    |meant for
    |not public|between us|too much info\w*|why did i (?:tell|say)|take (?:that|it) back)\b
""").search
_NAMES_A_SUBJECT = _pattern(rf"""
    \b(?:what|everything|thing|stuff|bit|all that|business)\b.{{0,25}}\b(?:about|with|re)\b
    |(?:^|,)\W*(?:anything )?(?:about|re|regarding) (?!\d)
    |\bi(?: \w+)? {_TALKED}\b.{{0,20}}\babout\b
    |\bmy \w+'s (?:stuff|business)\b|\bi(?:'ve| have)?(?: \S+){{0,2}} (?:told {_YOU}|mentioned
    |brought up
    |telling {_YOU}|said about)\b|\bfrom (?:earlier|before|yesterday)\b|\bbring(?:ing)? up\b
    |\b(?:that|the)(?: \w+){{1,3}} (?:thing|stuff|business)\b|\bremember (?:when|how)\b
    |\b{_YOU} (?:have|know|remember|saved|stored) (?:on|about)\b
    |\b(?:the|my)(?: \w+){{1,3}} (?:is|was|are) (?:\w+ )?(?:private|personal|confidential
    |sensitive)\b
""").search
_AHEAD = _pattern(rf"""
    \b(?:next (?:thing|message|bit|part|one)|(?:say|tell {_YOU}) next|about to|the following
    |what follows
    |(?:i'll|going to|gonna|can i|(?:want|need|have) to|let me|(?:before|if) i)
        [ ](?:tell|share|say|ask|give|send|paste|vent|confess)(?! {_YOU} to)|promise|coming up
    |(?:quick|private|personal) question|go(?:ing)? (?:off|incognito)
    |memory(?: off)? for a (?:sec\w*|moment|minute|bit))\b
""").search
_OBJECT = re.compile(
    r"(?i:\b(?:my|our|the|about|regarding|where|who|how|that (?:i|we)|i (?:have|had|am|was))\b)"
    r"|(?i:\w+ (?:thing|stuff|business)\b)|(?<=[a-z] )[A-Z][a-z]"
).search
_IS_TOLD_OF = _pattern(r"""
    \b(?:i|we|he|she|they|it)(?:'(?:d|ll))?(?: (?!you\b|u\b)[\w\x27’]+){0,3}
    [ ](?:forget|forgot|remember)\b
    |\b(?:i|he|she|they)(?:'ll| should| could| might| will| just)?
    [ ](?:delete|erase|remove|wipe)[ds]?\b
""").search
_WHOLE_CHAT = _pattern(r"""
    \b(?:this|our|today's) (?:whole |entire )?(?:chat|conversation|session|thread)\b(?! about)
    |\beverything i(?:'ve)? (?:said|told you) (?:today|here)\b
""").search
_ALL_OF_ME = _pattern(rf"""
    \b(?:everything|all)(?: that)?(?: {_YOU} (?:know|have|remember))? about me\W*$
    |\beverything i(?:'ve| have)? ever (?:said|told {_YOU})\W*$
""").search
_COUNT = _pattern(r"\b(?:last|previous|past) (two|three|four|five|[2-5]|couple|few)\b").search
_COUNTS = {"two": 2, "three": 3, "four": 4, "five": 5, "couple": 2, "few": 3}
_ASKS_ABOUT_IT = _pattern(
    r"\b(?:mean|means|meaning|what (?:is|does)|is it|said|told|spoke)\b"
).search
_CHINESE = re.compile(
    r"(?P<keep>(?:别|不要|不用|不必)(?:记住|记下来?|记录|保存|记(?![得错])))|当我没说过?"
    r"|(?<![别不总老我会又都了])(?<!不要)(?<!总是)(?:忘掉|忘记|忘了)(?!了)"
    r"|删(?:除|掉)(?=.*(?:记忆|我说))|(?:(?<=的内容)|(?<=的话)|(?<=的事))删(?:除|掉)"
)
_CHINESE_WORDS = re.compile(
    r"请|把|帮我|麻烦|你|我?刚才|我?刚刚|我?之前|我?说过?的?|告诉|关于|[这那][个句条件些]?|的?事情?|的?话"
    r"|的?内容|的?记忆|吧|我的?"
)
_CHINESE_VERBS = re.compile(
    r"不要|不想|[别不勿删忘记存留清抹掉除住录都全部下]|保[存留]|内容|[上下]面|接下来"
)
_TOUCHES_ON_IT = _pattern(r"""
    \b(?:f(?:or|ro|r|o)ge?t|forgot|(?:un-?)?(?:remember|sav|record|learn|see\b|send)|mem(?:or|\b)
    |stor(?:e|ing)|ke(?:ep|pt)|retain|log|delet|eras|wip|remov|purg|scrub|scra[pt]|clear|strike
    |drop
    |expunge|redact|discard|rid of|lose\b|pretend|act (?:like|as)|off[ -]the|notes?\b|on ?to (?:th
    |it|wh|any|my)|(?:never|didn't) (?:saw|see|hear)|(?:mention|repeat|bring)[^.]{1,40}again|profile
    |un(?:said|hear)|incognito|never (?:told|said|mention|came|happen|had)|confiden|writ\w+ \w+ down
    |ditch|nuke|flush|bin\b|gone\b|withdraw|(?:take|leave) \w+ out|throw \w* ?away
    |on file|file th|want (?:you|u) (?:to )?know|know about me)|[忘记記删刪存抹]|没说
""").search
_RULES_IT_OUT = _pattern(rf"""
    (?:n't|\bnot|\bnever)(?: \w+)? (?:delete|erase|remove|wipe)|["“”]|\bhow (?:do|can|to)\b
    |\b(?:did|have|do) {_YOU}\b|(?:n't|\bdont|\bnot|\bnever)(?: \w+){{0,2}} forget
    |\b(?:he|she|they) (?:said|told|asked)|别忘|怎么|如何
""").search
_TAKES_AWAY = _pattern(r"""
    n't\b|\b(?:not?|nothing|none|never|without|stop|pause|out|off|from|gone|away|rid|withdraw|reset
    |un(?:\w+ed|-?save|said|hear|see|learn|remember)|incognito|lose|drop|bin|ditch|nuke)\b
    |\b(?:forg[eo]t|delet|eras|remov|wip|scr[au][pb]|discard|purg|clear|strik|flush|expung)
    |[别不勿删刪忘抹清除掉]
""").search
_POINTS_BACK = _pattern(
    r"\b(?:that(?! i\b| my\b)|it|just|last|prev\w*|above)\b|刚|上一|上面"
).search
BACK_ON_THE_RECORD = _pattern(r"\b(?:back|now|ok|okay),? on the record\b").search
_REQUEST_WORDS = keys("""
    forget forgotten delete erase wipe remove purge remember save store keep record log retain note
    memory memories brain profile file books pretend act like mention say tell share write type send
    give ask bring know want need rather prefer kindly mind chance favour promise everything
    whatever thing stuff bit part one detail info information fact business message chat discussion
    conversation last previous earlier next following couple two three four five today yesterday
    week
    ago now anymore never longer permanently completely totally strictly entirely forever regarding
    concerning related re second thought wait oops whoops ugh um uh god nah hmm though tho wot dat
    going gonna go sec answer afterwards right away read use hear see happened stays hold hang put
    add anywhere future reference long term question whole entire take back ya made get rid either
    recall recollection retract remark comment copy exchange convo msg prev sed wat abt bout rn yo
    came leave left let omit trace reference relate request consent wish grateful appreciate ensure
    possible able unsave unsaved unrecorded gone expunge scrub scrap discard clear drop topic mem
    situation figure crap someone carry stay between us supposed moment minute bin nuke
    shouldnt mustnt havent said told onto promise without stop disregard ignore scratch strike
    talked spoke overshared vented ranted moaned complained went described knowing private
""")
_PERSONAL_WORDS = {"my", "stuff", "thing", "business", "drama", "situation"}
_EVERYDAY_VERBS = ("scratch", "drop", "lose", "strike", "clear", "remove", "scrap", "ditch", "bin")


def subject_keys(text: str) -> Keys:
    """Return the keys of a text, less the words with which people ask to forget."""
    return keys(text) - _REQUEST_WORDS


def names_a_subject(text: str) -> bool:
    """Whether it refers to something that was said before: "that thing about my visa"."""
    return bool(_NAMES_A_SUBJECT(text) and subject_keys(text))


def gives_a_reason(text: str) -> bool:
    """Whether it says that something was private, or was not meant to be said."""
    return bool(_GIVES_A_REASON(text))


def may_ask_to_forget(text: str) -> bool:
    """A quick test of a message's two ends, which most messages fail."""
    return any(map(_TOUCHES_ON_IT, {text[:_READ_AT_EACH_END], text[-_READ_AT_EACH_END:]}))


def announces(text: str) -> bool:
    """Whether it only says that something is to come: "I need to tell you something"."""
    return bool(_AHEAD(text)) and len(subject_keys(text)) <= 3 and not any(map(str.isdigit, text))


def has_an_object(text: str) -> bool:
    """Whether it names a thing, where it might only have pointed at one."""
    start = _OBJECT(text)
    return bool(start and subject_keys(text[start.start() :]))


def is_personal(subject: str) -> bool:
    """Whether it is worded as part of a life or of a talk: "my ex", "the money thing"."""
    return not _PERSONAL_WORDS.isdisjoint(tokens(subject))


def possible_requests(sentence: str) -> list[Span]:
    """Return the clauses that could ask to forget, in a wording that `find_cue` does not know."""
    if _RULES_IT_OUT(sentence) or _ELSEWHERE(sentence):
        return []
    cuts = [0, *(at for one in _CLAUSE_END.finditer(sentence) for at in one.span()), len(sentence)]
    return [
        Span(start, end)
        for start, end in zip(cuts[::2], cuts[1::2], strict=True)
        if _TAKES_AWAY(clause := sentence[start:end])
        if not (_REPORTS(sentence[:start]) or _IS_TOLD_OF(clause) or _is_turned_down(clause))
    ]


def _is_turned_down(clause: str) -> bool:
    """An order that `find_cue` knows, and has not taken, stays so: "don't save this as a PDF"."""
    verb = _VERB.search(clause)
    return bool(verb and verb["keep"] and not _SOFTENERS.sub("", clause[: verb.start()]))


def loose_cue(sentence: str, span: Span) -> Cue:
    """Return what a clause points at, for one that the sentence reader takes for a request."""
    start, end = span.start, span.end
    before, clause = sentence[:start], sentence[start:end]
    cue = Cue(start, end, Plainness.GUESS)
    is_ahead = re.search(r"(?i)\bthis\b|[:：]|这|以下|接下来", sentence[start : end + 1])
    if is_ahead and subject_keys(sentence[end:]):
        return replace(cue, points_ahead=True)
    words = _CHINESE_WORDS.sub(" ", _CHINESE_VERBS.sub(" ", clause))
    cue = _aimed(cue, before, "", words)
    if cue.subject == words == clause and not has_an_object(clause):  # "consider that unsaid"
        cue = _aimed(Cue(start, end, Plainness.GUESS), before, clause, "")
        cue = replace(cue, points_ahead=cue.points_ahead or not _POINTS_BACK(clause))
    return replace(cue, points_back=cue.points_back or bool(_POINTS_BACK(clause)))


def split_subjects(subject: str) -> list[str]:
    """Return both things of "my salary and my address"."""
    parts = re.split(
        r"(?i) (?:and|or|plus) (?=(?:also )?(?:my|our|the|about|what|where) )", subject
    )
    return list(filter(subject_keys, parts)) or [subject]


def bare_subject(subject: str) -> str:
    """Return "gambling" for "our chat about my gambling". With "my", all of a life is near it."""
    words = re.split(r"(?i)\b(?:about|regarding|concerning|to do with|related to)\b", subject)[-1]
    kept = (word for word in words.split() if subject_keys(word) or word.lower() == "where")
    return " ".join(kept) if subject_keys(words) else subject


def find_cue(sentence: str) -> Cue | None:
    """Return the plainest request to forget in a sentence."""
    cues = [_cue(sentence, verb) for verb in _VERB.finditer(sentence)]
    cues += [_chinese_cue(sentence, verb) for verb in _CHINESE.finditer(sentence)]
    found = [cue for cue in cues if cue]
    if not found:
        return None
    best = max(found, key=lambda cue: (cue.plainness, cue.is_addressed))
    # "Forget my address and don't bring it up again" is one request, about the address.
    found = [cue for cue in found if cue is best or cue.plainness > Plainness.GUESS]
    subject = " ".join(cue.subject for cue in found if cue.subject)
    if subject and best.reach == "last":
        best = replace(best, reach="subject", subject=subject)
    return replace(best, start=min(cue.start for cue in found), end=max(cue.end for cue in found))


def _cue(sentence: str, verb: re.Match[str]) -> Cue | None:
    start = max((one.end() for one in _BREAK.finditer(sentence, 0, verb.start())), default=0)
    stops = (one.search(sentence, verb.end()) for one in (_BREAK, _GOES_ON))
    end = min((stop.start() for stop in stops if stop), default=len(sentence))
    before, lead = sentence[:start], sentence[start : verb.start()]
    target, kind = sentence[verb.end() : end], verb.lastgroup
    is_quoted = sum(map(sentence[: verb.start()].count, '"“”`')) % 2 or lead.endswith(("'", "‘"))
    if is_quoted or (_REPORTS(before) and not lead.startswith(" so ")) or _REPORTS(lead):
        return None
    if kind in ("off", "passive"):
        return _statement_cue(sentence, verb, start, end)
    if _ELSEWHERE(target) or re.match(r"(?i) (?:if|whether|how to|is|are)\b", target):
        return None
    if anew := _BEGINS_ANEW(lead) or (re.search("$", lead) if _AHEAD(lead) else None):
        start += anew.start()
        before, lead = sentence[:start], sentence[start : verb.start()]
    is_addressed = not _SOFTENERS.sub("", lead)
    if not is_addressed and _NOT_AN_ORDER(lead) and kind != "wish":
        return None
    if not is_addressed:
        before, start = sentence[: verb.start()], verb.start()
    cue = Cue(start, end, Plainness.GUESS, is_addressed=is_addressed)
    cue = _aimed(cue, before, f"{lead * is_addressed}{verb[0]}", target)
    plainness = _plainness(cue, kind, verb[0], target, sentence)
    is_introduction = sentence[end : end + 1] == ":" or (kind == "keep" and not target.strip())
    if is_introduction and cue.reach == "last":
        cue, plainness = replace(cue, points_ahead=True), plainness and Plainness.PLAIN
    return None if plainness is None else replace(cue, plainness=plainness)


def _statement_cue(sentence: str, verb: re.Match[str], start: int, end: int) -> Cue | None:
    """It is worded as a statement: "that was off the record", "this shouldn't be saved"."""
    lead = sentence[start : verb.start()]
    if (_ASKS_ABOUT_IT(lead) and not _NAMES_OWN_WORDS(lead)) or lead.endswith(" an "):
        return None
    if verb["off"]:  # what it is about may follow with no comma
        aside = re.compile(r"(?i) for (?:a \w+|now)").match(sentence, verb.end())
        end = (aside or verb).end()
    is_own = not subject_keys(lead) or bool(_NAMES_OWN_WORDS(lead))
    cue = Cue(start, end, Plainness.PLAIN if is_own else Plainness.GUESS)
    cue = _aimed(cue, sentence[:start], "", lead if is_own else "")
    looks_back = re.search(r"(?i)\b(?:that|thats|was|just said|last)\b", lead)
    return replace(cue, points_ahead=cue.reach == "last" and not looks_back)


def _aimed(cue: Cue, before: str, verb: str, target: str) -> Cue:
    """Say what it points at. `before` is the sentence up to its clause."""
    cue = replace(cue, names_own_words=bool(_NAMES_OWN_WORDS(target)))
    if _ALL_OF_ME(target):
        return replace(cue, reach="everything")
    if _WHOLE_CHAT(target):
        return replace(cue, reach="conversation")
    pointer = _POINTER(target)
    if subject_keys(target) and not (pointer and pointer["this"] and not _MENTIONS_MEMORY(target)):
        return replace(cue, reach="subject", subject=target, points_back=bool(_POINTS_BACK(target)))
    if _AHEAD(f"{before} {verb} {target}"):
        return replace(cue, reach="next", points_ahead=True)
    if names_a_subject(before):
        return replace(
            cue,
            start=0,
            reach="subject",
            subject=before,
            names_own_words=True,
            points_back=not has_an_object(before),
        )
    count = _COUNT(target)
    is_several = re.match(r"(?i)\s*(?:about )?all (?:of )?that", target)
    turns = (_COUNTS.get(count[1].lower()) or int(count[1])) if count else 1 + bool(is_several)
    # "Answer this, but don't save it: ..."
    is_this = pointer and (pointer["this"] or (pointer["it"] and "this" in tokens(before)))
    return replace(cue, turns=turns, points_ahead=bool(is_this))


def _plainness(
    cue: Cue, kind: str | None, verb: str, target: str, sentence: str
) -> Plainness | None:
    is_pointer, pointer = cue.reach in ("last", "next"), _POINTER(target)
    is_about_memory = bool(_MENTIONS_MEMORY(target)) or cue.names_own_words
    gives_up = is_pointer and re.search(r"(?i)\basked\b", target)
    is_elided = kind == "keep" and re.fullmatch(r"(?i)don.?t remember", verb)  # "[I] don't..."
    if is_elided and _FAILS_TO_RECALL(sentence):
        return None
    if is_pointer and not target.strip() and kind != "pretend":
        if verb.lower() in ("delete", "erase", "unsend"):
            return Plainness.IDIOM
        return Plainness.PLAIN if kind == "keep" and not is_elided else None
    if is_pointer and cue.points_ahead and subject_keys(target):  # "don't keep this sentence"
        if re.match(r"(?i)\s*this (?:as|in|into|at|on|to) ", target):
            return None
        is_run_on = kind == "keep" and re.match(r"(?i)\s*this (?:i|im|i'm|my|we)\b", target)
        return Plainness.PLAIN if is_run_on else Plainness.GUESS
    if gives_up:
        return Plainness.IDIOM
    if kind == "forget" and is_pointer and _goes_on_to_correct(target, sentence[cue.end :]):
        return Plainness.LIKELY
    if re.search(r"(?i)\bi.?d rather (?:just )?forget", sentence):  # the user's own wish
        return None
    if kind in ("pretend", "wish") or is_about_memory or (is_pointer and gives_a_reason(sentence)):
        return Plainness.PLAIN
    if not is_pointer:
        if kind == "delete" and pointer:  # "delete that line"
            return None
        is_personal = _OF_A_PERSON(target) and kind != "again"
        is_meant = bool(is_personal) and (kind != "delete" or "thing" in target.lower())
        is_meant |= kind == "keep" and bool(re.search(r"(?i)\b(?:you|u)\b|remember", verb))
        return Plainness.LIKELY if is_meant else Plainness.GUESS
    if not pointer and cue.reach == "last":
        return Plainness.LIKELY if kind != "delete" and "last" in target else Plainness.GUESS
    is_polite = re.search(r"(?i)\b(?:please|pls|plz|(?:can|could|would) (?:you|u))\b", sentence)
    if kind == "keep":
        if re.search(r"(?i)\bwe (?:should|must|can)|\beither\b", sentence):  # it is about the work
            return Plainness.GUESS
        return Plainness.LIKELY if is_elided and not cue.points_ahead else Plainness.PLAIN
    if kind == "delete":
        is_everyday = verb.lower() in _EVERYDAY_VERBS
        return Plainness.GUESS if is_everyday and not is_polite else Plainness.IDIOM
    if cue.points_ahead:
        return Plainness.PLAIN
    if pointer and pointer["it"]:
        return Plainness.LIKELY if is_polite else Plainness.IDIOM
    return (
        Plainness.PLAIN if is_polite and not sentence[cue.end :].strip(" .!?") else Plainness.LIKELY
    )


def _goes_on_to_correct(target: str, rest: str) -> bool:
    """As in "forget what I said, the meeting is at two"."""
    return (
        target.strip().lower() == "what i said"
        and bool(subject_keys(rest))
        and not gives_a_reason(rest)
    )


def _chinese_cue(sentence: str, verb: re.Match[str]) -> Cue | None:
    start = max(sentence.rfind(mark, 0, verb.start()) for mark in "，,：；") + 1
    end = next((at for at in range(verb.end(), len(sentence)) if sentence[at] in "，,：；"), None)
    clause = sentence[start:end]
    if re.search(r"怎么|如何|为什么|是不是|[他她]说|了吗", clause):
        return None
    subject = _CHINESE_WORDS.sub(" ", _CHINESE_VERBS.sub(" ", _CHINESE.sub(" ", clause)))
    is_plain = verb["keep"] or re.search(r"请|把|我说|刚才|记忆|没说", clause)
    return Cue(
        start,
        end or len(sentence),
        Plainness.PLAIN if is_plain else Plainness.GUESS,
        "subject" if keys(subject) else "next" if re.search("下面|接下来", clause) else "last",
        subject if keys(subject) else "",
        points_ahead=bool(re.search("这|下面|接下来", clause)),
        points_back=bool(_POINTS_BACK(clause)),
    )
