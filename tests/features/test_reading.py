"""Passages, emoji, spellings and languages: what happens to a text before a model reads it."""

import random

import numpy as np
import py3langid
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsld_lightning import load_dataset
from lsld_lightning.data.sentences.noise import misspelt
from lsld_lightning.features.encoders import ItemEncoder
from lsld_lightning.features.languages import _identifier, foreign_language, languages_of
from lsld_lightning.features.passages import passages
from lsld_lightning.features.pretrained_adapter import as_read, content_hashes
from lsld_lightning.features.spelling import emoji_as_words, undisguised

RUDE, CHEERFUL = "🖕🖕🤬", "😀😀🎉❤️"
ENGLISH = [f"The {thing} was late again, and nobody told us why" for thing in ("bus", "train", "post", "food", "boss")]
SPANISH = [
    f"El {thing} llegó tarde otra vez y nadie nos dijo por qué" for thing in ("autobús", "tren", "correo", "jefe")
]


@given(st.text('ab .!?\n"。', max_size=400), st.integers(0, 50), st.integers(50, 120))
def test_passages_cover_every_character_and_keep_their_size(text, shortest, longest):
    spans = passages(text, shortest, longest)
    covered = {place for start, end in spans for place in range(start, end)}
    assert all(place in covered for place, character in enumerate(text) if not character.isspace())
    assert not text.strip() or all(0 < end - start <= longest for start, end in spans)
    assert sum(end - start for start, end in spans) <= 3 * len(text)  # so time is linear


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('Dr. J. Ames said "no." We left, e.g. by bus', ['Dr. J. Ames said "no."', "We left, e.g. by bus"]),
        ("It costs 3.50 at shop.example today.I paid", ["It costs 3.50 at shop.example today.", "I paid"]),
        ("今天很好。你是笨蛋！", ["今天很好。", "你是笨蛋！"]),  # noqa: RUF001
        ("a wrapped\nline stays whole", ["a wrapped\nline stays whole"]),
        (f"{'one ' * 9}line\n{'two ' * 9}lines", [f"{'one ' * 9}line", f"{'two ' * 9}lines"]),
    ],
)
def test_where_sentences_end(text, expected):
    assert [text[start:end] for start, end in passages(text, 0, 60)] == expected


def test_without_any_stop_every_short_phrase_is_whole_in_some_passage():
    words = [f"w{number:03}" for number in range(300)]
    text = " ".join(words)
    found = [text[start:end] for start, end in passages(text, 50, 200)]
    assert all(any(" ".join(words[at : at + 10]) in one for one in found) for at in range(290))


def test_emoji_become_words_and_other_texts_stay_as_they_are():
    assert emoji_as_words("no🖕🏽, you") == "no middle finger medium skin tone , you"
    assert emoji_as_words("🏳️‍🌈") == "rainbow flag"
    assert emoji_as_words(" café \n ñ ") == " café \n ñ "


def test_an_encoder_tells_emoji_apart_unless_it_is_an_earlier_checkpoints():
    now, before = (ItemEncoder(emoji=emoji).encode([RUDE, CHEERFUL]).vectors for emoji in (True, False))
    np.testing.assert_allclose(*before, atol=1e-6)
    assert now[0] @ now[1] < 0.7


def test_hashes_keep_emoji_from_format_2_on():
    texts = [f"see you {RUDE}", f"see you {CHEERFUL}", "see you", "@me SEE YOU 😀😀🎉❤!"]
    assert len(set(content_hashes(texts))) == 3
    assert len(set(content_hashes(texts, 1))) == 1
    assert as_read("h4te 🤬", 1) == "h4te 🤬"


@pytest.mark.parametrize("disguise", ["h a t e", "h.a.t.e", "h4te", "h@te", "ha\u200bte", "𝐡𝐚𝐭𝐞"])  # noqa: RUF001
def test_disguises_are_undone(disguise):
    assert undisguised(f"we {disguise} them") == "we hate them"


def test_ordinary_digits_and_single_letters_are_no_disguise():
    text = "Am I a fan of the 2nd mp3, or plan B? It's a 4 out of 10."
    assert undisguised(text) == text


def test_a_misspelling_changes_a_little_of_a_text():
    text, rng = "Those neighbours were always friendly people", random.Random(0)
    found = {misspelt(text, rng) for _ in range(200)}
    assert len(found) > 150
    assert all(len(set(text.split()) & set(one.split())) >= 1 for one in found)
    assert misspelt("a b", rng) == "a b"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Todos los inmigrantes son criminales.", "es"),
        ("Ich hasse alle Ausländer.", "de"),
        ("너 진짜 싫어", "ko"),
        (f"{ENGLISH[0]}. 我要杀了你全家。", "zh"),
        (f"{ENGLISH[0]}. {ENGLISH[1]}. Te voy a matar, hijo de puta.", "es"),
        (" ".join([*ENGLISH * 9, *SPANISH * 3, *ENGLISH * 9]), "es"),
        *[
            (text, "")
            for text in ["", "lol", "Pizza", "ok bro", RUDE, "u r sooooo dumb hahaha", "https://a.es/el-tren"]
        ],
    ],
)
def test_what_is_foreign_to_a_model_of_english(text, language):
    assert foreign_language(text, ["en"]) == language


def test_the_model_that_we_unpack_ranks_as_the_librarys_own():
    ours, theirs = dict(_identifier().rank(SPANISH[0])), dict(py3langid.rank(SPANISH[0]))
    assert {code: ours[code] for code in ("es", "en", "pt")} == pytest.approx(
        {code: theirs[code] for code in ("es", "en", "pt")}
    )


def test_a_few_strays_are_no_training_language():
    english = [f"{text} on day {day}" for text in ENGLISH for day in range(30)]
    assert languages_of([*english, *SPANISH]) == ("en",)
    assert languages_of([*english[:20], *SPANISH]) == ("en", "es")
    assert languages_of([*SPANISH, ENGLISH[0]]) == ("es",)
    assert languages_of(["t1", "t2", ""]) == ("en",)


@pytest.mark.parametrize("name", ["crehate", "convabuse", "dices350"])
def test_real_english_is_seldom_taken_for_foreign(real_data, name):
    data = load_dataset(name)
    short = sorted(set(data.items[data.segments[-1]]), key=lambda text: (len(text), text))[:1500]
    assert np.mean([bool(foreign_language(text, ["en"])) for text in short]) <= 0.02
