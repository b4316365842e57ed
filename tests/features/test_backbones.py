"""A decoder, or a model with both halves, serves wherever an encoder is named."""

import numpy as np
import pandas as pd
import pytest
import torch

from lsld_lightning import InputError, Predictor
from lsld_lightning.features.adapters import mean_state, tokenized
from lsld_lightning.features.embeddings import embed
from lsld_lightning.features.pretrained import text_reader
from lsld_lightning.moderators.huggingface import HuggingFaceModerator
from lsld_lightning.training.adapter_tuning import AdaptedEncoder, AdapterOptions
from tests.support import command, train
from tests.tiny import tiny_model

TEXTS = ["Well, your essay from Monday is a delight.", "Rubbish.", ""]


@pytest.fixture(scope="module", params=["gpt2", "t5", "bart"])
def backbone(request, tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp(request.param), request.param)


def test_a_texts_vector_does_not_depend_on_its_batch(backbone):
    together = embed(TEXTS, backbone, store=False).vectors
    np.testing.assert_allclose(together, [embed([f"{text} "], backbone).vectors[0] for text in TEXTS], atol=1e-5)
    assert np.isfinite(together).all() and np.abs(together).sum(1).min() > 0


def test_the_merged_adapter_gives_pefts_own_output(backbone):
    torch.manual_seed(0)
    model = AdaptedEncoder(backbone, torch.tensor([0.3]), AdapterOptions(rank=2))
    before = model.adapter().states(TEXTS)
    for name, weight in model.named_parameters():
        if "lora_B" in name:
            weight.data.normal_(0, 0.05)
    tokens = {"input_ids": tokenized(model.tokenizer, model.encoder.get_base_model(), TEXTS, 128)}
    expected = mean_state(model.encoder, model.tokenizer.pad(tokens, return_tensors="pt")).detach().numpy()
    np.testing.assert_allclose(model.adapter().states(TEXTS), expected, atol=3e-3)
    assert np.abs(expected - before).max() > 0.01


@pytest.mark.parametrize("model", ["single_task", "irpm_reduced"])
def test_it_is_fine_tuned_saved_and_loaded(tmp_path, backbone, model):
    tuning = f"encoder.name={backbone}", "encoder.fine_tune=true", "encoder.parts=2", "encoder.epochs=1"
    run = train(
        tmp_path, "fold=0", *(tuning if model == "single_task" else [f"model.backbone={backbone}"]), model=model
    )
    rates = Predictor.load(run.checkpoint(0)).predict(TEXTS)["rate"]
    assert rates.between(0, 1).all() and rates.nunique() == 3


def test_it_becomes_a_moderator(tmp_path, backbone):
    pd.DataFrame({"text": [f"{text} {n}" for n in range(15) for text in TEXTS[:2]], "label": [0, 1] * 15}).to_csv(
        tmp_path / "corpus.csv"
    )
    recipe = f"classifier.backbone={backbone}", "classifier.learning_rate=0.01", "classifier.epochs=8"
    command(
        "train_moderator", f"corpus.train_file={tmp_path}/corpus.csv", *recipe, "logger=csv", f"output_dir={tmp_path}/m"
    )
    score = HuggingFaceModerator(name="m", kind="huggingface", model=str(tmp_path / "m")).load("cpu")
    together = score(pd.DataFrame({"text": TEXTS}))["m"]
    np.testing.assert_allclose(together, [score(pd.DataFrame({"text": [text]}))["m"][0] for text in TEXTS], atol=1e-5)
    assert together[0] < together[1]


def test_a_model_of_pictures_is_refused():
    from transformers import ViTConfig, ViTModel

    model = ViTModel(ViTConfig(hidden_size=4, num_hidden_layers=1, num_attention_heads=1, intermediate_size=4))
    with pytest.raises(InputError, match="vit is no model of text"):
        text_reader(model, "vit")


def test_a_fine_tuning_that_diverged_is_refused(backbone):
    with pytest.raises(InputError, match="diverged"):
        AdaptedEncoder(backbone, torch.tensor([np.nan]), AdapterOptions()).adapter()
