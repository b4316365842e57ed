import pandas as pd
import pytest

from lsld_lightning import Annotations, InputError
from lsld_lightning.jobs.train_job import job_folder
from tests.data.export_cases import WORDS, read, saved
from tests.support import CASES, compose_config

CLEAN = pd.read_csv(CASES / "clean.csv")
EXPECTED = Annotations.from_frame(CLEAN, **WORDS).fingerprint()


def test_repeats_are_dropped_up_to_a_fifth_of_the_ratings():
    data = Annotations.from_frame(pd.concat([CLEAN, CLEAN[:18]]), **WORDS)
    assert data.fingerprint() == EXPECTED
    assert "repeated ratings dropped (dataset.repeated_ratings=first): 18" in data.summary()
    with pytest.raises(InputError, match=r"19 of the 91 ratings.*several questions, or several raters under one id"):
        Annotations.from_frame(pd.concat([CLEAN, CLEAN[:19]]), **WORDS)


def test_a_table_of_several_questions_is_refused_unless_a_policy_is_set():
    table = pd.concat([CLEAN.assign(question="rude"), CLEAN.assign(question="kind", label="ok")])
    with pytest.raises(InputError, match=r"The column 'question' tells them apart \('rude', 'kind'\)"):
        Annotations.from_frame(table, **WORDS)
    assert Annotations.from_frame(table, repeated_ratings="first", **WORDS).fingerprint() == EXPECTED


def test_a_file_for_each_rater(tmp_path):
    for rater, rows in CLEAN.groupby("rater_id"):
        saved(rows.assign(rater_id="me"), tmp_path, f"{rater}.csv")
    with pytest.raises(InputError, match=r"different files.*dataset.rater_per_file=true"):
        read("table", tmp_path / "*.csv", **WORDS)
    assert (
        read("table", tmp_path / "*.csv", rater_per_file=True, **WORDS)
        .summary()
        .startswith("table: 12 items, 6 raters")
    )
    for rater, rows in CLEAN.groupby("rater_id"):
        saved(rows.assign(item_id=rater + rows["item_id"]).drop(columns="rater_id"), tmp_path, f"{rater}.csv")
    with pytest.raises(InputError, match=r"same texts different ids.*dataset.item=null"):
        read("table", tmp_path / "*.csv", rater_per_file=True, **WORDS)
    data = read("table", tmp_path / "*.csv", rater_per_file=True, item=None, descriptors=["region"], **WORDS)
    assert (len(data.items), data.raters["rater_id"].tolist()) == (12, sorted(CLEAN["rater_id"].unique()))
    with pytest.raises(InputError, match="has several raters in 'rater_id'"):
        read("table", CASES / "clean.csv", rater_per_file=True, **WORDS)


def test_the_new_defaults_leave_a_jobs_folder_as_it_was():
    config = compose_config("train", "dataset=crehate")
    former = {key: value for key, value in config["dataset"].items() if key != "rater_per_file"}
    folders = [
        job_folder(config | {"dataset": dataset}, multirun=True)
        for dataset in (config["dataset"], former | {"repeated_ratings": "first"}, former | {"rater_per_file": True})
    ]
    assert folders[0] == folders[1] != folders[2]


def test_those_who_never_answered_are_not_counted():
    table = pd.concat([CLEAN, CLEAN[:1].assign(item_id="new", text="Hi.", rater_id="absent", region="west", label="")])
    summary = Annotations.from_frame(table, descriptors=["region"], **WORDS).summary()
    assert summary.startswith("table: 12 items, 6 raters, 2 profiles, 72 ratings")
    assert "raters who never answered, and are not counted: 1" in summary
    assert "items that nobody answered, which are not counted: 1" in summary


def test_the_summary_names_other_answers_and_shows_no_text_or_rater():
    table = CLEAN.assign(item_id=CLEAN["text"], gold=CLEAN.groupby("item_id")["label"].transform("first"))
    assert Annotations.from_frame(table, **WORDS).notes == (
        "answers read from 'label'",
        "for example, row 0 gives its item the answer 'ok', which counts as not toxic",
        "answers left unread: 'gold'",
    )
    assert "no two ratings of an item differ" in Annotations.from_frame(table, label="gold", **WORDS).summary()
    wide = CLEAN.pivot(index="item_id", columns="rater_id", values="label").assign(majority="ok")
    summary = Annotations.from_frame(wide, wide=True, **WORDS).summary()
    assert "lists the others: 'majority'" in summary
    assert not [rater for rater in CLEAN["rater_id"] if rater in summary]


def test_only_unused_columns_may_share_a_name(tmp_path):
    path = saved(pd.concat([CLEAN, CLEAN["region"]], axis=1), tmp_path)
    assert read("table", path, **WORDS).fingerprint() == EXPECTED
    for settings in ({"descriptors": ["region"]}, {"wide": True}):
        with pytest.raises(InputError, match="more than one column named 'region'"):
            read("table", path, **settings, **WORDS)
