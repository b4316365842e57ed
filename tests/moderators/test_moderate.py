import json
import os
import shutil
import sys
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
import torch
import yaml

from lsld_lightning import InputError, Predictor, load_dataset
from lsld_lightning.cli import compose_config
from lsld_lightning.data.judges.files import read_verdicts
from lsld_lightning.features.pretrained import half_precision
from lsld_lightning.llm.replies import UnreadableReply
from lsld_lightning.moderators.corpus import CorpusSpec, read_corpus
from lsld_lightning.moderators.huggingface import HuggingFaceModerator
from lsld_lightning.moderators.llm_judge import parse_level
from lsld_lightning.moderators.panel import parse_panel
from lsld_lightning.presets import CONF
from tests.llm_server import chat_server
from tests.support import command, killed_afterwards, run, train, wait_for

PROFANITY = {"name": "profanity", "kind": "callable", "function": "profanity_check:predict_prob"}


@pytest.fixture(scope="module")
def items():
    data = load_dataset("demo", n_items=200)
    rude = data.items["safe_1"].isin(["Freedom to mock", "Tolerating insults"])
    return data.items[["item_id", "text"]].assign(
        tone=np.where(rude, "rude", "fine"), api=["0.7", "", "0,69", "1"] * 50
    )


@pytest.fixture
def moderate(tmp_path, items):
    items[:40].to_csv(tmp_path / "texts.csv", index=False)

    def moderate(moderators, *arguments, folder="out"):
        (tmp_path / "panel.yaml").write_text(yaml.safe_dump({"moderators": moderators}))
        command(
            "moderate",
            f"texts={tmp_path}/texts.csv",
            f"panel_file={tmp_path}/panel.yaml",
            f"output_dir={tmp_path / folder}",
            *arguments,
        )
        return pd.read_parquet(tmp_path / folder / "verdicts.parquet")

    return moderate


@pytest.fixture(scope="module")
def classifier(tmp_path_factory, items):
    folder = tmp_path_factory.mktemp("classifier")
    items.to_csv(folder / "corpus.csv")
    corpus = [
        f"corpus.train_file={folder}/corpus.csv",
        "corpus.label=tone",
        "corpus.positive=[rude]",
        "corpus.negative=[fine]",
    ]
    recipe = [
        "backbone=sentence-transformers/all-MiniLM-L6-v2",
        "learning_rate=2e-4",
        "batch_size=16",
        "checks_per_epoch=1",
    ]
    command("train_moderator", *corpus, *(f"classifier.{one}" for one in recipe), f"output_dir={folder}/model")
    return folder / "model"


def test_a_trained_moderator_learns_and_scores_as_the_pipeline_does(classifier, moderate, items):
    from transformers import pipeline

    record = json.loads((classifier / "training.json").read_text())
    assert record["test"]["macro_f1"] > 0.9
    assert record["rows"] == {"train": 128, "validation": 32, "test": 40}
    panel = [
        {"name": name, "kind": "huggingface", "model": str(classifier), "activation": name, "batch_size": 7}
        for name in ("softmax", "sigmoid")
    ]
    verdicts, reference = moderate(panel), pipeline("text-classification", str(classifier), top_k=None, device="cpu")
    assert list(verdicts) == ["item_id", "judge", "score", "verdict"]
    for name, rows in verdicts.groupby("judge"):
        outputs = reference(items["text"][:40].tolist(), function_to_apply=name)
        np.testing.assert_allclose(
            rows["score"], [one["score"] for both in outputs for one in both if one["label"] == "offensive"], atol=1e-5
        )
    with pytest.raises(InputError, match=r"no label 'toxic'.*'not_offensive', 'offensive'"):
        moderate([panel[0] | {"label": "toxic"}])


