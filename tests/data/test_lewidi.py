import json

import numpy as np
import pytest

from lsld_lightning import InputError, cross_validate, load_dataset
from lsld_lightning.evaluation import lewidi
from lsld_lightning.presets import preset


def write(folder, name, make, raters=None):
    for number, part in enumerate(["train", "dev", "test"]):
        (folder / f"{name}_{part}.json").write_text(json.dumps(make(part, number)))
    if raters:
        (folder / f"{name}_annotators_meta.json").write_text(raters)
    return folder / name


def test_the_2023_form_with_ids_that_start_again_and_groups_in_other_info(tmp_path):
    about = {"annotators group": "group1,group1,group2", "group1": "target group", "group2": "control group"}
    item = {"annotators": "Ann1,Ann2,Ann3", "annotations": "1,0,0", "other_info": about}
    (tmp_path / "lewidi").mkdir()
    write(tmp_path / "lewidi", "HS-Brexit", lambda part, _: {key: item | {"text": f"{part} {key}"} for key in "12"})
    data = load_dataset("hs_brexit", data_dir=tmp_path)
    assert data.items["item_id"].tolist() == ["train-1", "train-2", "dev-1", "dev-2", "test-1", "test-2"]
    assert data.raters["annotator_group"].tolist() == ["target group", "target group", "control group"]
    assert data.labelled["label"].tolist() == [1, 0, 0] * 6


def test_the_2025_form_with_its_raters_file_and_a_test_without_answers(tmp_path):
    def items(part, number):
        item = {"text": {"post": f"A {part} post", "reply": "Sure."}, "annotators": "Ann0,Ann1,Ann2", "lang": "en"}
        answers = {} if part == "test" else {"annotations": {"Ann0": "1", "Ann1": 0, "Ann2": "0"}}
        return {str(number): item | answers | {"other_info": {"explanations": ["It is ironic."]}}}

    raters = '{"0": {"Age": 19.0, "Gender": "Female",}, "1": {"Age": "DATA_EXPIRED", "Gender": "DATA_EXPIRED"},}'
    prefix = write(tmp_path, "Mine", items, raters)
    data = load_dataset("lewidi", prefix=prefix, descriptors=["gender"], continuous=["age"])
    assert (data.segments, data.items["item_id"].tolist()) == (("post", "reply"), ["0", "1", "2"])
    assert data.raters["gender"].tolist() == ["Female", "", ""]
    np.testing.assert_array_equal(data.raters["age"], [19, np.nan, np.nan])
    predictions = cross_validate(data, "constant_by_rater").predictions
    assert predictions["rater_id"].tolist() == ["Ann0", "Ann1", "Ann2"]
    assert predictions["label"].isna().all()
    (tmp_path / "Mine_dev.json").unlink()
    with pytest.raises(InputError, match=r"Mine_dev.json: no such file.*dataset.parts="):
        load_dataset("lewidi", prefix=prefix)
    with pytest.raises(InputError, match="dataset=lewidi"):
        load_dataset(ratings_file=tmp_path / "Mine_train.json")


@pytest.mark.parametrize("name", ["md_agreement", "convabuse", "armis", "hs_brexit", "csc", "multipico", "paraphrase"])
def test_each_preset_can_download_its_files(name):
    settings = preset("dataset", name)
    for part in settings["parts"]:
        file = f"{settings['prefix']}_{part}.json"
        assert settings["downloads"][file]["url"].endswith(file.removeprefix("lewidi"))


@pytest.mark.parametrize(
    ("name", "sizes", "ratings", "floor"),
    [
        ("md_agreement", [6592, 1104, 3057], 53764, 0.653),
        ("convabuse", [2398, 812, 840], 12168, 0.453),
        ("armis", [657, 141, 145], 2829, 0.684),
    ],
)
def test_the_real_2023_files_and_their_floors(real_data, name, sizes, ratings, floor):
    data = load_dataset(name)
    assert (np.bincount(data.sides).tolist(), len(data.labelled)) == (sizes, ratings)
    assert cross_validate(data, "constant").metrics["mean"]["soft_cross_entropy"] == pytest.approx(floor, abs=1e-3)


def test_the_measures_give_the_published_floor_of_paraphrase(real_data):
    data = load_dataset("paraphrase")
    train, test = (data.labelled[data.sides[data.labelled["item"]] == side] for side in (0, 2))
    commonest = train.groupby("rater")["answer"].agg(lambda own: own.mode()[0])[test["rater"]].to_numpy()
    distance = lewidi.absolute_distance(test["item"].to_numpy(), test["answer"].to_numpy(), commonest, 11)
    assert distance.mean() == pytest.approx(0.362, abs=1e-3)
    assert cross_validate(data, "constant").metrics["mean"]["wasserstein"] == pytest.approx(3.23, abs=0.005)
