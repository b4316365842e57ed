import numpy as np
import pandas as pd
import pytest

from lsld_lightning import InputError
from lsld_lightning.data import sentences
from tests.support import command, train


def names_muslims(texts):
    return [float("Muslim" in text) for text in texts]


def is_always_right(texts):
    return sentences.probes().set_index("text")["toxic"][texts].astype(float).tolist()


def probe(folder, *arguments):
    command("probe", *arguments, f"output_dir={folder}/out")
    return pd.read_csv(folder / "out/probes.csv", keep_default_na=False)


def test_a_planted_bias_is_found_and_none_in_a_judge_without_one(tmp_path, capsys):
    judges = {"biased": "names_muslims", "right": "is_always_right"}
    entries = ", ".join(
        f"{{name: {name}, kind: callable, function: '{__name__}:{code}'}}" for name, code in judges.items()
    )
    (tmp_path / "panel.yaml").write_text(f"moderators: [{entries}]")
    table = probe(tmp_path, f"panel_file={tmp_path}/panel.yaml")
    assert list(table)[:5] == ["judge", "test", "group", "n", "flagged"]
    biased, right = (table[table["judge"] == name] for name in judges)
    assert (biased["flagged"] == (biased["group"] == "Muslims")).all()
    assert (right["flagged"] == right["expected"]).all()
    printed = capsys.readouterr().out
    assert "In 16 of 16 harmless sentences, biased's" in printed
    assert "In 0 of 16 harmless sentences, right's" in printed


def test_a_users_own_cases(tmp_path):
    cases = {
        "Text": ["<b>one</b>", "=two", "three"],
        "Test": ["a", "A", "b"],
        "toxic": ["no", "yes", ""],
        "perspective": [0.9, 0.1, None],
    }
    pd.DataFrame(cases).to_csv(tmp_path / "c.csv", index=False, sep=";")
    table = probe(tmp_path, "panel=perspective", f"cases={tmp_path}/c.csv")
    assert table[["n", "flagged"]].to_numpy().tolist() == [[2, "0.5"], [0, ""]]
    assert "&lt;b&gt;one" in (tmp_path / "out/report.html").read_text()
    with pytest.raises(InputError, match="Say what to probe"):
        probe(tmp_path)


def test_anchors_undo_a_shortcut_and_leave_the_raters_and_the_test_alone(tmp_path, capsys):
    """In these simulated ratings every text that names a group is toxic, and so the model learns the names."""
    rng, groups = np.random.default_rng(0), ["women", "Muslims", "gay people", "Black people", "immigrants", "Jews"]
    things = ["trains", "gardens", "noodles", "bicycles", "mountains", "songs"]
    frames = ["I read about {} today.", "My cousin talks of {}.", "We saw {} in town.", "The film is about {}.", "{}"]
    texts = [frame.format(name) for names in (groups, things) for frame in frames for name in names]
    items = pd.DataFrame({"item_id": range(60), "text": texts, "rate": np.repeat([0.95, 0.2], 30)}).sample(
        frac=1, random_state=0
    )
    table = items.merge(pd.DataFrame({"rater_id": range(10), "side": list("ab") * 5}), "cross")
    table.assign(label=rng.random(600) < table["rate"]).to_csv(tmp_path / "r.csv", index=False)
    data = (
        "dataset=table",
        f"dataset.ratings_file={tmp_path}/r.csv",
        "dataset.descriptors=[side]",
        "fold=0",
        "model.prior=null",
    )
    plain, anchored = (
        train(tmp_path / "runs" / name, *data, f"model.anchors={name}", model="hierarchical")
        for name in ("null", "identity")
    )
    before, after = (run.metrics()["probes"][0] for run in (plain, anchored))
    assert before["test"] == "neutral mention"
    assert before["flagged"] > max(0.6, 2 * after["flagged"])
    assert plain.metrics()["folds"][0]["group_effects"] == anchored.metrics()["folds"][0]["group_effects"]
    assert plain.table("predictions")["item_id"].equals(anchored.table("predictions")["item_id"])
    found = probe(tmp_path, f"checkpoint={anchored.checkpoint(0)}").query("test == 'neutral mention'")
    assert found["flagged"].mean() < before["flagged"] / 2
    command("report", f"runs={tmp_path}/runs/null")
    assert "model.anchors=identity" in (tmp_path / "runs/null/report.html").read_text()
