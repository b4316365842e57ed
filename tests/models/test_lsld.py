from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.row_per_rating import row_per_rating_loss
from lsld_lightning import load_dataset
from lsld_lightning.models.core.base import Context
from lsld_lightning.models.core.batches import Cells
from lsld_lightning.models.core.raters import Schema
from lsld_lightning.models.lsld import LSLD, LSLDOptions


def make(sharpness=1e4, descriptors=True):
    """A model and ratings with missing descriptors, an item that all call toxic and one that none does."""
    data = load_dataset("demo", n_items=40, n_raters=60, ratings_per_item=40)
    data.raters.loc[0, "region"], data.raters.loc[1, "age"] = "", np.nan
    data = data if descriptors else replace(data, descriptors=(), continuous=())
    ratings = data.labelled
    ratings["label"] = ratings["label"].where(ratings["item"] > 1, ratings["item"])
    schema = Schema.fit(data, ratings)
    torch.manual_seed(0)
    model = LSLD(
        LSLDOptions(name="lsld", sharpness=sharpness, lambda2=0.01), Context(raters=schema, encoder="", width=8)
    )
    inputs, encoded = torch.randn(40, 8).double(), schema.encode(data.raters)
    encoded = replace(encoded, numbers=encoded.numbers.double())
    item, rater, label = (ratings[name].to_numpy() for name in ("item", "rater", "label"))
    members, member = encoded.distinct("profile")
    cells, _ = Cells.collapse(inputs, members, item, member[rater], label)
    rows = inputs[torch.tensor(item)], encoded[torch.tensor(rater)], torch.tensor(item), torch.tensor(label)
    with torch.no_grad():  # put one cell just above its item's share, where the KL term passes a gradient
        near = torch.logit(cells.of_item(cells.item_share)[-1].double() + 5e-5)
        model.double().output.bias += near - model(cells)[-1]
    return model, cells, rows


@pytest.mark.parametrize("grid", [False, True])
@pytest.mark.parametrize(("sharpness", "descriptors"), [(1e4, True), (30, True), (30, False)])
def test_loss_and_gradients_match_the_row_per_rating_formulas(grid, sharpness, descriptors):
    model, cells, rows = make(sharpness, descriptors)
    cells = cells.gridded(0) if grid else cells
    cells = replace(cells, count=cells.count.double(), positive=cells.positive.double())
    fast, slow = model.losses(cells)["loss"], row_per_rating_loss(model, *rows)
    assert fast.isfinite()
    torch.testing.assert_close(fast, slow, rtol=1e-5, atol=0)
    for ours, theirs in zip(
        *(torch.autograd.grad(loss, list(model.parameters())) for loss in (fast, slow)), strict=True
    ):
        torch.testing.assert_close(ours, theirs, rtol=2e-3, atol=2e-5)


def test_the_kl_term_passes_a_gradient_at_the_papers_sharpness():
    model, _, rows = make()
    with_kl = torch.autograd.grad(row_per_rating_loss(model, *rows), model.output.bias)[0]
    model.options = model.options.model_copy(update={"lambda1": 0})
    assert abs(with_kl - torch.autograd.grad(row_per_rating_loss(model, *rows), model.output.bias)[0]) > 1e-3


def test_logits_stay_float32_under_mixed_precision():
    model, cells, _ = make()
    cells = replace(
        cells, inputs=cells.inputs.float(), raters=replace(cells.raters, numbers=cells.raters.numbers.float())
    )
    with torch.autocast("cpu", torch.bfloat16):
        logits = model.float()(cells)
    assert logits.dtype == torch.float32
    assert (logits != logits.bfloat16()).float().mean() > 0.9


def test_batches_hold_whole_items_and_every_rating_once():
    _, cells, _ = make()
    batches = cells.whole_items(200, 1000, np.random.default_rng(0))
    assert len(batches) > 3
    assert sorted(torch.cat([batch.index for batch in batches]).tolist()) == list(range(len(cells.count)))
    assert sorted(torch.cat([batch.item_count for batch in batches]).tolist()) == sorted(cells.item_count.tolist())
