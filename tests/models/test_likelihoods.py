"""Scales and classes: each likelihood and LSLD's loss, against formulas with a row for each rating."""

import numpy as np
import pytest
import torch
from scipy.special import expit, rel_entr, softmax
from statsmodels.miscmodels.ordinal_model import OrderedModel

from lsld_lightning import Cells, InputError
from lsld_lightning.data.answer_space import answer_space
from lsld_lightning.models.core.likelihood import Bernoulli, CumulativeLogit, Softmax
from lsld_lightning.models.core.raters import EncodedRaters
from lsld_lightning.models.hierarchical.two_part import TwoPart
from lsld_lightning.models.lsld.loss import LSLDLoss

SCALE = answer_space(answers=tuple("abcd"), labels=(0, 0, 1, 1))
RNG = np.random.default_rng(0)
ITEM, MEMBER, ANSWER = RNG.integers(6, size=90), RNG.integers(3, size=90), RNG.integers(4, size=90)


def cells_of(answer, size):
    members = EncodedRaters(torch.zeros(3, 0), torch.zeros(3, 0), torch.arange(3))
    return Cells.collapse(torch.zeros(6, 0), members, ITEM, MEMBER, np.zeros(90), answer, size)


def shaken(likelihood):
    torch.manual_seed(0)
    for parameter in likelihood.parameters():
        parameter.data.normal_(0, 0.5)
    return likelihood.requires_grad_(False)


def test_the_cumulative_logit_against_statsmodels():
    likelihood, (cells, cell) = shaken(CumulativeLogit(SCALE)), cells_of(ANSWER, 4)
    scores = torch.linspace(-3, 3, len(cells.count))
    cuts = likelihood.cuts()[0].numpy()
    reference = OrderedModel(ANSWER, scores[cell, None].numpy(), distr="logit")
    expected = -reference.loglike(np.array([1, cuts[0], *np.log(np.diff(cuts))])) / 90
    assert float(likelihood.loss(scores, cells)) == pytest.approx(expected, rel=1e-5)
    assert likelihood.log_probabilities(torch.tensor([-200.0, 200.0])).isfinite().all()


def test_averaging_over_an_unknown_score_against_quadrature():
    likelihood, (nodes, weights) = shaken(CumulativeLogit(SCALE)), np.polynomial.hermite_e.hermegauss(40)
    exact = weights @ likelihood.probability(torch.tensor(0.5 + 2 * nodes).float()).numpy() / weights.sum()
    np.testing.assert_allclose(likelihood.probability(torch.tensor(0.5), torch.tensor(4.0)), exact, atol=0.02)


def test_raters_have_cuts_of_their_own_and_a_stranger_the_common_ones():
    likelihood = shaken(CumulativeLogit(SCALE, raters=3))
    cuts = likelihood.cuts(torch.tensor([0, 1, -1]))[0]
    assert (cuts.diff() > 0).all()
    assert not torch.allclose(cuts[0], cuts[1])
    torch.testing.assert_close(cuts[2], likelihood.cuts()[0])


def test_two_parts_leave_the_odds_within_a_side_to_the_scale():
    likelihood, scores = shaken(TwoPart(SCALE)), torch.tensor([0.3, -1.0])
    found = likelihood.probability(scores).numpy()
    scale = np.diff([0, *expit(likelihood.cuts()[0].numpy() - 0.3), 1])
    weight = expit(float(likelihood.weight))
    toxic = expit((1 - weight) * np.log(scale[2:].sum() / scale[:2].sum()) - weight)
    expected = [*(scale[:2] / scale[:2].sum() * (1 - toxic)), *(scale[2:] / scale[2:].sum() * toxic)]
    np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("fill", [0, 2])
@pytest.mark.parametrize("kind", ["scale", "classes", "two levels"])
def test_lslds_loss_at_each_cut(kind, fill):
    size = 2 if kind == "two levels" else 4
    space = answer_space(answers=tuple("abcd")[:size], ordered=kind != "classes", labels=None)
    likelihood, answer = shaken((CumulativeLogit if space.ordered else Softmax)(space)), ANSWER % size
    table = torch.randn(6, 3, *likelihood.shape)
    cells = cells_of(answer, size)[0].gridded(fill)
    scores = table if cells.item is None else table[cells.item, cells.member]
    terms = LSLDLoss(likelihood, 0.3, 0, 5)(scores, cells, torch.zeros(1))
    each = table[ITEM, MEMBER].numpy()
    if space.ordered:
        events = expit(each[:, None] - likelihood.cuts()[0].numpy())
        p, happened = -np.diff(events, prepend=1, append=0), answer[:, None] > np.arange(size - 1)
    else:
        p = events = softmax(each + likelihood.offsets.numpy(), axis=1)
        happened = np.eye(size)[answer]
    divergences = []
    for item in range(6):
        y = happened[item == ITEM].mean(0)
        above = ((1 + np.tanh(5 * (events[item == ITEM] - y))) / 2).clip(1e-4, 1 - 1e-4).mean(0)
        divergences.append(rel_entr(y, above) + rel_entr(1 - y, 1 - above))
    expected = -np.log(p[np.arange(90), answer]).mean() + 0.3 * np.mean(divergences)
    assert float(terms["loss"]) == pytest.approx(expected, rel=1e-4)
    if size == 2:
        binary = LSLDLoss(Bernoulli(), 0.3, 0, 5)(scores - likelihood.centre, cells, torch.zeros(1))
        torch.testing.assert_close(terms, binary)


def test_a_model_with_one_score_is_told_what_classes_need():
    cells, _ = cells_of(ANSWER, 4)
    with pytest.raises(InputError, match="need 4 scores for each cell"):
        Softmax(SCALE).loss(torch.zeros(len(cells.count)), cells)
