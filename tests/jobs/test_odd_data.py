"""Small and lopsided data sets go all the way from a file to a report, a prediction and an audit."""

import numpy as np
import pandas as pd
import pytest

from lsld_lightning import Predictor
from tests.support import command, train


def table(items, raters, each):
    rng = np.random.default_rng(0)
    rows = [(item, rater) for item in range(items) for rater in rng.choice(raters, each, replace=False)]
    frame = pd.DataFrame(rows, columns=["item_id", "rater_id"])
    frame["text"], frame["label"] = "Remark " + frame["item_id"].astype(str), np.arange(len(frame)) % 2
    return frame.assign(side=frame["rater_id"] % 2, age=20 + frame["rater_id"])


CASES = {
    "five items": (table(5, 3, 2), []),
    "one rating an item": (table(15, 15, 1), []),
    "one rater": (table(10, 1, 1), []),
    "anonymous": (table(10, 6, 4), ["dataset.rater=null"]),
    "no descriptors": (table(10, 6, 4), ["dataset.rater=null", "dataset.descriptors=[]", "dataset.continuous=[]"]),
    "repeated texts": (table(10, 6, 4).assign(text=lambda rows: rows["item_id"] % 5), []),
    "sorted by label": (table(10, 6, 4).assign(label=lambda rows: rows["item_id"] < 2), []),
    "descriptors only in the test fold": (
        table(10, 40, 2).assign(
            rater_id=range(20), side=lambda rows: rows["side"].where(rows.index < 4), age=lambda rows: rows["side"] + 30
        ),
        [],
    ),
    "an item of abstentions": (
        table(10, 6, 4).assign(label=lambda rows: rows["label"].where(rows["item_id"] != 1)),
        [],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_odd_data(tmp_path, case):
    rows, more = CASES[case]
    rows.to_csv(tmp_path / "r.csv", index=False)
    data = ["dataset=table", f"dataset.ratings_file={tmp_path}/r.csv", "dataset.descriptors=[side]"]
    data += ["dataset.continuous=[age]", *more]
    for model in ["lsld", "hierarchical", *([] if more else ["multi_task_demo"])]:
        folder = train(tmp_path / "runs" / model, *data, "fold=0", model=model)
        assert folder.table("predictions")["probability"].between(0, 1).all()
        found = Predictor.load(folder.checkpoint(0)).predict(["New", ""], by=None if len(more) > 1 else "age")
        assert found[["rate", "low", "high"]].notna().all(axis=None)
    if case in ("repeated texts", "an item of abstentions", "five items", "no descriptors"):
        return  # their pages would show nothing that the others' don't, and drawing is slow
    command("report", f"runs={tmp_path}/runs")
    pd.DataFrame({"item_id": range(5), "always": 1, "never": 0, "silent": None}).to_csv(tmp_path / "v.csv", index=False)
    command("audit", *data, f"verdicts={tmp_path}/v.csv", "permutations=5", f"output_dir={tmp_path}")
    assert "decides the fate of 100% of items" in (tmp_path / "report.html").read_text()
    for page in ("runs/report.html", "report.html"):
        assert " nan" not in (tmp_path / page).read_text()
