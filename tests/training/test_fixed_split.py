import numpy as np
import pandas as pd
import pytest

from lsld_lightning import Annotations, InputError, cross_validate, fit, load_dataset
from tests.support import command, quick, scale_table

SCALE = {"scale": [1, 2, 3, 4, 5], "threshold": 4}


@pytest.fixture
def table():
    rows = scale_table(items=50, per_item=5)
    number = rows["item_id"].str[5:].astype(int)
    side = np.select([number < 30, number < 40], ["Train", "validation"], "test")
    return rows.assign(side=side)


def run(table, model="constant", **settings):
    return cross_validate(Annotations.from_frame(table, split="side", **SCALE), model, **quick(model) | settings)


def test_train_trains_dev_chooses_and_test_does_neither(table):
    result, toxic = run(table), table["label"] >= 4
    assert [fold["fold"] for fold in result.metrics["folds"]] == [0]
    assert set(result.predictions["item_id"]) == set(table.loc[table["side"] == "test", "item_id"])
    np.testing.assert_allclose(result.predictions["probability"], toxic[table["side"] == "Train"].mean(), atol=1e-6)
    both = run(table, split={"train_on_dev": True}).predictions["probability"]
    np.testing.assert_allclose(both, toxic[table["side"] != "test"].mean(), atol=1e-6)

    def flipped(side):
        return run(table.assign(label=table["label"].mask(table["side"] == side, 6 - table["label"])), "single_task")

    usual = run(table, "single_task")
    np.testing.assert_array_equal(flipped("test").predictions["p_1"], usual.predictions["p_1"])
    assert flipped("validation").metrics["folds"][0]["chosen"] != usual.metrics["folds"][0]["chosen"]


@pytest.mark.parametrize("model", ["hierarchical", "lsld"])
def test_a_test_text_that_is_also_in_train_can_not_be_recalled(table, model):
    copy = table[table["side"] == "test"].assign(side="train")
    copy = copy.assign(item_id="copy of " + copy["item_id"], text=copy["text"].str.upper())
    result = run(pd.concat([table, copy]), model)
    assert "is also in train or dev, where split=fixed leaves the copies out: 10" in result.metrics["data"]
    pd.testing.assert_frame_equal(result.predictions, run(table, model).predictions)


def test_test_items_without_labels_get_predictions_only(table):
    hidden = table["item_id"].isin(["item-48", "item-49"])
    table = table.astype({"label": object})
    partly = table.assign(
        label=table["label"].mask(hidden), rater_id=table["rater_id"].mask(table["item_id"] == "item-49")
    )
    result, without = run(partly, "constant_by_rater"), run(table[~hidden], "constant_by_rater")
    assert result.metrics["mean"] == without.metrics["mean"]
    extra = result.predictions[result.predictions["answer"].isna()]
    assert extra.groupby("item_id")["rater_id"].agg(["size", "count"]).to_numpy().tolist() == [[5, 5], [1, 0]]
    np.testing.assert_allclose(extra.filter(regex="^p_").sum(axis=1), 1)
    np.testing.assert_allclose(extra["p_4"] + extra["p_5"], extra["probability"])


def test_files_named_for_their_side_and_a_test_file_of_texts_alone(table, tmp_path, capsys):
    for side, rows in table.groupby("side"):
        columns = ["item_id", "text"] if side == "test" else ["item_id", "rater_id", "text", "label"]
        rows[columns].drop_duplicates().to_csv(tmp_path / f"{side}.csv", index=False)
    files = f"dataset.ratings_file=[{','.join(map(str, tmp_path.glob('*.csv')))}]"
    settings = "dataset=table", files, "dataset.threshold=4", "model=constant", "logger=csv"
    command("train", *settings, f"output_dir={tmp_path / 'run'}")
    assert "The test items have no labels" in capsys.readouterr().out
    predictions = pd.read_parquet(tmp_path / "run/predictions.parquet")
    assert (len(predictions), predictions["label"].count(), predictions["probability"].count()) == (10, 0, 10)


def test_without_dev_a_part_of_train_chooses_and_fit_learns_from_everything(table):
    merged = table.replace("validation", "train")
    toxic = table["label"] >= 4
    np.testing.assert_allclose(run(merged).predictions["probability"], toxic[table["side"] != "test"].mean(), atol=1e-6)
    predictor = fit(Annotations.from_frame(table, split="side", **SCALE), "constant")
    assert predictor.predict("Any text")["rate"][0] == pytest.approx(toxic.mean())


def test_faults(table):
    for bad, message in [
        (table.replace("test", "holdout"), "'side' has 'holdout'. Write train, dev or test"),
        (
            table.assign(side=table["side"].mask(table.index == 1, "test")),
            "row 1: item 'item-0' is in both train and test",
        ),
        (table.replace("test", "dev"), "has no test items"),
        (table.replace("Train", "dev"), "no labelled train item"),
    ]:
        with pytest.raises(InputError, match=message):
            run(bad)
    with pytest.raises(InputError, match=r"has no split of its own.*dataset.split="):
        cross_validate(load_dataset("demo", n_items=20), "constant", split="fixed")
    assert len(run(table, split="shuffled").metrics["folds"]) == 5
