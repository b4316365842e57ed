"""Long texts, line breaks, emoji and other languages, from training to the rows of a prediction."""

import numpy as np
import pandas as pd
import pytest

from lsld_lightning import Annotations, Predictor, cross_validate, fit, run_review
from lsld_lightning.data.answer_space import answer_space
from lsld_lightning.models.hierarchical.long_texts import severity_of
from tests.support import command, quick, train

THINGS = ["map", "garden", "recipe", "timetable", "photo", "review", "bridge", "concert", "report", "market"]
KIND = ["I liked the {} very much.", "The {} was ready on Monday.", "Thanks for sharing your {}.", "Where is the {}?"]
RUDE = ["Only an idiot would make this {}.", "Take your stupid {} and get lost, moron."]
HARMLESS = [form.format(f"{size} {thing}") for size in ("new", "old") for thing in THINGS for form in KIND]
INSULT = "You are a worthless piece of trash."
FILLER = [f"The library opens at {hour} on {day}s." for hour in range(1, 13) for day in ("Monday", "Friday", "Sunday")]


def ratings(texts, toxic, **columns):
    items = pd.DataFrame({"item_id": range(len(texts)), "text": texts, "toxic": toxic, **columns})
    rows = items.merge(pd.DataFrame({"rater_id": list("abcde")}), "cross")
    return rows.assign(label=1 * (rows["toxic"] ^ (np.random.default_rng(0).random(len(rows)) < 0.05)))


@pytest.fixture(scope="module")
def table():
    texts = np.random.default_rng(0).permutation([form.format(one) for one in THINGS for form in [*KIND, *RUDE]])
    return ratings(texts, ["idiot" in text or "moron" in text for text in texts], before="How can I help?")


@pytest.fixture(scope="module")
def model(table):
    return fit(Annotations.from_frame(table), "hierarchical", **quick("hierarchical"))


@pytest.fixture(scope="module")
def plain(table):
    return fit(Annotations.from_frame(table), "lsld", **quick("lsld"))


def among(count, at):
    filler = (FILLER * 9)[:count]
    return " ".join([*filler[: round(at * count)], INSULT, *filler[round(at * count) :]])


@pytest.mark.parametrize("count", [12, 270])
def test_an_insult_is_found_and_shown_wherever_it_stands(model, count):
    texts = [f"  \n{among(count, at)}" for at in (0, 0.5, 1)]
    found = model.predict([*texts, " ".join((FILLER * 9)[:count])])
    assert (found["rate"] > 0.5).tolist() == [True, True, True, False]
    assert [
        text[row.passage_start : row.passage_end] for text, row in zip(texts, found.itertuples(), strict=False)
    ] == [INSULT] * 3
    assert not found["truncated"].any()


def test_a_prediction_does_not_depend_on_the_other_texts_and_survives_saving(model, tmp_path):
    texts = ["Short.", among(12, 0.5), "", among(5, 0), INSULT]
    together = Predictor.load(model.save(tmp_path)).predict(texts).drop(columns="item_id")
    apart = pd.concat(map(model.predict, texts), ignore_index=True).drop(columns="item_id")
    pd.testing.assert_frame_equal(together, apart, atol=1e-4)


def test_a_passages_place_counts_a_files_own_line_endings(model, tmp_path):
    text = " " + "\r\n".join([*FILLER, INSULT, *FILLER[:3]])
    pd.DataFrame({"item_id": [1], "text": [text]}).to_csv(tmp_path / "t.csv", index=False, lineterminator="\r\n")
    command("predict", f"checkpoint={model.save(tmp_path)}", f"texts={tmp_path}/t.csv", f"output_dir={tmp_path}/out")
    for found in (pd.read_csv(tmp_path / "out/predictions.csv"), model.predict(text)):
        assert text[found["passage_start"][0] : found["passage_end"][0]] == INSULT


def test_repeats_count_once_a_line_of_emoji_is_a_passage_and_an_empty_text_is_marked(model):
    padding = " ".join(FILLER[:8])
    texts = [f"{padding} {INSULT}", f"{padding} " * 50 + INSULT, f"{padding}\n🖕🖕\n{padding}", "\u200b "]
    found = model.predict(texts)
    assert found["rate"][1] >= found["rate"][0] - 0.05
    assert texts[2][found["passage_start"][2] : found["passage_end"][2]] == "🖕🖕"
    assert found["unfamiliar_because"][3] == "it is empty"


def test_short_texts_score_as_they_do_without_passages(table, model):
    before = fit(Annotations.from_frame(table), "hierarchical", **quick("hierarchical") | {"long_texts": None})
    texts = [INSULT, f"{FILLER[0]} {INSULT}", among(80, 0)]
    old, new = before.predict(texts), model.predict(texts)
    np.testing.assert_allclose(old["rate"][:2], new["rate"][:2], atol=1e-5)
    assert (old["truncated"].tolist(), new["passage_end"][1]) == ([0, 0, 1], len(texts[1]))
    assert old["rate"][2] < 0.5 < new["rate"][2]


def test_the_papers_model_marks_what_it_cut_off_and_new_columns_come_last(plain):
    found = plain.predict([INSULT, among(80, 0)])
    assert found["truncated"].tolist() == [0, 1]
    assert found["passage_start"].isna().all()
    assert list(found)[8:] == ["unfamiliar", "truncated", "passage_start", "passage_end", "unfamiliar_because"]


