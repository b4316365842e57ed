"""What import-linter can't see: the modules that a command really loads, and the names that have moved."""

import importlib

import pytest

import lsld_lightning
from lsld_lightning.models.core.base import ModelOptions
from lsld_lightning.models.core.registry import model_class
from lsld_lightning.options import Options
from lsld_lightning.presets import defaults_at
from tests.support import CASES, run_script


def test_audit_and_review_without_texts_load_neither_torch_nor_lightning(tmp_path):
    data = ["dataset=table", f"dataset.ratings_file={CASES}/no_texts.csv", "dataset.positive=[toxic]"]
    script = f"""
import sys
from tests.support import command
for name in ("audit", "review"):
    command(name, *{data}, "dataset.negative=[ok]", "output_dir={tmp_path}/" + name)
print("loaded:", [name for name in ("torch", "pytorch_lightning") if name in sys.modules])
"""
    assert run_script(script).endswith("loaded: []\n")


def test_former_module_names_give_the_same_classes():
    from lsld_lightning.data.batches import Cells
    from lsld_lightning.models.base import RaterModel

    assert (Cells, RaterModel) == (lsld_lightning.Cells, lsld_lightning.RaterModel)
    former = model_class("lsld_lightning.models.multi_task.MultiTask")
    assert former is model_class("lsld_lightning.models.baselines.multi_task.MultiTask")
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("lsld_lightning.models.no_such_model")


def test_a_default_is_stated_in_its_config_file_alone():
    for name in ("jobs.train_job", "review", "audit", "moderators.corpus", "models.baselines.irpm", "models.lsld"):
        importlib.import_module(f"lsld_lightning.{name}")

    def below(kind):
        return [one for sub in kind.__subclasses__() for one in (sub, *below(sub))]

    twice = [
        f"{kind.__name__}.{key}"
        for kind in below(Options)
        for key, field in kind.model_fields.items()
        if kind.defaults_in and key in defaults_at(kind.defaults_in) and not field.is_required()
        if key not in ModelOptions.model_fields  # which has defaults for users' models, as those have no file
    ]
    assert twice == []
    usual = model_class("lsld_lightning.models.hierarchical.Hierarchical").options_type.usual()
    assert (usual.steps, usual.prior) == (60, "toxicity")