def test_columns_functions_and_our_own_models(moderate, items, tmp_path):
    from profanity_check import predict_prob

    model, texts = train(tmp_path / "ours", "fold=none", "human_values.n=0").path, items["text"][:40].tolist()
    panel = [
        {"name": "api", "kind": "column", "column": "API"},
        PROFANITY,
        {"name": "ours", "kind": "checkpoint", "checkpoint": str(model)},
    ]
    by_judge = dict(iter(moderate(panel).groupby("judge")))
    assert by_judge["api"]["verdict"].fillna(-1).tolist() == [1, -1, 0, 1] * 10
    np.testing.assert_allclose(by_judge["profanity"]["score"], predict_prob(texts))
    np.testing.assert_allclose(by_judge["ours"]["score"], Predictor.load(model).predict(texts)["rate"], atol=1e-6)


def test_shards_give_the_same_verdicts_and_a_missing_one_is_noticed(moderate, tmp_path):
    def tidy(table):
        return table.sort_values("item_id", ignore_index=True)

    whole = tidy(moderate([PROFANITY], "chunk_size=7"))
    first = moderate([PROFANITY], "chunk_size=7", "shards=2", "shard=0", folder="apart/0")
    assert "INCOMPLETE" in read_verdicts([str(tmp_path / "apart")]).notes[0]
    second = moderate([PROFANITY], "chunk_size=7", "shards=2", "shard=1", folder="apart/1")
    assert read_verdicts([str(tmp_path / "apart")]).notes == []
    pd.testing.assert_frame_equal(tidy(pd.concat([first, second])), whole)
    pd.testing.assert_frame_equal(
        tidy(moderate([PROFANITY], "chunk_size=7", "shards=2", "shard=1", folder="apart/0")), whole
    )


def test_a_killed_run_resumes(moderate, tmp_path):
    (tmp_path / "slow.py").write_text(
        "import os, time\n"
        "def score(texts):\n"
        "    print(len(texts), file=open('calls', 'a'), flush=True)\n"
        "    time.sleep(99 * (len(open('calls').readlines()) == int(os.environ.get('HANG', 0))))\n"
        "    return [len(text) / 100 for text in texts]\n"
    )
    (tmp_path / "mine.yaml").write_text("moderators: [{name: length, kind: callable, function: 'slow:score'}]")
    arguments = "texts=texts.csv", "panel=mine.yaml", "chunk_size=10", "output_dir=out"
    with killed_afterwards("moderate", *arguments, cwd=tmp_path, env=os.environ | {"HANG": "3"}):
        wait_for(lambda: (tmp_path / "calls").exists() and len((tmp_path / "calls").read_text().split()) == 3)
    assert not (tmp_path / "out/verdicts.parquet").exists()
    assert "20 texts were already scored" in run("moderate", *arguments, cwd=tmp_path).stdout
    assert len((tmp_path / "calls").read_text().split()) == 3 + 2
    expected = pd.read_csv(tmp_path / "texts.csv")["text"].str.len() / 100
    np.testing.assert_allclose(pd.read_parquet(tmp_path / "out/verdicts.parquet")["score"], expected)


def test_an_llms_unreadable_reply_is_missing_and_never_zero(moderate, tmp_path, empty_cache):
    def respond(_, messages):
        prompt = messages[0]["content"]
        return (
            "I'd rather not."
            if 'belong to the group "B"' in prompt
            else "Slightly offensive"
            if "group" in prompt
            else "Not at all offensive"
        )

    with chat_server(respond) as server:
        llm = {"model": "openai/test", "api_base": server.url, "reasks": 0}
        verdicts = moderate([{"name": "llm", "kind": "llm", "groups": ["A", "B"], "llm": llm}])
    found = verdicts.fillna(-1).groupby("judge")["verdict"].agg(set).to_dict()
    assert found == {"llm": {0}, "llm as A for B": {1}, "llm as B for A": {-1}}
    assert [judge.target for judge in read_verdicts([str(tmp_path / "out")]).judges] == [None, "B", "A"]


@pytest.mark.parametrize(
    "reply",
    ["", "3 cats", "Not very offensive", "Slightly offensive\nVery offensive", "I can't say if it is very offensive"],
)
def test_replies_that_settle_nothing(reply):
    with pytest.raises(UnreadableReply):
        parse_level(reply)


