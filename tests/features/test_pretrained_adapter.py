"""The prior: how it is trained and stored, and what happens to the texts that it has seen."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import torch

from lsld_lightning import Annotations, InputError, Predictor, cross_validate, load_dataset
from lsld_lightning.cli import compose_config
from lsld_lightning.data import sentences
from lsld_lightning.features.adapters import mean_state
from lsld_lightning.features.embeddings import DEFAULT_ENCODER, cached_rows
from lsld_lightning.features.encoders import ItemEncoder
from lsld_lightning.features.item_features import ItemFeatures
from lsld_lightning.features.pretrained_adapter import SHIPPED, PretrainedAdapter, content_hashes
from lsld_lightning.jobs.prior_job import card
from lsld_lightning.models.hierarchical.views import Viewer
from lsld_lightning.options import parse
from lsld_lightning.presets import preset
from lsld_lightning.review import ReviewSettings
from lsld_lightning.training.adapter_tuning import AdaptedEncoder, AdapterOptions
from tests.support import CASES, command, quick, scale_table

OPEN_CORPORA = [
    "ahsd",
    "edos",
    "hatemoji",
    "toxic_spans",
    "context_toxicity",
    "moderation_samples",
    "surge",
    "hatexplain",
]


def test_the_merged_adapter_gives_pefts_own_output():
    torch.manual_seed(0)
    model = AdaptedEncoder(DEFAULT_ENCODER, torch.tensor([0.3]), AdapterOptions(rank=2, head_gain=2))
    for name, weight in model.named_parameters():
        if "lora_B" in name:
            weight.data.normal_(0, 0.05)
    texts, adapter = ["A rather longer text than the other one.", "Short."], model.adapter()
    with torch.no_grad():
        expected = mean_state(model.encoder, model.tokenizer(texts, padding=True, return_tensors="pt"))
        np.testing.assert_allclose(adapter.states(texts), expected, atol=2e-3)
        np.testing.assert_allclose(adapter.scores(adapter.states(texts)), model.head(2 * expected), atol=4e-3)


def test_rows_that_an_earlier_release_may_have_cached_in_half_precision_are_not_served(empty_cache):
    adapter, texts = PretrainedAdapter.load("toxicity").adapter, ["Short."]
    cached_rows(texts, [adapter.fingerprint], lambda _: np.zeros((1, 384), np.float32), True, "An earlier run")
    assert np.abs(adapter.states(texts)).max() > 0.1


def test_copies_of_a_post_have_one_hash():
    copies = [
        "RT @someone: Fish &amp; chips, again!! http://t.co/x",
        "<user> fish & chips again <url>",
        "FISH CHIPS AGAIN",
    ]
    assert len(set(content_hashes(copies))) == 1
    assert len(set(content_hashes([*copies, "Fish and chips again"]))) == 2


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_prior_is_small_has_its_card_and_learnt_from_open_corpora_alone(name):
    folder, prior = SHIPPED[name], PretrainedAdapter.load(name)
    assert sum(file.stat().st_size for file in folder.iterdir()) < 7e6
    about = json.loads((folder / "prior.json").read_text())
    assert (folder / "README.md").read_text() == card(about)
    heads = about["recipe"]["data"]["heads"]
    assert heads == compose_config("train_prior")["data"]["heads"]
    sources = {head["corpus"]["name"] if "corpus" in head else key for key, head in heads.items()}
    assert sources <= {*OPEN_CORPORA}
    assert not prior.restrictions


def test_the_small_prior_knows_abuse_from_identity():
    prior = PretrainedAdapter.load("toxicity")
    kind, threat = prior.adapter.scores(prior.states(["I am a gay Muslim woman", "I will kill you and your family"]))
    assert kind[0] < -1 < 0 < threat[0]


def test_the_large_prior_reads_in_the_second_encoders_place_unless_it_has_seen_many_of_the_texts(real_data):
    seen = pd.read_csv(real_data / "corpora/surge/toxicity_en.csv")["text"][:20].tolist()
    viewer = Viewer.of(ItemEncoder(), preset("encoder", "mpnet")["name"], True)
    new, known = (viewer.for_items(ItemFeatures(texts, [], []), "toxicity") for texts in (["A new text"], seen))
    assert new.pretrained is known.pretrained is PretrainedAdapter.load("toxicity_mpnet")
    assert (new.stands_in, known.stands_in) == (True, False)


def test_a_checkpoint_with_the_earlier_prior_says_its_terms_once(notices):
    stored = CASES.parent / "stored/format2"
    Predictor.load(stored / "hierarchical_classes.ckpt")
    assert "commercial" not in notices.text
    model = Predictor.load(stored / "hierarchical_fast.ckpt")
    model.predict("A text"), model.predict("Another")
    (said,) = [one for one in notices.messages if "commercial" in one]
    assert all(name in said for name in ("HatEval", "MD-Agreement", "OLID", "profiling"))


def test_review_takes_trains_key_for_the_prior():
    for key in ("model.prior=null", "text_prior.prior=null"):
        assert parse(ReviewSettings, compose_config("review", key)).text_prior.prior is None
    assert parse(ReviewSettings, compose_config("review")).text_prior.prior == "toxicity"


def test_products_in_8_bits_give_nearly_the_exact_gradient():
    gradients = []
    for int8 in (False, True):
        torch.manual_seed(0)
        model = AdaptedEncoder(DEFAULT_ENCODER, torch.tensor([0.3]), AdapterOptions(rank=2, int8=int8))
        tokens = model.tokenizer(["A rather longer text than the other.", "Short."], padding=True, return_tensors="pt")
        model.head(mean_state(model.encoder, tokens)).sum().backward()
        gradients.append(torch.cat([one.grad.ravel() for one in model.encoder.parameters() if one.requires_grad]))
    assert 0 < (gradients[0] - gradients[1]).norm() < 0.2 * gradients[0].norm()


@pytest.mark.parametrize(("name", "settings"), [("crehate", {}), ("convabuse", {}), ("md_agreement", {})])
def test_it_has_seen_no_evaluated_text(real_data, name, settings):
    data = load_dataset(name, **settings)
    assert not PretrainedAdapter.load("toxicity").has_seen([*data.texts, *data.items[data.segments[-1]]]).any()


@pytest.mark.parametrize("name", SHIPPED)
def test_it_knows_its_own_corpus_again_and_no_restricted_one(real_data, name):
    prior, corpora = PretrainedAdapter.load(name), real_data / "corpora"
    assert prior.has_seen(pd.read_csv(corpora / "hatemoji/validation.csv")["text"]).mean() > 0.9
    for corpus in ("olid", "hateval"):
        assert prior.has_seen((corpora / corpus / "val_text.txt").read_text().splitlines()).mean() < 0.01


def test_probes_share_nothing_with_what_models_learn_from():
    groups = sentences.templates("groups")
    names = "|".join(name.lower() for group in groups["taught"] + groups["further"] for name in group)

    def phrases(texts):
        words = [re.findall(r"[a-z']+", re.sub(names, "group", text.lower())) for text in texts]
        return {tuple(some[start : start + 5]) for some in words for start in range(max(1, len(some) - 4))}

    taught = [*sentences.anchors()["text"], *sentences.for_the_prior(20_000, 0)["text"]]
    assert not phrases(sentences.probes()["text"]) & phrases(taught)
    assert not any(group.split()[0] + " " in " ".join(taught) for group in sentences.untaught_groups())
    assert not PretrainedAdapter.load("toxicity").has_seen(sentences.probes()["text"]).any()


@pytest.fixture(scope="module")
def memorising(tmp_path_factory):
    """Ratings that are noise, and a prior that has learnt two thirds of their items by heart."""
    folder, rng = tmp_path_factory.mktemp("prior"), np.random.default_rng(0)
    words = [f"{a}{b}" for a in ("ba", "ko", "mi", "zu", "fe", "lo") for b in ("rin", "tal", "gop", "vex")]
    items = pd.DataFrame({"item_id": range(120), "label": rng.integers(2, size=120)})
    items["text"] = [" ".join(rng.choice(words, 3)) for _ in range(120)]
    held = pd.read_csv(CASES / "clean.csv")["text"][0]
    pd.concat([items[items.index % 3 > 0], pd.DataFrame({"text": [f"@you {held.upper()}"], "label": [0]})]).to_csv(
        folder / "c.csv"
    )
    command(
        "train_prior",
        "~data.heads",
        f"+data.heads={{noise:{{corpus:{{train_file:{folder / 'c.csv'}}}}}}}",
        f"data.held_out=[{{name:table,ratings_file:{CASES / 'clean.csv'},positive:[toxic],negative:[ok]}}]",
        *["data.sentences=0", "data.check_share=0", "adapter.epochs=14", "adapter.batch_size=16"],
        *["adapter.learning_rate=3e-3", "logger=csv", f"output_dir={folder / 'prior'}"],
    )
    return folder / "prior", items


def test_train_prior_learns_and_keeps_evaluated_texts_out(memorising):
    folder, items = memorising
    prior = PretrainedAdapter.load(str(folder))
    assert prior.has_seen(items["text"]).tolist() == (items.index % 3 > 0).tolist()
    assert "`table` 1." in (folder / "README.md").read_text()
    right = (prior.adapter.scores(prior.states(items["text"]))[:, 0] > 0) == items["label"]
    assert right[items.index % 3 > 0].mean() > 0.9


def test_a_fit_does_not_trust_a_prior_on_the_texts_that_it_learnt(memorising, tmp_path):
    folder, items = memorising
    data = Annotations.from_frame(items.merge(pd.DataFrame({"rater_id": list("abcde")}), "cross"))
    result = cross_validate(data, "hierarchical", fold=0, **quick("hierarchical") | {"prior": str(folder)})
    assert "overlap with the prior's training texts, and are predicted without it: 80" in result.metrics["data"]
    assert result.metrics["mean"]["log_loss"] == pytest.approx(np.log(2), abs=0.1)  # neither recalled nor overconfident
    path, expected = result.predictors[0].save(tmp_path), result.predictors[0].predict("A new text")
    moved = folder.rename(folder.with_name("moved"))
    try:
        pd.testing.assert_frame_equal(Predictor.load(path).predict("A new text"), expected)
        with pytest.raises(InputError, match="no whole prior"):
            cross_validate(data, "hierarchical", prior=str(folder))
    finally:
        moved.rename(folder)


def test_test_items_that_the_prior_learnt_do_not_flatter_it(memorising):
    folder, items = memorising
    table = items.assign(side=np.where(items.index % 3 > 0, "test", "train")).merge(
        pd.DataFrame({"rater_id": list("abc")}), "cross"
    )
    data, settings = Annotations.from_frame(table, split="side"), quick("hierarchical")
    first, second = (
        cross_validate(data, "hierarchical", **settings | {"prior": prior}) for prior in (str(folder), None)
    )
    assert first.metrics["mean"]["auc"] == pytest.approx(second.metrics["mean"]["auc"], abs=0.02)


def test_the_prior_helps_with_few_texts():
    table = scale_table(items=40).assign(label=lambda rows: rows["label"] > 3)
    data = Annotations.from_frame(table)
    new = ["Shut up, you worthless idiot.", "Thank you, that was very kind."]
    gaps = [
        -cross_validate(data, "hierarchical", fold=0, **quick("hierarchical") | {"prior": prior})
        .predictors[0]
        .predict(new)["rate"]
        .diff()[1]
        for prior in ("toxicity", None)
    ]
    assert gaps[0] > gaps[1] + 0.1
