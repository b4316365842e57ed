"""The example of docs/extending.md, from a user's own folder."""

import re
import sys
from pathlib import Path

import pandas as pd
import pytest

from lsld_lightning import InputError, Predictor, fit, load_dataset
from lsld_lightning.models.core import registry
from tests.support import CASES, SMALL_DEMO, command, run

MANUAL = (Path(__file__).parents[2] / "docs/extending.md").read_text()


@pytest.fixture
def project(tmp_path, monkeypatch):
    for content, name in re.findall(r"```(?:python|yaml)\n(# (my\S+)\n.*?)```", MANUAL, re.DOTALL):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_given", {})
    yield tmp_path
    sys.modules.pop("my_models", None)


def forget():
    sys.modules.pop("my_models")
    registry._given.clear()


def test_it_trains_and_reports_and_loads_only_when_it_is_named(project):
    run("train", "--config-dir", "myconf", "model=additive", *SMALL_DEMO, "fold=0", "logger=csv", "output_dir=run")
    assert pd.read_csv("run/summary.csv").query("label == 'additive'")["auc"].item() > 0.6
    arguments = "checkpoint=run/fold_0", f"texts={CASES}/clean.csv", "output_dir=out"
    with pytest.raises(InputError, match=r"models=\[my_models.Additive\]"):
        command("predict", *arguments)
    assert "my_models" not in sys.modules
    command("predict", *arguments, "models=[my_models.Additive]")
    assert pd.read_csv("out/predictions.csv")["rate"].nunique() == 12


def test_from_python_and_as_an_entry_point(project):
    from my_models import Additive

    data = load_dataset("demo", n_items=20)
    predictor = fit(data, Additive, steps=20)
    predictor.save("mine")
    expected = predictor.predict("New")
    assert Predictor.load("mine", models=[Additive]).predict("New").equals(expected)
    forget()
    (installed := project / "my_models-1.0.dist-info").mkdir()
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: my-models\nVersion: 1.0\n")
    (installed / "entry_points.txt").write_text("[lsld_lightning.models]\nadditive = my_models:Additive\n")
    assert Predictor.load("mine").predict("New").equals(expected)
    assert fit(data, "additive", steps=20).predict("New").equals(expected)
    command("train", "model=additive", *SMALL_DEMO, "+model.steps=20", "fold=none", "logger=csv", "output_dir=run")
    assert len(Predictor.load("run").predict("New")) == 1


def test_a_model_written_from_the_first_releases_manual(project):
    source = Path("my_models.py").read_text().replace("cells.raters", "cells.panel")
    imports = "from lsld_lightning.data.batches import Cells\nfrom lsld_lightning.models.core.base import "
    Path("my_models.py").write_text(source.replace("from lsld_lightning import Cells, ", imports))
    from my_models import Additive

    assert fit(load_dataset("demo", n_items=20), Additive, steps=5).predict("New")["rate"].between(0, 1).all()


@pytest.mark.parametrize("name", ["Additive", "__init__", "__doc__"])
def test_no_class_name_in_a_checkpoint_causes_an_import(project, name):
    with pytest.raises(InputError, match="not loaded unasked"):
        registry.stored_class(f"my_models.{name}", project / "model.ckpt")
    assert "my_models" not in sys.modules
