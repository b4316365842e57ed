"""The other models' losses over cells, against their formulas with a row for each rating."""

import numpy as np
import pytest
import torch
from torch.distributions import Normal
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from lsld_lightning import Cells, Context, load_dataset
from lsld_lightning.features.embeddings import Embedded
from lsld_lightning.features.encoders import ItemEncoder
from lsld_lightning.features.item_features import ItemFeatures
from lsld_lightning.models.baselines.irpm import IRPM, IRPMOptions
from lsld_lightning.models.baselines.multi_task import MultiTask, MultiTaskOptions
from lsld_lightning.models.baselines.single_task import SingleTask, SingleTaskOptions
from lsld_lightning.models.core.raters import Schema
from lsld_lightning.models.hierarchical import Hierarchical, HierarchicalOptions
from lsld_lightning.stats.links import PROBIT

DATA = load_dataset("demo", n_items=12, n_raters=10, ratings_per_item=6, abstention_rate=0)
ITEM, RATER, LABEL = (torch.tensor(DATA.ratings[name].to_numpy()) for name in ("item", "rater", "label"))


def prepared(kind, options, monkeypatch):
    """A model with random weights on random item vectors, its item inputs, and the ratings as cells."""
    vectors = np.random.default_rng(0).normal(size=(12, 4)).astype(np.float32)
    monkeypatch.setattr(ItemEncoder, "encode", lambda *_, **__: Embedded(vectors, np.zeros(12, bool)))
    torch.manual_seed(0)
    schema, features = Schema.fit(DATA, DATA.ratings), ItemFeatures(DATA.texts, [], [])
    model, encoded = kind(options, Context(raters=schema, encoder="", width=4)), schema.encode(DATA.raters)
    model.prepare(features, encoded, DATA.labelled)
    for parameter in model.parameters():
        parameter.data.normal_(0, 0.5)
    members, member = encoded.distinct(model.reads)
    inputs = model.item_inputs(features)
    return model, inputs, Cells.collapse(inputs, members, ITEM.numpy(), member[RATER], LABEL.numpy())


def log_prior(effects, scale):
    """Less its value at zero."""
    return (Normal(0, scale).log_prob(effects) - Normal(0, scale).log_prob(0 * effects)).sum()


def test_single_task(monkeypatch):
    model, inputs, (cells, _) = prepared(SingleTask, SingleTaskOptions(name="", penalty=0.1), monkeypatch)
    shares = DATA.ratings.groupby("item")["label"].mean()
    majority = torch.tensor([0.5 if share == 0.5 else float(share > 0.5) for share in shares])
    expected = (
        binary_cross_entropy_with_logits(model.output(inputs)[:, 0], majority) + 0.1 * model.output.weight.norm() ** 2
    )
    torch.testing.assert_close(model.losses(cells)["loss"], expected)


@pytest.mark.parametrize("fill", [0, 2])
def test_multi_task(monkeypatch, fill):
    options = MultiTaskOptions(name="", penalty=0.1, head_spread=0.3, bias_spread=2)
    model, inputs, (cells, _) = prepared(MultiTask, options, monkeypatch)
    heads = model.common + model.departures[RATER]
    logits = (torch.tanh(model.shared(inputs[ITEM])) * heads[:, :-1]).sum(1) + heads[:, -1]
    prior = log_prior(model.departures[:, :-1], 0.3) + log_prior(model.departures[:, -1], 2)
    ridge = model.shared.weight.norm() ** 2 + model.common[:-1].norm() ** 2
    expected = binary_cross_entropy_with_logits(logits, LABEL.float()) - prior / len(LABEL) + 0.1 * ridge
    torch.testing.assert_close(model.losses(cells.gridded(fill))["loss"], expected)


def test_hierarchical(monkeypatch):
    model, _, (cells, cell) = prepared(Hierarchical, HierarchicalOptions(name="", ngrams=False), monkeypatch)
    (trait,) = model.traits
    unknown = trait.item_variance[cells.inputs[ITEM, 0, 0].long()] + trait.rater_terms.rater_variance[RATER]
    scores = model(cells)[cell] / (1 + PROBIT * unknown).sqrt()
    prior = log_prior(trait.unexplained, trait.item_variance[-1].sqrt())
    expected = binary_cross_entropy_with_logits(scores, LABEL.float()) - prior / len(LABEL)
    assert [name for name, one in model.named_parameters() if one.requires_grad] == ["trait_modules.0.unexplained"]
    torch.testing.assert_close(model.losses(cells)["loss"], expected)


def test_irpm(monkeypatch):
    schema = Schema.fit(DATA, DATA.ratings)
    cells, cell = Cells.collapse(
        torch.zeros(12, 0), schema.encode(DATA.raters), ITEM.numpy(), RATER.numpy() % 2, LABEL.numpy()
    )
    predicted = torch.linspace(-0.2, 1.2, len(cells.count))
    monkeypatch.setattr(IRPM, "forward", lambda *_: predicted)
    model = IRPM(IRPMOptions(name=""), Context(raters=schema, encoder="", width=0))
    torch.testing.assert_close(model.losses(cells)["loss"], mse_loss(predicted[cell], LABEL.float()))
    torch.testing.assert_close(
        model.validation_step(cells, 0)["loss"], mse_loss(predicted[cell].clamp(0, 1), LABEL.float())
    )
