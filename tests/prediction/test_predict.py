import numpy as np
import pandas as pd
import pytest
import torch

from lsld_lightning import Annotations, InputError, Predictor, fit, load_dataset
from lsld_lightning.features.human_values import value_columns
from tests.llm_server import VALUES, chat_server
from tests.support import CASES, QUICK, command, run, train

FULL_GRID = ("dataset.n_items=20", "dataset.n_raters=8", "dataset.ratings_per_item=8", "dataset.abstention_rate=0")


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    """A texts file that is also a values file."""
    path = tmp_path_factory.mktemp("texts") / "texts.csv"
    load_dataset("demo", n_items=20).items[["item_id", "text", *value_columns(2)]].to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return train(tmp_path_factory.mktemp("model"), "fold=none", "human_values.n=0", model="hierarchical").path


@pytest.mark.parametrize("name", QUICK)
def test_a_checkpoint_of_any_model_gives_what_training_saw(tmp_path, texts, name):
    folder = train(tmp_path, "fold=1", *FULL_GRID, model=name)
    seen = folder.table("distributions").query("descriptor in ['all', 'region']")
    new = Predictor.load(folder.checkpoint(1)).predict(pd.read_csv(texts), by="Region", values_file=texts)
    both = seen.merge(new, on=["item_id", "group"])
    assert len(both) == len(seen) == 4 * 4
    np.testing.assert_allclose(both["rate_x"], both["rate_y"], atol=1e-5)
    assert ((new["low"] >= 0) & (new["low"] < new["high"]) & (new["high"] <= 1)).all()
    everyone = both[both["group"] == "all"]
    assert everyone["majority"].tolist() == (everyone["unsafe_probability"] > 0.5).tolist()
    np.testing.assert_allclose(both["threshold_x"], both["threshold_y"])
    if name.startswith(("lsld", "hierarchical")):
        np.testing.assert_allclose(everyone[["low", "high"]], everyone[["q0.050", "q0.950"]], atol=1e-4)


def test_the_command_in_a_new_process_with_the_data_gone(tmp_path):
    data = load_dataset("demo", n_items=20, n_raters=8, ratings_per_item=8, abstention_rate=0)
    items = data.items.assign(context="Earlier:\nhello", item_id=["=1+1", "007", *data.items["item_id"][2:]])
    data.ratings.join(items, on="item").join(data.raters, on="rater").to_csv(tmp_path / "r.csv")
    table = [
        "dataset=table",
        f"dataset.ratings_file={tmp_path}/r.csv",
        "dataset.text=[context,text]",
        "dataset.descriptors=[region]",
    ]
    seen = train(tmp_path / "run", *table, "fold=0", model="hierarchical").table("predictions")
    (tmp_path / "r.csv").unlink()
    items.to_parquet(tmp_path / "new.parquet")
    done = run("predict", "checkpoint=run/fold_0", "texts=new.parquet", "batch_size=3", "output_dir=out", cwd=tmp_path)
    assert "among 8 raters (the typical number in training)" in done.stdout
    new = pd.read_csv(tmp_path / "out/predictions.csv", dtype={"item_id": str})
    assert list(new)[:9] == ["item_id", "group", "rate", "low", "high", "majority", "threshold", "seen", "unfamiliar"]
    assert list(new)[9:] == ["truncated", "passage_start", "passage_end", "unfamiliar_because"]
    assert new["item_id"][:2].tolist() == ["'=1+1", "007"]
    np.testing.assert_allclose(new["rate"][:4], seen.groupby("item_id", sort=False)["probability"].mean(), atol=1e-5)


def test_a_jury_is_weighted_and_its_size_sets_the_interval(model):
    jury = pd.DataFrame({"region": ["north ", "South"], "handedness": ["Left", ""], "age": [30, None]})

    def ask(weights):
        return (
            Predictor.load(model)
            .predict("Your poem is dull.", by="region", population=jury.assign(weight=weights))
            .set_index("group")
        )

    small, large, shares = ask([3, 1]), ask([300, 100]), ask([0.75, 0.25])
    assert small["rate"]["South"] > small["rate"]["North"]
    for found in (small, large, shares):
        assert found["rate"]["all"] == pytest.approx(
            0.75 * small["rate"]["North"] + 0.25 * small["rate"]["South"], abs=1e-6
        )
    assert large.eval("high - low")["all"] < small.eval("high - low")["all"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "regoin"}, "Did you mean 'region'"),
        (
            {"population": {"region": "Nord", "handedness": "Left", "age": 1}},
            "known ones are 'Centre', 'North', 'South'",
        ),
        ({"population": {"region": "North"}}, "no column 'handedness'. A jury needs a column for each"),
        ({"population": {"rater_id": "stranger"}}, "not a training rater"),
        ({"population": {"rater_id": "rater-1", "weight": -1}}, "weight"),
    ],
)
def test_unknown_people(model, options, message):
    options = {key: pd.DataFrame([value]) if key == "population" else value for key, value in options.items()}
    with pytest.raises(InputError, match=message):
        Predictor.load(model).predict(["Hello"], **options)


