import pytest

from vividmemory.text.duplicates import Assertion
from vividmemory.text.filler import is_filler
from vividmemory.text.inflections import other_forms
from vividmemory.text.languages import language_of
from vividmemory.text.sentences import split_message
from vividmemory.text.terms import terms, tokens


def language(text, usual=None):
    return language_of(text, tokens(text), usual)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("The bus was late again, and they knew it", "en"),
        ("¿Dónde aparqué?", "es"),
        ("me duele la espalda desde el lunes", "es"),
        ("ich habe den Schlüssel verloren", "de"),
        ("j'ai perdu mes clés", "fr"),
        ("Bu akşam ne yapmalıyım acaba", "tr"),
        ("Con mèo trèo cây cau ngoài vườn", "vi"),
        ("Почему не работает docker compose?", "ru"),
        ("Чому це не працює?", "uk"),
        ("東京駅で待ち合わせ", "ja"),
        ("我们用 Kubernetes 部署了服务", "zh"),
        ("ვცხოვრობ თბილისში", "und"),
    ],
)
def test_a_text_shows_its_language(text, code):
    assert language(text) == code


@pytest.mark.parametrize(
    "text",
    [
        "pico de gallo recipe",
        "café near São Paulo",
        "José Muñoz",
        "LA weather",
        "x = a + e * y",
        "my son Dan will die on that hill",
        "see example.de/la/que/es",
        "Her name is Ольга, and she is from the north",
    ],
)
def test_names_loan_words_and_code_are_no_other_language(text):
    assert language(text) in ("en", None)


def test_the_usual_language_settles_only_what_is_unclear():
    assert language("receta paella", "es") == "es"
    assert language("What should they cook for you?", "es") == "en"
    assert language("docker compose", "ru") is None
    assert (language("купив велосипед"), language("купив велосипед", "uk")) == ("ru", "uk")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("fotosíntesis", "fotosintesis"),
        ("cafe\u0301", "café"),
        ("İSTANBUL", "istanbul"),
        ("Işık", "isik"),
        ("Łódź", "lodz"),
        ("Straße", "STRASSE"),
        ("Ver\u00adsicherung", "Versicherung"),
        ("l’hôpital", "hopital"),
        ("Ankara'da", "Ankara"),
        ("ёлка", "елка"),
        ("молоко\u0301", "молоко"),
        ("ΠΟΛΕΜΟΣ", "πολέμου"),
        ("مَدْرَسَة", "بالمدرسة"),
        ("أحمد", "احمد"),
        ("שָׁלוֹם", "שלום"),
        ("٢٠٢٤", "2024"),
        ("ज़मीन", "जमीन"),
        ("ｶﾒﾗ", "カメラ"),
    ],
)
def test_spellings_of_one_word_have_one_term(one, other):
    assert terms(one) == terms(other)
    assert len(terms(one)) == 1


@pytest.mark.parametrize("word", ["किताब", "বাংলাদেশ", "தமிழ்நாடு", "น้ำตาล"])
def test_combining_marks_stay_in_their_word(word):
    assert tokens(word) == [word]


@pytest.mark.parametrize(
    ("text", "content"),
    [
        ("¿Cuál es el horario de mi trabajo?", "horario trabajo"),
        ("Wo ist denn mein Mann?", "Mann"),
        ("Где моя жена и наша машина?", "жена машина"),
        ("แมวของฉันอยู่ที่ไหน", "แมว"),
        ("私は猫を飼っています", "猫 飼"),
    ],
)
def test_function_words_are_no_terms_and_frequent_nouns_are(text, content):
    assert terms(text) == terms(content)


def test_vietnamese_words_of_two_syllables_are_terms():
    assert "benh_vien" in terms("Tôi làm ở bệnh viện")


@pytest.mark.parametrize(
    ("word", "code", "other"),
    [
        ("primo", "es", "primavera"),
        ("explica", "es", "explota"),
        ("modelo2024", "es", "modelo2025"),
        ("karte", "de", "kartoffel"),
    ],
)
def test_a_shared_beginning_alone_makes_no_form(word, code, other):
    assert not other_forms(*terms(word), code, f"\n{terms(other)[0]}\n")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Ich bin beim Fest dabei", "Ich bin beim Fest nicht dabei"),
        ("el té lo tomo con leche", "el té lo tomo sin leche"),
        ("Я не иду на концерт", "Я иду на концерт"),
        ("肉を食べる", "肉を食べない"),
    ],
)
def test_opposites_in_function_words_alone_are_no_duplicates(one, other):
    first, second = Assertion.of(one, None), Assertion.of(other, None)
    assert not first.repeats(second, 0.9)
    assert not second.repeats(first, 0.9)


def test_thanks_are_filler_unless_more_is_said():
    assert all(map(is_filler, ["muchas gracias", "Спасибо!", "ありがとうございます"]))
    assert not is_filler("gracias, soy celíaca")


@pytest.mark.parametrize("marks", ["«»", "„“"])
def test_other_quotation_marks_set_text_off(marks):
    text = f"Lies das: {marks[0]}Ich wohne seit Jahren in einem Leuchtturm{marks[1]}"
    assert [span.is_quoted for span in split_message(text)] == [False, True]


def test_a_danda_ends_a_sentence():
    assert len(split_message("मैं दिल्ली में रहता हूँ। मुझे चाय पसंद है।")) == 2


@pytest.mark.parametrize("other", ["re123456", "xre12345", "12345"])
def test_a_reference_number_is_no_part_of_a_compound(other):
    assert not other_forms("re12345", "de", f"\n{other}\n")
    assert not other_forms("abc12345", "nl", f"\n{other}\n")