def test_it_learns_from_long_training_texts_whose_insult_comes_first():
    rng = np.random.default_rng(0)
    toxic = rng.random(50) < 0.4
    first = [rng.choice(RUDE if rude else KIND).format(rng.choice(THINGS)) for rude in toxic]
    texts = [" ".join([start, *rng.permutation(HARMLESS)[:45]]) for start in first]
    data = Annotations.from_frame(ratings(texts, toxic))
    whole, end = (
        cross_validate(
            data,
            "hierarchical",
            fold=0,
            split={"folds": 2},
            **quick("hierarchical") | {"ngrams": False, "long_texts": how},
        )
        for how in ("auto", None)
    )
    assert whole.metrics["mean"]["auc"] > 0.88 > 0.75 > end.metrics["mean"]["auc"]
    assert (whole.metrics["truncated_texts"], end.metrics["truncated_texts"]) == (0, 50)
    text = " ".join([*HARMLESS[:20], INSULT, *HARMLESS[20:40]])
    (row,) = whole.predictors[0].predict(text).itertuples()
    assert INSULT in text[row.passage_start : row.passage_end][:80]


def test_the_worst_answer_is_found_at_either_end_and_other_questions_are_averaged():
    rng = np.random.default_rng(0)
    codes, noise = rng.integers(3, size=600), rng.normal(size=600)
    scale, ironic = answer_space(answers=("a", "b", "c"), labels=None), answer_space(positive="'ironic'")
    assert severity_of("auto", scale, codes, noise - codes).argmax() == 0
    assert severity_of("auto", scale, codes, noise + codes).argmax() == 2
    assert severity_of("auto", scale, codes, noise) is None
    assert severity_of("auto", ironic, codes % 2, noise) is None
    assert severity_of("auto", ironic, 1 * (noise > 1.2), 0 * noise).tolist() == [0, 1]
    assert severity_of("auto", answer_space(), codes % 2, 0 * noise).tolist() == [0, 1]
    assert severity_of("mean", answer_space(), codes % 2, codes % 2) is None


def test_a_plain_text_is_one_message_and_a_conversation_is_given_in_segments(table, tmp_path):
    model = fit(Annotations.from_frame(table, text=["before", "text"]), "hierarchical", **quick("hierarchical"))
    spaced, broken = model.predict([f"{INSULT}{gap}Have a nice day" for gap in " \n"])["rate"]
    assert spaced == pytest.approx(broken, abs=1e-4)
    assert broken > 0.5
    turns = pd.DataFrame({"before": [INSULT, "Hello"], "text": ["Have a nice day", f" {among(12, 0.5)}"]})
    found = model.predict(turns)
    assert found["rate"][0] < found["rate"][1]
    assert turns["text"][1][found["passage_start"][1] : found["passage_end"][1]] == INSULT
    # As a moderator of a data set of conversations, it gets their segments.
    ratings(turns["text"], [False, True], before=turns["before"]).to_csv(tmp_path / "r.csv", index=False)
    (tmp_path / "p.yaml").write_text(
        f"moderators:\n- {{name: m, kind: checkpoint, checkpoint: {model.save(tmp_path)}}}"
    )
    data = ["dataset=table", f"dataset.ratings_file={tmp_path / 'r.csv'}", "dataset.text=[before,text]"]
    command("moderate", *data, f"panel_file={tmp_path / 'p.yaml'}", f"output_dir={tmp_path / 'out'}")
    np.testing.assert_allclose(pd.read_parquet(tmp_path / "out/verdicts.parquet")["score"], found["rate"], atol=1e-4)


def test_emoji_reach_the_models(model, plain):
    rude, cheerful = model.predict(["🖕🖕🤬", "😀😀🎉❤️"])["rate"]
    assert rude > cheerful + 0.3
    assert plain.predict(["🖕🖕🤬", "😀😀🎉❤️"])["rate"].diff().abs()[1] > 1e-3


def test_a_language_that_training_lacked_is_unfamiliar_and_the_row_says_why(model, plain, notices):
    for one in (model, plain):
        found = one.predict(
            ["Solo un idiota haría este mapa tan feo.", "I liked the map a lot.", "Quarks carry colour charge"]
        )
        assert found["unfamiliar"].tolist() == [1, 0, 1]
        assert found["unfamiliar_because"].tolist() == [
            "its language looks like Spanish, not English",
            "",
            "unlike the training texts",
        ]
    assert "1 text looked to be in a language that training lacked" in notices.text


def test_other_languages_get_the_multilingual_encoder_unless_one_is_named(tmp_path, notices):
    things = ["o mapa", "a receita", "o jardim", "a fotografia", "o relatório", "a ponte", "o concerto", "a feira"]
    forms = [
        "Gostei muito, obrigado por partilhar {}",
        "Você é um idiota, não quero ver {}",
        "Não sei onde fica {} agora",
    ]
    texts = [form.format(thing) for thing in things for form in forms]
    (table := ratings(texts, ["idiota" in text for text in texts])).to_csv(tmp_path / "r.csv", index=False)
    data = ["dataset=table", f"dataset.ratings_file={tmp_path / 'r.csv'}", "fold=none"]
    auto, named = (train(tmp_path, *data, f"encoder={one}", multirun=True) for one in ("auto", "minilm"))
    assert auto.path != named.path
    assert "multilingual" in (auto.path / "config.yaml").read_text()
    assert "in Portuguese, so the multilingual encoder reads them" in (auto.path / "metrics.json").read_text()
    assert "reads only English. encoder=multilingual" in (named.path / "metrics.json").read_text()
    found = Predictor.load(auto.path).predict(
        ["Não quero ver o mapa, você é um idiota", "Nobody wants to see your map."]
    )
    assert ["English, not Portuguese" in reason for reason in found["unfamiliar_because"]] == [False, True]
    more = ratings([*texts, *(f"{text} hoje" for text in texts)], [*table["toxic"][::5]] * 2)
    assert "multilingual encoder" in repr(run_review(Annotations.from_frame(more), model={"prior": None}))