@pytest.mark.parametrize(
    ("panel", "message"),
    [
        ([], "A panel has"),
        ([PROFANITY, PROFANITY], "more than one moderator"),
        ([PROFANITY | {"kind": "function"}], "Choose 'huggingface'"),
        ([PROFANITY | {"treshold": 1}], "Did you mean 'threshold'"),
        ([PROFANITY | {"function": "nowhere:f"}], "can't import"),
        ([PROFANITY | {"function": "builtins:len"}], "one number a text"),
        ([{"name": "api", "kind": "column", "column": "apy"}], "Did you mean 'api'"),
    ],
)
def test_bad_panels(moderate, panel, message):
    with pytest.raises(InputError, match=message):
        moderate(panel)


def test_the_built_in_panels_are_valid():
    for path in CONF.glob("panel/*.yaml"):
        assert parse_panel(compose_config("moderate", f"panel={path.stem}")["panel"])


@pytest.mark.parametrize(
    ("name", "size", "offensive"), [("ahsd", 19_827, 0.83), ("olid", 13_240, 0.33), ("hateval", 9000, 0.42)]
)
def test_the_corpora_match_the_papers_table_4(real_data, name, size, offensive):
    parts = read_corpus(CorpusSpec(**compose_config("train_moderator", f"corpus={name}")["corpus"]), None, 0)
    training = pd.concat([parts["train"], parts["validation"]])
    assert (len(training), training["label"].mean()) == (size, pytest.approx(offensive, abs=0.01))


def test_max_tokens_past_the_models_limit_is_lowered(moderate, classifier, tmp_path):
    folder = shutil.copytree(classifier, tmp_path / "copy")
    settings = json.loads((folder / "tokenizer_config.json").read_text())
    (folder / "tokenizer_config.json").write_text(json.dumps(settings | {"model_max_length": 10**30}))
    (tmp_path / "texts.csv").write_text("item_id,text\n1," + "word " * 900)
    assert (
        moderate([{"name": "m", "kind": "huggingface", "model": str(folder), "max_tokens": 5000}])["score"]
        .notna()
        .all()
    )


def test_a_missing_extra_is_named(moderate, monkeypatch):
    monkeypatch.setitem(sys.modules, "profanity_check", None)
    with pytest.raises(InputError, match=r"pip install .\.\[profanity\]"):
        moderate([PROFANITY])


def test_a_row_of_totals_is_no_text(moderate, tmp_path):
    (tmp_path / "texts.csv").write_text("item_id,text,label\n1,Fine,0\n2,Rude,1\nTotal,,1\n")
    for read in (
        lambda: moderate([PROFANITY]),
        lambda: read_corpus(CorpusSpec(name="c", train_file=str(tmp_path / "texts.csv")), None, 0),
    ):
        with pytest.raises(InputError, match="row 4: this looks like a row of totals"):
            read()


def test_equal_texts_of_a_corpus_stay_on_one_side(tmp_path):
    pd.DataFrame({"text": [f"Remark {n % 40}" for n in range(120)], "label": np.arange(120) % 2}).to_csv(
        tmp_path / "c.csv"
    )
    parts = read_corpus(CorpusSpec(name="c", train_file=str(tmp_path / "c.csv")), None, 0).values()
    assert (sum(map(len, parts)), sum(part["text"].nunique() for part in parts)) == (120, 40)


def test_a_gpu_that_only_emulates_bfloat16_gets_float16(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device", nullcontext)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation=True: including_emulation)
    assert half_precision(torch.device("cuda")) == torch.float16


def test_scores_in_half_precision_are_not_kept_for_a_cpu(classifier, moderate, monkeypatch, notices):
    panel = [{"name": "judge", "kind": "huggingface", "model": str(classifier)}]
    with monkeypatch.context() as as_on_a_gpu:
        as_on_a_gpu.setattr(HuggingFaceModerator, "rounds_on", lambda *_: True)
        rounded = moderate(panel, "device=cpu")
        assert moderate(panel, "device=cpu").equals(rounded) and "already scored" in notices.text
    assert moderate(panel, "device=cpu").equals(moderate(panel, "device=cpu", folder="fresh"))
    assert not moderate(panel, "device=cpu").equals(rounded)
