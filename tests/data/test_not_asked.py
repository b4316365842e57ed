"""Questions that some raters were never asked, and other slips of a first use. All of the ratings are simulated."""

import json
import shlex
import unicodedata

import numpy as np
import pandas as pd
import pytest

from lsld_lightning import Annotations, InputError, cli, load_dataset
from lsld_lightning.data.datasets import read_dataset
from tests.data.export_cases import pasted, said

ITEMS, RATERS = 60, 4


def ticks(seed=0):
    """Items differ in how often they are ticked, and the first of the second half is ticked by all."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"item_id": np.repeat(range(ITEMS), RATERS), "rater_id": np.tile(range(RATERS), ITEMS)})
    for tag in "ab":
        rows[tag] = rng.random(len(rows)) < rng.beta(2, 3, ITEMS)[rows["item_id"]]
    rows.loc[rows["item_id"] == ITEMS // 2, ["a", "b"]] = True
    return rows.assign(text="text " + rows["item_id"].astype(str))


def lists(rows):
    return [[tag for tag in "ab" if row[tag]] for row in rows.to_dict("records")]


def tagged(rows):
    return rows.drop(columns=["a", "b"]).assign(label=list(map(";".join, lists(rows))))


def digits(cells):
    return "".join(map(str, cells.astype(int)))


def label_studio(rows, path, **more):
    tasks = {}
    for row, some in zip(rows.to_dict("records"), lists(rows), strict=True):
        given = {"flags": some} | {name: [row[column]] for name, column in more.items()}
        result = [{"from_name": name, "type": "choices", "value": {"choices": v}} for name, v in given.items() if v]
        task = tasks.setdefault(row["item_id"], {"id": row["item_id"], "data": {"text": row["text"]}})
        task.setdefault("annotations", []).append({"completed_by": row["rater_id"] + 1, "result": result})
    path.write_text(json.dumps(list(tasks.values())))
    return "label_studio", {"ratings_file": path, "questions": {"flags": {"multi_label": True}}}


def options(rows, path):
    return "label_studio", label_studio(rows, path)[1] | {"questions": ["a", "b"]}


def prodigy(rows, path, offered=lambda row: "ab"):
    tasks = [
        {"text": row["text"], "answer": "accept", "accept": some, "_annotator_id": f"r{row['rater_id']}"}
        | {"options": [{"id": tag, "text": tag} for tag in offered(row)]}
        for row, some in zip(rows.to_dict("records"), lists(rows), strict=True)
    ]
    path.with_suffix(".jsonl").write_text("\n".join(map(json.dumps, tasks)))
    return "prodigy", {"ratings_file": path.with_suffix(".jsonl"), "multi_label": True}


def mturk(rows, path):
    names = {"item_id": "HITId", "rater_id": "WorkerId", "text": "Input.text", "a": "Answer.x.a", "b": "Answer.x.b"}
    rows.rename(columns=names).to_csv(path.with_suffix(".csv"), index=False)
    return "mturk", {"ratings_file": path.with_suffix(".csv"), "multi_label": True}


def plain(rows, path):
    tagged(rows).to_csv(path.with_suffix(".csv"), index=False)
    return "table", {"ratings_file": path.with_suffix(".csv"), "multi_label": True}


def boxes(rows, path):
    rows.assign(a=np.where(rows["a"], "yes", "")).to_csv(path.with_suffix(".csv"), index=False)
    return "table", {"ratings_file": path.with_suffix(".csv"), "questions": ["a"], "negative": [""]}


@pytest.mark.parametrize("write", [label_studio, options, prodigy, mturk, plain, boxes])
def test_tags_that_were_added_halfway(write, tmp_path):
    rows = ticks()
    early = rows["item_id"] < ITEMS // 2
    rows.loc[early, ["a", "b"]] = False
    name, settings = write(rows, tmp_path / "t.json")
    data = load_dataset(name, **settings)
    assert said(data)["a"] == digits(rows["a"])
    (warning,) = (line for line in data.summary().splitlines() if "WARNING" in line)
    assert "on 30 items" in warning
    assert "'dataset.not_asked=[runs]'" in warning
    data = load_dataset(name, **settings, not_asked=["runs"])
    assert said(data)["a"] == digits(rows["a"][~early])
    assert "WARNING" not in data.summary()


@pytest.mark.parametrize("kind", ["files", "raters", "tags", "runs"])
def test_other_silences(kind, tmp_path):
    rows = ticks() if kind != "runs" else ticks().sample(frac=1, random_state=0).reset_index(drop=True)  # by time
    silent = rows["rater_id"] == 2 if kind == "raters" else rows.index < len(rows) // 2
    rows.loc[silent, ["a"] if kind == "tags" else ["a", "b"]] = False
    rows.loc[len(rows) // 2, "a"] = True
    parts = [rows[silent], rows[~silent]] if kind == "files" else [rows]
    files = [plain(part, tmp_path / str(number))[1]["ratings_file"] for number, part in enumerate(parts)]
    assert f"'dataset.not_asked=[{kind}]'" in load_dataset(ratings_file=files, multi_label=True).summary()
    data = load_dataset(ratings_file=files, multi_label=True, not_asked=[kind])
    assert said(data)["a"] == digits(rows["a"][~silent])
    assert said(data)["b"] == digits(rows["b"] if kind == "tags" else rows["b"][~silent])


def test_chance_gives_no_warning_and_drops_nothing():
    for seed in range(5):
        rows = ticks(seed)
        data = Annotations.from_frame(tagged(rows), multi_label=True, not_asked=["runs", "raters", "tags"])
        assert said(data) == {tag: digits(rows[tag]) for tag in "ab"}


def test_label_studio_can_skip_all_that_tick_nothing(tmp_path):
    rows = ticks()
    name, settings = label_studio(rows, tmp_path / "t.json")
    assert said(load_dataset(name, **settings, no_answer=[""]))["a"] == digits(rows["a"][rows["a"] | rows["b"]])


@pytest.mark.parametrize("settings", [{}, {"multi_label": False, "questions": ["a", "b"]}])
def test_an_option_that_prodigy_did_not_offer(settings, tmp_path):
    rows = ticks().head(12).assign(a=[False] * 4 + [True, False] * 4)
    name, usual = prodigy(rows, tmp_path / "t", lambda row: "ab" if row["item_id"] else "b")
    assert said(load_dataset(name, **usual | settings)) == {"a": "10101010", "b": digits(rows["b"])}


@pytest.mark.parametrize(
    ("cells", "levels", "own", "answers"),
    [
        (["a;b", "", "", "b"], [1, None, 0, 1], {}, "100"),
        (["a;b", "", "", "b"], [1, None, 0, 1], {"negative": [""]}, "1000"),
        (["a;b", *[""] * 10], [1, *[None] * 10], {}, "1" + "0" * 10),  # a follow-up to a tick
        (["a;b", "b", "", "b", ""], [None, None, None, 1, 0], {}, "10000"),  # an optional question
    ],
)
def test_a_row_that_is_blank_throughout(cells, levels, own, answers):
    rows = pd.DataFrame({"item_id": range(len(cells)), "rater_id": "al", "kinds": cells, "level": levels})
    data = Annotations.from_frame(rows, questions={"level": {}, "kinds": {"multi_label": True, **own}})
    assert said(data)["a"] == answers
    assert own or "rows with no tag and no other answer" in data.summary()


@pytest.mark.parametrize("tool", ["table", "mturk", "label_studio"])
def test_a_question_that_an_earlier_file_lacks(tool, tmp_path):
    rows = ticks().head(8).assign(a=list("10101100"), b=["", "", "", "", "1", "", "0", "1"])
    names = {"item_id": "HITId", "rater_id": "WorkerId", "text": "Input.text", "a": "Answer.a", "b": "Answer.b"}
    names = {"table": {}, "mturk": names, "label_studio": {"item_id": "id", "rater_id": "annotator"}}[tool]
    files = [tmp_path / "1.csv", tmp_path / "2.csv"]
    rows.head(4).drop(columns="b").rename(columns=names).to_csv(files[0], index=False)
    rows.tail(4).rename(columns=names).to_csv(files[1], index=False)
    data = load_dataset(tool, ratings_file=files, questions={"a": {}, "b": {"negative": [""]}})
    assert said(data) == {"a": "10101100", "b": "1001"}
    assert "'b' is read as not asked in file 1" in data.summary()
    for questions, fault in [(["a", "c"], "'c'"), (["b"], "1.csv has no column 'b'")]:
        with pytest.raises(InputError, match=fault):
            load_dataset(tool, ratings_file=files, questions=questions)


TABLE = pd.DataFrame({"item_id": [1, 2], "rater_id": "al", "ironía": ["yes", "no"], "u": [5, 1], "i": [0, 1]})


def test_known_questions_in_ones_own_config():
    known = {"ironía": {}, "u": {"scale": [1, 3, 5]}}
    long = TABLE.drop(columns="i").melt(["item_id", "rater_id"], var_name="q", value_name="label")
    for rows, settings in [(TABLE, {}), (long, {"question": "q"})]:
        assert said(Annotations.from_frame(rows, known_questions=known, **settings)) == {"ironía": "10", "u": "20"}


def test_small_slips():
    decomposed = TABLE.rename(columns=lambda name: unicodedata.normalize("NFD", name))
    assert said(Annotations.from_frame(decomposed, questions=["ironía", "i"])) == {"ironía": "10", "i": "01"}
    summary = Annotations.from_frame(TABLE, questions=["u", "i"], threshold=4).summary()
    assert "threshold=4 puts every answer ('0', '1') on one side" in summary
    with pytest.raises(InputError, match=r"""'dataset.questions=\["ironía",u\]'"""):
        Annotations.from_frame(TABLE)
    with pytest.raises(InputError, match="nobody ticked it, leave it out"):
        Annotations.from_frame(tagged(ticks()), multi_label=True, questions=["a", "spam"])


def test_the_setting_that_reads_them_all_has_each_mapping(tmp_path):
    rows = ticks().head(4).assign(a=True, b=[True, False] * 2, t=["Polite", "it's blunt"] * 2, n=list("1241"))
    path = label_studio(rows, tmp_path / "t.json", tone="t", level="n")[1]["ratings_file"]
    with pytest.raises(InputError) as error:
        load_dataset("label_studio", ratings_file=path)
    argument = str(error.value).partition("To read them all, set ")[2].partition(", less any")[0]
    data = read_dataset(pasted(argument, "label_studio", path))
    assert said(data) == {"a": "1111", "b": "1010", "tone": "0101", "level": "0130"}


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("'dataset.questions=[Is it polite?,ironía]'", "double quotes around each entry"),
        ("""'dataset.questions={"Is it polite?":{}}'""", '{polite:{label:"Is it polite?",word:polite}}'),
        ("'dataset.questions={Is it polite?:{},a/b:{}}' dataset.questions=[a]", "to `known_questions:`"),
    ],
)
def test_arguments_that_hydra_refuses(arguments, remedy, capsys):
    with pytest.raises(SystemExit), cli._one_message("train"):
        cli.compose_config("train", "dataset=table", *shlex.split(arguments))
    assert remedy in capsys.readouterr().err
