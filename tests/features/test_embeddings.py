import numpy as np
import pytest
import torch

from lsld_lightning import InputError, fit, load_dataset
from lsld_lightning.features import embeddings
from lsld_lightning.features.embeddings import DEFAULT_ENCODER, embed
from lsld_lightning.features.human_values import ItemValues
from lsld_lightning.features.item_features import ItemFeatures
from lsld_lightning.models.lsld import LSLD


def test_vectors_are_the_librarys_and_a_warm_cache_needs_no_encoder(empty_cache, monkeypatch):
    from sentence_transformers import SentenceTransformer

    texts = ["A fine day.", "What rubbish.", "A fine day.", ""]
    cold = embed(texts, DEFAULT_ENCODER).vectors
    np.testing.assert_allclose(cold, SentenceTransformer(DEFAULT_ENCODER).encode(texts), atol=1e-5)
    monkeypatch.setattr(embeddings, "_load", lambda *_: pytest.fail("loaded the encoder"))
    np.testing.assert_array_equal(embed(texts, DEFAULT_ENCODER).vectors, cold)


def test_texts_of_many_lengths_keep_their_places_across_batches(empty_cache):
    from sentence_transformers import SentenceTransformer

    rng = np.random.default_rng(0)
    words = ["a", "extraordinary", "?!?!", "zxqjv", "neighbourhood"]  # few characters may be many tokens
    texts = [" ".join(rng.choice(words, length)) for length in rng.integers(1, 50, 80)]
    expected = SentenceTransformer(DEFAULT_ENCODER).encode(texts)
    np.testing.assert_allclose(embed(texts, DEFAULT_ENCODER).vectors, expected, atol=1e-5)


def test_a_long_conversation_loses_its_start():
    middle = "and so on " * 200
    found = embed([f"Cats {middle} Yes", f"Dogs {middle} Yes", f"Cats {middle} Never", "Short"], DEFAULT_ENCODER)
    assert found.truncated.tolist() == [True, True, True, False]
    np.testing.assert_allclose(found.vectors[0], found.vectors[1], atol=1e-5)
    assert np.abs(found.vectors[0] - found.vectors[2]).max() > 1e-3


def test_lslds_item_vector_is_the_mean_of_all_four_values():
    words = ["Candour", "Humour", "Tact", "Kindness", "No values here"]
    features = ItemFeatures(["a", words[4]], [], [ItemValues(tuple(words[:2]), tuple(words[2:4])), None])
    vectors = embed(words, DEFAULT_ENCODER).vectors
    np.testing.assert_allclose(
        LSLD.item_vectors(features, DEFAULT_ENCODER), [vectors[:4].mean(0), vectors[4]], atol=1e-6
    )


def test_a_folder_that_is_no_model(tmp_path):
    with pytest.raises(InputError, match="Can't load the model"):
        embed(["a"], str(tmp_path))


def test_the_encoder_runs_where_the_trainer_does(empty_cache, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)  # left to itself, it would now take the GPU
    monkeypatch.setattr(embeddings, "_load", lambda name, device: pytest.fail(f"loaded on {device}"))
    with pytest.raises(pytest.fail.Exception, match="loaded on cpu"):
        fit(load_dataset("demo", n_items=10), trainer="cpu")