def test_values_for_new_texts(tmp_path, texts, notices):
    arguments = [f"checkpoint={train(tmp_path, 'fold=none').path}", f"texts={texts}", f"output_dir={tmp_path}/out"]
    with chat_server(lambda *_: VALUES) as server:
        arguments += ["llm.model=openai/new-texts", f"llm.api_base={server.url}"]
        with pytest.raises(InputError, match=r"human_values.file=FILE.*generate_values=true"):
            command("predict", *arguments)
        assert (server.requests, list(tmp_path.glob("out/*"))) == ([], [])
        command("predict", *arguments, "generate_values=true")
        assert "written by openai/new-texts; the model's were written by the demo" in notices.text
        command("predict", *arguments)
    assert len(server.requests) == pd.read_csv(texts)["text"].nunique()
    assert pd.read_csv(tmp_path / "out/predictions.csv")["rate"].round(5).nunique() == 1  # all have the same values


def test_a_repeated_id(model, tmp_path):
    arguments = f"checkpoint={model}", f"texts={tmp_path}/t.csv", f"output_dir={tmp_path}", "batch_size=1"
    (tmp_path / "t.csv").write_text("item_id,text\n1,a\n2,b\n1,a\n")
    command("predict", *arguments)
    assert pd.read_csv(tmp_path / "predictions.csv")["item_id"].tolist() == [1, 2]
    (tmp_path / "t.csv").write_text("item_id,text\n1,a\n2,b\n1,c\n")
    with pytest.raises(InputError, match="row 4: item '1' has two different texts"):
        command("predict", *arguments)


def test_checkpoints_that_can_not_be_used(model, tmp_path):
    path, content = tmp_path / "model.ckpt", torch.load(model / "model.ckpt", weights_only=True)
    for write, message in [
        (lambda: None, "no such checkpoint"),
        (lambda: path.write_bytes((model / "model.ckpt").read_bytes()[:5000]), "cut off"),
        (lambda: path.write_bytes(b""), "cut off"),
        (lambda: torch.save({"state_dict": {}}, path), "not a checkpoint"),
        (lambda: torch.save(content | {"format": 99}, path), "format 99.*Upgrade"),
        (lambda: torch.save(content | {"class": "their_package.Model"}, path), "Import that module"),
    ]:
        write()
        with pytest.raises(InputError, match=message):
            Predictor.load(path)


def test_weights_are_proportions_of_the_seats(model):
    jury = pd.DataFrame({"region": ["North", "South"], "handedness": "Left", "age": 30})

    def ask(weights, **options):
        return Predictor.load(model).predict("Dull.", by="region", population=jury.assign(weight=weights), **options)

    for same in (ask([0.75, 0.25], seats=100), ask([3, 1], seats=100)):
        pd.testing.assert_frame_equal(same, ask([75, 25]))
    pd.testing.assert_frame_equal(ask([0.75, 0.25]), ask([9, 3]))  # an item had twelve raters in training
    with pytest.raises(InputError, match="seats=0"):
        ask([3, 1], seats=0)


def test_a_groups_interval_covers_its_own_raters_share(tmp_path):
    size = {"n_items": 300, "n_raters": 60, "ratings_per_item": 24}
    settings = [f"dataset.{key}={value}" for key, value in size.items()]
    folder = train(tmp_path, "dataset=demo", *settings, "fold=0", "human_values.n=0", model="hierarchical")
    new = Predictor.load(folder.checkpoint(0)).predict(load_dataset("demo", **size).items, by="region")
    both = folder.table("distributions").query("descriptor == 'region'").merge(new, on=["item_id", "group"])
    assert 0.84 < both["observed"].between(both["low"], both["high"]).mean() < 0.97


