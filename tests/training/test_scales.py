"""Every model on a scale and on classes, from the table to the prediction."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cityblock
from scipy.stats import entropy, wasserstein_distance

from lsld_lightning import Annotations, InputError, Predictor, cross_validate, fit
from lsld_lightning.evaluation import lewidi
from tests.support import QUICK, command, quick, scale_table

SCALE = [1, 2, 3, 4, 5]
TABLE = scale_table()
WORDS = ["fine", "meh", "rude", "vile", "awful"]


def read(table=TABLE, **settings):
    return Annotations.from_frame(table, descriptors=["region"], **settings)


def run(data, model, **settings):
    return cross_validate(data, model, fold=3, **quick(model) | settings)


@pytest.mark.parametrize("kind", ["scale", "classes"])
@pytest.mark.parametrize("model", QUICK)
def test_every_model_learns_saves_and_predicts(tmp_path, model, kind):
    table = TABLE[:80:2] if model == "irpm_reduced" else TABLE
    table, answers = (table, SCALE) if kind == "scale" else (table.assign(label=table["label"].clip(2, 4)), [3, 2, 4])
    result, columns = run(read(table, **{kind: answers}), model), [f"p_{answer}" for answer in answers]
    assert list(result.predictions) == ["item_id", "rater_id", "fold", "answer", *columns]
    np.testing.assert_allclose(result.predictions[columns].sum(axis=1), 1)
    scores = result.metrics["mean"]
    if not model.startswith(("constant", "irpm")):
        shares = result.predictions.assign(top=result.predictions["answer"] == str(answers[-1])).groupby("item_id")
        assert shares["top"].mean().corr(shares[columns[-1]].mean()) > 0.7
        # With classes it is a mean over them, and the middle one's share says little about a text.
        assert scores["item_correlation"] > (0.8 if kind == "scale" else 0.3)
    if model.startswith("hierarchical"):
        assert scores["log_loss"] < scores["base_rate_log_loss"] - 0.1
    asked = {"texts": ["Your poem is rubbish, like you.", "Your map is a delight."], "by": "region"}
    rows = Predictor.load(result.predictors[3].save(tmp_path)).predict(**asked)
    pd.testing.assert_frame_equal(rows, result.predictors[3].predict(**asked))
    assert rows["group"].tolist() == ["all", "Centre", "North", "South"] * 2
    np.testing.assert_allclose(rows[columns].sum(axis=1), 1)
    assert (rows.filter(like="low_").to_numpy() < rows.filter(like="high_").to_numpy()).any(axis=1).all()


@pytest.mark.parametrize("model", ["lsld", "hierarchical", "multi_task_demo", "single_task", "constant_by_rater"])
def test_two_answers_are_the_binary_case(model):
    table = TABLE.assign(label=np.where(TABLE["label"] > 3, "bad", "ok"))
    plain, scale = (
        run(read(table, **settings), model)
        for settings in ({"positive": ["bad"], "negative": ["ok"]}, {"scale": ["ok", "bad"], "threshold": "bad"})
    )
    np.testing.assert_allclose(scale.predictions["p_bad"], plain.predictions["probability"], atol=1e-9)
    assert plain.metrics["mean"] == pytest.approx({key: scale.metrics["mean"][key] for key in plain.metrics["mean"]})


def test_the_measures_against_scipy_and_by_hand():
    result = run(read(scale=SCALE, threshold=4), "hierarchical_raters")
    rows, found = result.predictions.astype({"answer": int}), []
    np.testing.assert_allclose(rows["probability"], rows["p_4"] + rows["p_5"])
    assert (rows["label"] == (rows["answer"] >= 4)).all()
    for _, own in rows.groupby("item_id"):
        each = own.filter(regex="^p_").to_numpy()
        t, p = ([1 - share, share] for share in own[["label", "probability"]].mean())
        medians = [next(point for point in SCALE if row[:point].sum() >= 0.5) for row in each]
        found.append(
            {
                "soft_cross_entropy": entropy(t) + entropy(t, p),
                "manhattan": cityblock(t, p),
                "wasserstein": wasserstein_distance(own["answer"], SCALE, v_weights=each.mean(0)),
                "error_rate": (own["probability"].round() != own["label"]).mean(),
                "absolute_distance": (own["answer"] - medians).abs().mean() / 5,
            }
        )
    for key, expected in pd.DataFrame(found).mean().items():
        assert result.metrics["mean"][key] == pytest.approx(expected, abs=1e-6), key
    assert lewidi.soft_cross_entropy(np.array([[1.0, 0]]), np.array([[0.0, 1]]))[0] == pytest.approx(-np.log(1.001e-9))
    assert lewidi.absolute_distance(np.array([0, 0, 1]), np.array([0, 5, 2]), np.array([2, 2, 2]), 6).tolist() == [
        2.5 / 6,
        0,
    ]


@pytest.mark.parametrize("model", ["hierarchical", "single_task"])
def test_each_answers_interval_covers(model):
    table = scale_table(items=400, raters=80, per_item=20)
    train = table["item_id"].str[5:].astype(int) < 250
    test = table[~train]
    rows = fit(read(table[train], scale=SCALE), model, **quick(model)).predict(test.drop_duplicates("item_id"))
    observed = pd.crosstab(test["item_id"], test["label"], normalize="index").loc[rows["item_id"]].to_numpy()
    low, high = (rows.filter(like=end).to_numpy() for end in ("low_", "high_"))
    assert ((low <= observed) & (observed <= high)).mean() == pytest.approx(0.91, abs=0.05)


def test_rater_effects_learn_who_keeps_to_the_ends():
    table = scale_table(items=150, raters=10)
    extreme = table["rater_id"].isin(["rater-0", "rater-1"])
    table["label"] = table["label"].mask(extreme, table["label"].replace({2: 1, 4: 5}))
    rows = run(read(table, scale=SCALE), "hierarchical_raters").predictions
    near = (rows["p_2"] + rows["p_4"]).groupby(rows["rater_id"].isin(["rater-0", "rater-1"])).mean()
    assert near[True] < 0.4 * near[False]


def test_a_pair_is_judged_by_how_alike_its_texts_are():
    rng, words = np.random.default_rng(0), ["river", "violin", "tax", "rocket", "bread", "chess", "storm", "nurse"]
    first = [" ".join(rng.choice(words, 2, replace=False)) + f" {number}" for number in range(70)]
    same = rng.random(70) < 0.5
    items = pd.DataFrame(
        {"item_id": range(70), "a": first, "b": np.where(same, first, np.roll(first, 1)), "same": same}
    )
    table = items.merge(pd.DataFrame({"rater_id": list("xyz")}), "cross")
    table["label"] = 1 + 3 * table["same"] + rng.integers(2, size=len(table))
    result = run(Annotations.from_frame(table, text=["a", "b"], scale=SCALE), "hierarchical")
    assert result.metrics["mean"]["item_correlation"] > 0.9
    rows = result.predictors[3].predict(["red wine\nred wine", "red wine\nfast car"])
    assert rows["mean_answer"][0] > 4 > 2 > rows["mean_answer"][1]
    with pytest.raises(InputError, match="compares two texts"):
        result.predictors[3].predict("red wine")


def test_a_class_on_neither_side_is_learnt_and_left_out_of_the_binary_question():
    table = TABLE.assign(label=TABLE["label"].map({1: "No", 2: "No", 3: "Unsure", 4: "Yes", 5: "Yes"}))
    sides = {"positive": ["Yes"], "negative": ["No"], "abstain": ["Unsure"]}
    binary, result = (
        run(read(table, **sides, **more), "constant") for more in ({}, {"classes": ["No", "Unsure", "Yes"]})
    )
    assert (result.predictions["label"].isna() == (result.predictions["answer"] == "Unsure")).all()
    for key in ("log_loss", "crps", "soft_cross_entropy", "error_rate"):
        assert result.metrics["mean"][key] == pytest.approx(binary.metrics["mean"][key], abs=1e-6)


def test_reading_a_scale():
    typed = TABLE.assign(label=TABLE["label"].map(dict(enumerate([" Fine", "MEH", "rude.", "vile", "?"], 1))))
    data = read(typed, scale=WORDS, threshold="Rude", abstain=["?"])
    assert data.labelled["answer"].tolist() == (TABLE["label"][TABLE["label"] < 5] - 1).tolist()
    assert (data.labelled["label"] == (data.labelled["answer"] >= 2)).all()
    assert read(TABLE.assign(label=TABLE["label"].map("{:+.1f}".format)), scale=SCALE, threshold=3.5).space.labels == (
        0,
        0,
        0,
        1,
        1,
    )
    assert read(scale=SCALE[::-1], threshold=2).space.labels == (0, 0, 0, 1, 1)
    for settings, message in [
        ({"scale": SCALE[:4]}, r"row \d+: '5' \(\d+\). Add each to dataset.scale"),
        ({"scale": [1, 3, 2, 4, 5]}, "out of order"),
        ({"scale": [1, 1.0]}, "each answer once"),
        ({"scale": range(101)}, "the limit of 30"),
        ({"scale": SCALE, "classes": SCALE}, "either ordered or not"),
        ({"scale": SCALE, "threshold": 1}, "on one side"),
        ({"scale": SCALE, "threshold": "high"}, "not on the scale"),
        ({"scale": SCALE, "positive": [6]}, "must be in dataset.scale"),
        ({"classes": SCALE, "threshold": 3}, "no order"),
        ({"threshold": "rude"}, "dataset.scale="),
    ]:
        with pytest.raises(InputError, match=message):
            read(**settings)


def test_the_commands_on_a_scale(tmp_path):
    TABLE.assign(label=TABLE["label"].map(dict(enumerate(["<b>", *WORDS[1:]], 1)))).to_csv(
        tmp_path / "t.csv", index=False
    )
    data = f"dataset.ratings_file={tmp_path / 't.csv'}", f"dataset.scale=['<b>',{','.join(WORDS[1:])}]"
    command("train", "dataset=table", *data, "model=constant_by_rater", "fold=0", f"output_dir={tmp_path}/run")
    page = (tmp_path / "run/report.html").read_text()
    assert "Calibration at each cut" in page
    assert "&lt;b&gt;" in page
    assert "<b>" not in page
    logged = b"".join(path.read_bytes() for path in tmp_path.glob("run/wandb/offline-*/*.wandb"))
    assert all(name in logged for name in (b"answer_distribution", b"cut_calibration", b"test/wasserstein"))
    for _ in range(2):  # the second run must know the first one's file for its own
        command("predict", f"checkpoint={tmp_path}/run/fold_0", f"texts={tmp_path}/t.csv", f"output_dir={tmp_path}/p")
    assert list(pd.read_csv(tmp_path / "p/predictions.csv").drop(columns="unfamiliar"))[:6] == [
        "item_id",
        "group",
        "seen",
        "answer",
        "mean_answer",
        "p_<b>",
    ]
