import pytest

from tests.support import contents, user
from vividmemory.retrieval.similar import closest_pairs, most_alike

SPANISH = [
    "Los viernes voy al psicólogo por el insomnio.",
    "Mi hermano se ha comprado una moto.",
    "La hipoteca nos sube en marzo.",
    "Tengo una tortuga que se llama Pepa.",
    "Vivo en Cádiz",
]


@pytest.mark.no_encoder
@pytest.mark.parametrize(
    ("said", "asked"),
    [
        ("У меня аллергия на орехи", "Можно ли мне торт с орехами?"),
        ("요즘 책을 많이 읽는다", "책"),
        ("고양이가 아파요", "고양이는 어때?"),
        ("사과를 좋아해요", "사과"),
        ("ฉันมีแมวชื่อส้ม", "แมวของฉันชื่ออะไร"),
        ("ខ្ញុំមានឆ្មាមួយ", "ឆ្មា"),
        ("私はりんごが好きです", "りんごを買った"),
        ("コーヒーメーカーが壊れた", "コーヒー"),
        ("मुझे किताबें पसंद हैं", "किताब"),
        ("اشتريت سيارة جديدة", "أين السيارة؟"),
        ("سافرت لبيروت", "بيروت"),
        ("קניתי את הכלב אתמול", "כלב"),
        ("Η γάτα είναι άρρωστη", "το φαγητό της γάτας"),
        ("Bu üniversitesinde çok mutluyum", "Bu üniversitenin adı ne acaba?"),
        ("Locuiesc în centrul orașului", "În ce oraș sunt?"),
        ("Nosotros vivimos en el campo", "¿Dónde vivo?"),
        ("Ich habe eine Nussallergie", "Was ist mit meiner Allergie?"),
        ("Ich habe eine Allergie", "Was ist mit meiner Nussallergie?"),
        ("Je travaille à l'hôpital", "hôpital"),
    ],
)
def test_keywords_find_another_form_of_a_word(memory, said, asked):
    memory.remember("The invoice is overdue")
    assert memory.recall(asked) == []  # which also makes the index list its words
    memory.remember(said)
    assert contents(memory.recall(asked)) == [said]


@pytest.mark.no_encoder
def test_a_forgotten_word_is_no_longer_a_form(memory):
    memory.remember("La hipoteca nos sube en marzo")
    note = memory.remember("Nosotros vivimos en el campo")
    assert memory.recall("¿Dónde vivo?")
    memory.forget(note.id)
    assert memory.recall("¿Dónde vivo?") == []


@pytest.fixture
def spanish(memory, clock):
    for number, text in enumerate(SPANISH):
        memory.scoped(session=str(number)).observe([user(text)])
        clock.advance(days=2)
    return memory


@pytest.mark.parametrize(
    "prompt",
    ["explica la gravedad", "¿Cuál es el río más largo de Asia?", "volcanes activos", "gracias"],
)
def test_an_off_topic_prompt_gets_nothing(spanish, prompt):
    assert spanish.context(prompt).text == ""


@pytest.mark.parametrize("prompt", ["volcanes activos", "What is the latest Spanish novela?"])
def test_the_english_encoders_vectors_are_no_match(spanish, prompt):
    assert not any(hit.signals["meaning"] for hit in spanish.recall(prompt))


def test_a_question_in_the_first_person_needs_one_shared_word(spanish):
    block = spanish.context("¿Qué marca eligió mi hermano?")
    assert [one.content for one in block.memories] == [SPANISH[1]]


def test_english_is_still_found_by_meaning_among_another_language(spanish):
    spanish.remember("The invoice that they sent is overdue")
    assert "invoice" in spanish.recall("What about those arrears of theirs?")[0].memory.content


def test_a_sentence_that_the_reader_cannot_read_is_no_filler(memory):
    (turn,) = memory.observe([user("मेरी गाड़ी पुरानी है। क्या करूँ? धन्यवाद!")])
    assert [one.act for one in turn.statements] == ["other", "request", "filler"]


def test_unread_memories_are_alike_only_by_their_words(spanish):
    with spanish._access.reading() as replica:
        first, *others = replica.memories.values()
        assert closest_pairs(replica, [first], others, least=0.2) == []
        assert most_alike(replica, first, replica.passages.alive.values.copy(), 3) == []
