"""An exported folder, as transformers alone reads it."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
from huggingface_hub import ModelCard
from safetensors.numpy import load_file
from transformers import AutoModel, AutoModelForSequenceClassification, BertConfig, DistilBertConfig, MPNetConfig

from lsld_lightning import Annotations, InputError, Predictor, fit
from lsld_lightning.exporting.narrowing import feed_forward_layers, narrow
from lsld_lightning.exporting.teacher import Teacher
from lsld_lightning.models.core.checkpoint import Checkpoint
from tests.support import command, questions_table, run_script, scale_table, train

MARKUP = "<b>South|*"
NEW = ["Honestly, your song is a mess, you fool."]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """One group has a rater from each of the others, and is too small."""
    folder, table = tmp_path_factory.mktemp("run"), scale_table(items=150, raters=48, shift=1.5)
    rater = table.groupby("region")["rater_id"].rank(method="dense")
    table = table.assign(region=table["region"].replace("South", MARKUP).mask(rater == 1, "Tinytown"))
    table.assign(rater_id="person-" + table["rater_id"]).to_csv(folder / "ratings.csv", index=False)
    data = "dataset=table", f"dataset.ratings_file={folder}/ratings.csv", "dataset.descriptors=[region]"
    data += "dataset.scale=[1,2,3,4,5]", "dataset.threshold=4", "split.folds=2", "fold=0"
    return train(folder / "run", *data, model="hierarchical").path


def test_transformers_alone_loads_it_and_it_holds_nobody(run, tmp_path, capsys):
    command("export", f"checkpoint={run}/fold_0", "student.texts=300", "student.epochs=0", f"output_dir={tmp_path}")
    new = scale_table(seed=5)["text"].drop_duplicates().str.replace("(", "(1").tolist()
    script = f"""
import json, sys
sys.modules["lsld_lightning"] = None
from transformers import pipeline
classify = pipeline("text-classification", model={str(tmp_path)!r}, top_k=None, truncation=True)
print(json.dumps(classify({[*new, "long " * 2000, chr(0x1F595), chr(0x1F389)]!r})))"""
    found = pd.DataFrame([{one["label"]: one["score"] for one in own} for own in json.loads(run_script(script))])
    expected = Predictor.load(run / "fold_0").predict(new, by="region").pivot(index="item_id", columns="group")["rate"]
    expected = expected.set_axis(expected.index.astype(int)).sort_index()
    assert set(found) == set(expected) - {"Tinytown"} and found["all"].tail(2).nunique() == 2
    assert found[: len(new)].corrwith(expected[list(found)]).min() > 0.9  # of a head alone, on 300 texts
    gaps = [(one[MARKUP] - one["North"])[: len(new)].mean() for one in (found, expected)]
    assert gaps[0] == pytest.approx(gaps[1], rel=0.2) and abs(gaps[1]) > 0.06
    written = "".join(
        path.read_text() for path in tmp_path.glob("*.*") if path.is_file() and path.suffix != ".safetensors"
    )
    assert not any(
        one in written for one in ["person-", "Tinytown", str(run), *pd.read_parquet(run / "items.parquet")["text"]]
    )
    assert {name.split(".")[0] for name in load_file(tmp_path / "model.safetensors")} == {"bert", "classifier"}
    assert len({path.stat().st_mode for path in tmp_path.glob("*.*") if path.is_file()}) == 1
    card = ModelCard.load(tmp_path / "README.md")
    assert card.data.pipeline_tag == "text-classification" and MARKUP not in card.text
    for said in (
        "terms were not stated",
        "Item correlation",
        "Kind mention",
        "first 256 tokens",
        "HateXplain",
        "for 1 group",
    ):
        assert said in card.text
    assert "texts that neither model was trained on, its rates correlate" in capsys.readouterr().out


def test_several_questions_without_their_texts_are_fine_tuned_and_warned_of(tmp_path, capsys):
    questions = {"threat": {}, "insult": {}, "severity": {"scale": [1, 2, 3, 4, 5]}}
    table = questions_table().assign(
        region=lambda rows: np.where(pd.factorize(rows["rater_id"])[0] % 2, "North", "South")
    )
    data = Annotations.from_frame(table, questions=questions, descriptors=["region"])
    path = fit(data, "lsld", steps=60).save(tmp_path / "model")
    teacher = Teacher.of(Checkpoint.load(path))
    names = [label.name for label in teacher.labels]
    assert names[:4] == ["insult/all", "insult/North", "insult/South", "severity/all=1"] and len(names) == 18
    rows = Predictor.load(path).predict(NEW[0], by="region").set_index("question")
    expected = [*rows.loc["insult", "rate"], *rows.loc["severity"].filter(regex="^p_").to_numpy().ravel()]
    assert teacher.rates(NEW[:1])[0].tolist() == pytest.approx(expected, abs=1e-5)
    student = "student.texts=200", "student.epochs=1", "student.width=0.5"
    command("export", f"checkpoint={path}", *student, f"output_dir={tmp_path}/out")
    said = capsys.readouterr().out
    assert "its fidelity is poor" in said and "its fidelity on yours is unknown" in said and "'threat'" in said
    assert "It is only a rough copy" in (tmp_path / "out/README.md").read_text()
    assert list(json.loads((tmp_path / "out/config.json").read_text())["id2label"].values()) == names
    model, loading = AutoModelForSequenceClassification.from_pretrained(tmp_path / "out", output_loading_info=True)
    assert model.config.intermediate_size == 768 and not any(loading.values())
    assert "keeps 50% of its feed-forward units" in (tmp_path / "out/README.md").read_text()


@pytest.mark.parametrize("config", [BertConfig, MPNetConfig])
def test_narrowing_loses_nothing_where_units_repeat_or_idle(config, tmp_path):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 24}
    model = AutoModel.from_config(config(vocab_size=50, initializer_range=0.5, **sizes)).eval().requires_grad_(False)
    for up, down in feed_forward_layers(model):
        up.weight[:6], down.weight[:, 6:12] = up.weight[18:], 0
    texts, others = torch.randint(3, 50, (2, 40, 12))
    expected = model(others).last_hidden_state
    narrow(model, 0.5, lambda: model(texts))
    model.save_pretrained(tmp_path)
    loaded = AutoModel.from_pretrained(tmp_path)
    assert [up.out_features for up, _ in feed_forward_layers(loaded)] == [12, 12]
    torch.testing.assert_close(loaded(others).last_hidden_state, expected, atol=0.01, rtol=0)
    assert not feed_forward_layers(AutoModel.from_config(DistilBertConfig(vocab_size=50, dim=12, n_layers=1)))


def test_a_model_of_values_and_a_folder_with_a_checkpoint_are_refused(run, tmp_path):
    with pytest.raises(InputError, match=r"human_values\.n=0"):
        command("export", f"checkpoint={train(tmp_path, 'fold=none').path}", f"output_dir={tmp_path}/out")
    with pytest.raises(InputError, match="folder of its own"):
        command("export", f"checkpoint={run}/fold_0", f"output_dir={run}")
