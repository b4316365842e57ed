import pytest
import torch

from lsld_lightning.models.lsld import hidden_layer
from lsld_lightning.models.lsld.hidden_layer import plain, written_out
from tests.models.test_lsld import make


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("layout", ["pairs", "grid", "a few pairs"])
def test_the_written_out_gradient_is_autograds(layout, dtype):
    cells = make()[1]
    cells = {"pairs": cells, "grid": cells.gridded(0), "a few pairs": cells.take(torch.tensor([700, 3, 4]))}[layout]
    parts = [
        torch.randn(*shape, 6, dtype=dtype, requires_grad=True)
        for shape in ([len(cells.inputs)], [len(cells.raters)], [])
    ]
    ours, theirs, weights = (
        written_out(cells, *parts),
        plain(cells, *parts),
        torch.randn(cells.count.shape, dtype=dtype),
    )
    torch.testing.assert_close(ours, theirs)
    found, expected = (torch.autograd.grad(scores, parts, weights) for scores in (ours, theirs))
    torch.testing.assert_close(found, expected, atol=1e-3 if dtype == torch.float32 else 1e-10, rtol=0)


def test_a_large_batch_takes_it_and_gets_the_same_loss_and_gradients(monkeypatch):
    (model, cells, _), found = make(30), []
    for fewest in (10**9, 1):
        monkeypatch.setattr(hidden_layer, "FEWEST_CELLS", fewest)
        scores = model(cells)
        assert ("WrittenOut" in scores.grad_fn.next_functions[0][0].name()) == (fewest == 1)
        found.append(torch.autograd.grad(model.likelihood.loss(scores, cells), list(model.parameters())))
    torch.testing.assert_close(*found)