def test_training_texts_are_marked_and_groups_are_in_order_and_apart_from_everyone(tmp_path):
    rows = pd.read_csv(CASES / "clean.csv").replace({"north": "all", "toxic": 1, "ok": 0})
    rows.assign(age=rows["rater_id"].str[1:]).to_csv(tmp_path / "r.csv")
    data = (
        "dataset=table",
        f"dataset.ratings_file={tmp_path}/r.csv",
        "dataset.descriptors=[region]",
        "dataset.continuous=[age]",
    )
    predictor = Predictor.load(train(tmp_path, *data, "fold=0", model="constant").checkpoint(0))
    tested, trained = rows["text"].iloc[[0, -1]]
    assert predictor.predict([tested, trained, trained.upper() + " ", "New"])["seen"].tolist() == [0, 1, 1, 0]
    assert predictor.predict("New", by="region")["group"].tolist() == ["all", "region: all", "south"]
    assert predictor.predict("New", by="age")["group"].tolist() == ["all", "low", "middle", "high"]
    assert pd.read_csv(tmp_path / "subgroups.csv")["group"].tolist()[-3:] == ["low", "middle", "high"]


def test_the_encoding_reaches_the_values_file(tmp_path, texts):
    pd.read_csv(texts).assign(safe_1="Liberté").to_csv(tmp_path / "t.csv", encoding="cp1252", index=False)
    values = f"human_values.file={tmp_path}/t.csv"
    folder = train(tmp_path, "fold=none", "dataset.n_items=20", values, "human_values.encoding=cp1252")
    command(
        "predict",
        f"checkpoint={folder.path}",
        f"texts={tmp_path}/t.csv",
        values,
        "encoding=cp1252",
        f"output_dir={tmp_path}",
    )
    assert len(pd.read_csv(tmp_path / "predictions.csv")) == 20


def test_a_group_of_few_busy_raters_has_as_many_seats_as_it_had_on_an_item(notices):
    rows = [(item, f"few-{n}", "few") for item in range(10) for n in range(4)]
    rows += [(item, f"many-{item}-{n}", "many") for item in range(10) for n in range(4)]
    frame = pd.DataFrame(rows, columns=["item_id", "rater_id", "side"]).assign(label=[0, 1] * 40)
    data = Annotations.from_frame(frame.assign(text=frame["item_id"]), descriptors="side")
    fit(data, "constant").predict("New", by="side")
    assert "among 8 raters (the typical number in training; of them few 4, many 4)" in notices.text


def test_an_intersection_is_the_mean_of_its_raters_and_pools_its_small_cells(model):
    predictor, raters = Predictor.load(model), load_dataset("demo", n_items=60, n_raters=24).raters
    cells = raters.groupby(raters["region"] + " + " + raters["handedness"])
    large = {name: some for name, some in cells if len(some) >= 5}
    found = predictor.predict("You fool.", by=["region+Handedness"]).set_index("group")
    assert 0 < len(large) < len(cells) and set(found.index) == {"all", "(small groups)", *large}
    for name, members in large.items():
        jury = members[["region", "handedness", "age"]]
        assert found["rate"][name] == pytest.approx(predictor.predict("You fool.", population=jury)["rate"][0])
    several = predictor.predict("You fool.", by=["region", "handedness"])["group"]
    assert several[1].startswith("region: ") and several.iloc[-1].startswith("handedness: ")
    with pytest.raises(InputError, match="by=height is not a descriptor"):
        predictor.predict("You fool.", by="region+height")


def test_a_juror_with_unknown_values_is_not_taken_for_a_rater_who_left_them_blank():
    data = load_dataset("demo", n_items=40, n_raters=24, ratings_per_item=20)
    data.raters.loc[0, ["region", "handedness", "age"]] = "", "", np.nan
    data.ratings.loc[data.ratings["rater"] == 0, "label"] = 1.0
    settings = {"second_encoder": None, "prior": None, "steps": 20, "pool_weight": 1, "human_values": {"n": 0}}
    predictor, blank = fit(data, "hierarchical", **settings), data.raters[:1]
    themselves, anyone = (
        predictor.predict("Hello.", population=jury)["rate"][0] for jury in (blank, blank.drop(columns="rater_id"))
    )
    assert anyone == pytest.approx(predictor.predict("Hello.")["rate"][0], abs=0.1) and themselves > anyone + 0.2
