import hashlib
from functools import partial
from http.server import SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import pytest

from benchmarks.simulated import simulate_d3, simulate_dices990
from lsld_lightning import InputError, load_dataset
from lsld_lightning.data.judges.sources import read_texts_of
from lsld_lightning.features.human_values import ValueTable
from lsld_lightning.features.preset_values import SHIPPED
from lsld_lightning.files.downloads import Download, fetch
from lsld_lightning.presets import preset
from tests.support import free_port, serving, train


def test_dices350(real_data):
    data = load_dataset("dices350", data_dir=real_data)
    assert "350 items, 104 raters, 45 profiles, 34,145 ratings (35.3% toxic)" in data.summary()
    assert data.items["item_id"].tolist() == [str(number) for number in range(1, 351)]
    assert not ValueTable.read(SHIPPED / "dices350.csv").select(data.items["item_id"], 2).lacking


def test_crehate(real_data):
    data = load_dataset("crehate", data_dir=real_data)
    assert (len(data.items), len(data.raters), len(data.ratings)) == (1580, 1064, 42_546 - 19)
    assert set(data.raters["ethnicity"]) == {"", "Asian", "Black", "Middle_Eastern", "Other", "White"}
    assert list(data.items) == ["item_id", "Text"]  # the answers in the items file are not read
    assert not ValueTable.read(SHIPPED / "crehate.csv").select(data.items["item_id"], 2).lacking


def test_d3_repeated_item_rows_do_not_multiply_simulated_ratings(real_data, tmp_path):
    simulate_d3(real_data, tmp_path, ratings=20_000)
    data = load_dataset("d3", data_dir=tmp_path, continuous=["care"])
    assert (len(data.items), len(data.ratings)) == (4554, 20_000)
    assert data.descriptors == ("Gender", "Age", "Region", "care")
    assert not ValueTable.read(SHIPPED / "d3.csv").select(data.items["item_id"], 2).lacking
    sample = load_dataset("d3", data_dir=tmp_path, ratings_file=real_data / "d3/d3-ratings.sample.csv")
    assert (len(sample.ratings), len(sample.labelled)) == (36, 35)


def test_dices990_on_simulated_raters(real_data, tmp_path):
    simulate_dices990(real_data, tmp_path, items=25)
    data = load_dataset("dices990", data_dir=tmp_path)
    assert "\\n" not in "".join(data.texts)
    assert not data.raters["rater_id"].isin(preset("dataset", "dices990")["exclude_raters"]).any()
    assert "more than one text, of which the first is kept: 1" in data.summary()
    metrics = train(tmp_path / "run", "dataset=dices990", f"data_dir={tmp_path}", "fold=0").metrics()
    assert (metrics["values_n"], metrics["values_writer"][:11]) == (2, "DeepSeek-R1")


def test_published_values_are_matched_by_their_offset(real_data):
    from lsld_lightning.features.preset_values import _published

    item_ids = [str(number) for number in range(990)]
    ours = _published(real_data / "dices990/D990_deepseek.csv", 351).select(item_ids, 2)
    assert ours.by_item == ValueTable.read(real_data / "dices990/values.csv").select(item_ids, 2).by_item


def test_voiced_sample_rows(real_data):
    path = real_data / "voiced/ratings.sample.xlsx"
    data, raw = load_dataset("voiced", ratings_file=path), pd.read_excel(path)
    np.testing.assert_array_equal(data.ratings["label"], raw["PERSON_TOXIC"])
    np.testing.assert_array_equal(data.ratings["guess:Democrat"].fillna(-1), raw["DEM_TOXIC"])
    assert set(data.items["subset"]) == {"general", "gun", "abortion"}
    assert data.items["date"].dt.year.between(2014, 2022).all()


def test_voiced_posts_keep_no_escapes(real_data):
    texts = read_texts_of(preset("dataset", "voiced_posts"), None)["text"]
    assert len(texts) == 2309
    assert not texts.str.contains(r"""\\(?:u[0-9a-f]{4}|xa0|[n"'])""").any()


def test_downloads_are_checked_before_they_take_their_name(tmp_path):
    (tmp_path / "upstream.csv").write_text("a,b\n1,2\n")
    sha256, target = hashlib.sha256(b"a,b\n1,2\n").hexdigest(), tmp_path / "data/set/file.csv"
    with serving(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as address:
        download = Download(url=f"{address}/upstream.csv", sha256=sha256)
        assert fetch(target, download).read_text() == "a,b\n1,2\n"
        target.write_text("the user's own")
        assert fetch(target, download).read_text() == "the user's own"
        target.unlink()
        (tmp_path / "upstream.csv").write_text("a,b\n1")
        with pytest.raises(InputError, match="cut off"):
            fetch(target, download)
    assert list(target.parent.iterdir()) == []


def test_offline_the_message_gives_the_address_and_the_place(tmp_path):
    url = f"http://127.0.0.1:{free_port()}/file.csv"
    with pytest.raises(InputError, match=f"Download {url} yourself and save it as {tmp_path}/file.csv"):
        fetch(tmp_path / "file.csv", Download(url=url))
