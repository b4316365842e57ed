import numpy as np
import pandas as pd
import pytest

from lsld_lightning import Annotations, Predictor, cross_validate
from lsld_lightning.training.adapter_tuning import AdaptedEncoder
from tests.support import quick, scale_table, train

TUNING = {"fine_tune": True, "parts": 2, "batch_size": 8, "rank": 4, "learning_rate": 3e-3}


def test_the_model_sees_only_out_of_sample_scores(tmp_path):
    """The labels are noise, which an encoder can learn by heart. Trusting it gives confident errors."""
    rng = np.random.default_rng(0)
    items = pd.DataFrame({"item_id": range(60), "label": rng.integers(2, size=60)})
    items["text"] = [f"code {number}" for number in rng.permutation(1000)[:60]]
    data = Annotations.from_frame(items.merge(pd.DataFrame({"rater_id": list("abcde")}), "cross"))
    settings = quick("hierarchical") | {"prior": None, "encoder": TUNING | {"epochs": 10}}
    result = cross_validate(data, "hierarchical", fold=0, **settings)
    tuned, learnt = result.predictors[0]._checkpoint.lead.model.context.encoder.tuned, items[12:]
    own = tuned.adapters[0].scores(tuned.adapters[0].states(learnt["text"].tolist()))[:, 0]
    assert ((own > 0) == learnt["label"])[tuned.part == 1].mean() > 0.85
    assert ((tuned.scores(learnt["text"].tolist())[:, 0] > 0) == learnt["label"]).mean() < 0.7
    assert result.metrics["mean"]["log_loss"] < np.log(2) + 0.1
    loaded = Predictor.load(result.predictors[0].save(tmp_path))
    pd.testing.assert_frame_equal(loaded.predict("code 5"), result.predictors[0].predict("code 5"))


def test_it_feeds_any_model_on_a_scale_in_mixed_precision():
    data, settings = Annotations.from_frame(scale_table(), scale=[1, 2, 3, 4, 5]), quick("single_task")
    tuned = cross_validate(
        data, "single_task", fold=0, encoder=TUNING | {"epochs": 1}, trainer={"precision": "bf16-mixed"}, **settings
    )
    assert tuned.metrics["mean"]["item_correlation"] > 0.7
    assert tuned.predictors[0]._checkpoint.lead.model.context.width == 384 + 4


def test_an_interrupted_fine_tuning_resumes_to_the_same_result(tmp_path, monkeypatch, notices):
    tuning = [f"encoder.{key}={value}" for key, value in (TUNING | {"epochs": 1, "checkpoint_every": 2}).items()]
    whole = train(tmp_path / "whole", "fold=0", *tuning, model="single_task").table("predictions")
    steps, step = [], AdaptedEncoder.training_step

    def failing(self, *batch):
        steps.append(self.global_step)
        if len(steps) == 3:
            raise KeyboardInterrupt
        return step(self, *batch)

    monkeypatch.setattr(AdaptedEncoder, "training_step", failing)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "cut", "fold=0", *tuning, model="single_task")
    resumed = train(tmp_path / "cut", "fold=0", *tuning, model="single_task").table("predictions")
    assert "Resuming from" in notices.text
    assert steps[:4] == [0, 1, 2, 2]
    pd.testing.assert_frame_equal(resumed, whole)
