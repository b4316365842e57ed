"""Judges' scores, unfamiliar texts, and new raters."""

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad
from scipy.special import expit, logit
from scipy.stats import norm

from lsld_lightning import Annotations, InputError, Predictor, cross_validate, fit
from lsld_lightning.data.answer_space import answer_space
from lsld_lightning.models.core.checkpoint import Checkpoint
from lsld_lightning.models.core.newcomers import Newcomers
from lsld_lightning.stats.links import PROBIT
from tests.support import command, quick, scale_table

TABLE = scale_table()
TEXTS = TABLE.drop_duplicates("item_id")[["item_id", "text"]]
WORDS = {"positive": ["bad"], "negative": ["ok"]}


@pytest.fixture(scope="module")
def predictor():
    table = TABLE.assign(label=np.where(TABLE["label"] > 3, "bad", "ok"))
    return fit(Annotations.from_frame(table, descriptors=["region"], **WORDS), "hierarchical", **quick("hierarchical"))


def test_a_judges_scores_become_calibrated_rates(tmp_path):
    rng = np.random.default_rng(0)
    items = pd.DataFrame({"item_id": range(150), "text": "Remark", "level": rng.normal(0, 2, 150)})
    items["text"] += rng.permutation(150).astype(str)
    table = items.merge(pd.DataFrame({"rater_id": range(8)}), "cross")
    data = Annotations.from_frame(table.assign(label=rng.random(len(table)) < expit(table["level"])))

    def verdicts(item_ids, level):  # the good judge is far too sure of itself, and the other knows nothing
        judges = {"good": expit(2 * np.asarray(level) + 1), "useless": np.resize([5.0, 70, 30], len(level))}
        return pd.concat(
            pd.DataFrame({"item_id": item_ids, "judge": name, "score": score, "verdict": 1})
            for name, score in judges.items()
        )

    verdicts(items["item_id"], items["level"]).to_csv(tmp_path / "v.csv", index=False)
    result = cross_validate(
        data, "hierarchical", fold=0, **quick("hierarchical") | {"scores": [str(tmp_path / "v.csv")]}
    )
    assert result.metrics["mean"]["item_correlation"] > 0.8
    loaded, new = Predictor.load(result.predictors[0].save(tmp_path)), verdicts(range(3), [-2, 0, 2])
    np.testing.assert_allclose(loaded.predict(["Remark"] * 3, scores=new)["rate"], expit([-2, 0, 2]), atol=0.12)
    for scores, message in [
        (None, "judges 'good', 'useless'.*scores="),
        (new[:3], "no scores by 'useless'"),
        (new[new["item_id"] < 2], "for 1 of 3 items"),
    ]:
        with pytest.raises(InputError, match=message):
            loaded.predict(["Remark"] * 3, scores=scores)


def test_an_unfamiliar_text_is_marked_and_gets_a_wider_interval(predictor):
    texts = [
        "It misses the point. (77)",
        "Photosynthesis turns carbon dioxide and water into sugar.",
        TEXTS["text"].iloc[0],
    ]
    rows = predictor.predict(texts, seats=200)
    assert rows["unfamiliar"].tolist() == [0, 1, 0]
    trained = predictor._checkpoint.lead
    usual = Predictor(Checkpoint({"label": type(trained)(trained.model, trained.card)})).predict(texts, seats=200)
    assert usual["unfamiliar"].isna().all()
    assert rows["rate"].tolist() == usual["rate"].tolist()
    assert (rows.eval("high - low") > usual.eval("high - low") + 0.02).tolist() == [False, True, False]


def test_a_newcomers_strictness_against_an_integral():
    p, labels = np.array([0.2, 0.5, 0.7, 0.1]), np.array([1, 1, 0, 1])
    people, answers = pd.DataFrame({"rater_id": ["a", "silent"]}), np.column_stack([1 - p, p])
    found = Newcomers.fit(answer_space(), people, np.zeros(4, int), labels, answers)
    odds = np.sqrt(1 + PROBIT * found.spread**2) * logit(p)

    def moment(power):
        return quad(
            lambda u: u**power * norm.pdf(u, 0, found.spread) * np.abs(1 - labels - expit(odds + u)).prod(), -9, 9
        )[0]

    assert found.mean[0][0] == pytest.approx(moment(1) / moment(0), abs=1e-4)
    np.testing.assert_allclose(found.adjusted(answer_space(), answers, np.ones(4, int)), answers, atol=1e-4)


def test_a_few_labels_adapt_a_model_to_new_people(predictor, tmp_path):
    ratings = pd.concat(
        [TEXTS[:20].assign(rater_id="strict", label="bad"), TEXTS[:20].assign(rater_id="rater-1", label="ok")]
    )
    adapted, text = predictor.adapt(ratings), "It is rather dull."
    rates = adapted.predict(text).set_index("group")["rate"]
    assert rates["strict"] - 0.2 > predictor.predict(text)["rate"][0] > rates["rater-1"] + 0.15
    assert rates["all"] == pytest.approx(rates[["strict", "rater-1"]].mean())
    pd.testing.assert_frame_equal(
        Predictor.load(adapted.save(tmp_path / "adapted")).predict(text), adapted.predict(text)
    )
    ratings.replace({"bad": 1, "ok": 0}).to_csv(tmp_path / "r.csv", index=False)
    pd.DataFrame({"item_id": [0], "text": [text]}).to_csv(tmp_path / "t.csv", index=False)
    files = f"checkpoint={predictor.save(tmp_path)}", f"texts={tmp_path}/t.csv", f"ratings={tmp_path}/r.csv"
    command("predict", *files, f"output_dir={tmp_path}/out")
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out/predictions.csv")["rate"], rates)
    with pytest.raises(InputError, match=r"'rude'.*as the training data did"):
        predictor.adapt(ratings.replace("bad", "rude"))


@pytest.mark.parametrize("kind", ["scale", "classes"])
def test_any_model_adapts_on_any_answers(kind):
    usual = fit(Annotations.from_frame(TABLE, **{kind: [1, 2, 3, 4, 5]}), "constant")
    rows = usual.adapt(TEXTS[:30].assign(rater_id="new", label=1)).predict("Any")
    assert rows["p_1"][1] > usual.predict("Any")["p_1"][0] + 0.3
    np.testing.assert_allclose(rows.filter(regex="^p_").sum(axis=1), 1)


def test_half_of_an_emoji_is_refused_wherever_a_table_is_taken(predictor):
    cut = pd.DataFrame({"item_id": ["a"], "rater_id": "r", "text": ["So good \ud83d"], "label": 1}, dtype=object)
    for call in (
        lambda: predictor.predict(cut["text"][0]),
        lambda: predictor.predict(cut),
        lambda: predictor.predict("Whole", population=cut),
        lambda: predictor.adapt(cut),
        lambda: Annotations.from_frame(cut),
    ):
        with pytest.raises(InputError, match=r"So good \\ud83d' ends in half of a character"):
            call()
