import pandas as pd
import pytest

from lsld_lightning import InputError, limits, load_dataset
from lsld_lightning.files.formats import Reading

HEADER = "item_id,rater_id,text,label,group\n"


@pytest.fixture
def read(tmp_path):
    def read(rows, **options):
        (tmp_path / "r.csv").write_text(HEADER + rows)
        for key in ("items_file", "raters_file"):
            if key in options:
                (tmp_path / f"{key}.csv").write_text(options[key])
                options[key] = tmp_path / f"{key}.csv"
        return load_dataset(ratings_file=tmp_path / "r.csv", **options)

    return read


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("1,a,x,bad,A\n1,b,x,Bad,A\n1,c,x,meh,A\n", {}, r"row 2: 'Bad' \(2\), 'meh' \(1\).*dataset.positive"),
        ("1,a,x,1,A\n1,b,y,0,A\n", {}, "item '1' has two different texts, in rows 2 and 3"),
        ("1,a,x,1,A\n2,a,y,0,A\n", {"items_file": "item_id,text\n1,x\n"}, "row 3: 1 ratings name items.*'2'"),
        ("1,a,x,1,A\n1,b,x,0,A\n", {"raters_file": "rater_id\na\n"}, "name raters.*'b'"),
        ("1,,x,1,A\n", {}, "row 2: 'rater_id' is empty"),
        ("1,a,x,1,A\n", {"descriptors": ["grup"]}, "Did you mean 'group'"),
        ("1,a,x,1,A\n", {"continuous": ["group"]}, "'A' in 'group' is not a number"),
        ("1,a,,1,A\n", {"item": None}, "every text in 'text' is empty"),
        ("1,a,x,,A\n", {}, "every label is empty"),
        ("1,a,x,1,A\n", {"descriptors": ["label"]}, "can't be a text or a descriptor"),
        ("1,a,x,1,A\n", {"positive": [1], "negative": ["1.0"]}, "in two of"),
        ("1,a,x,1,A\n", {"treshold": 3}, "Did you mean 'threshold'"),
        ("1,a,x,1,A\n1,a,x,0,A\n", {"repeated_ratings": "error"}, "row 3: rater 'a' rates item '1' again"),
        ("1,a,x,1,A\n2,a,y,0,B\n", {"descriptors": "group", "conflicting_profiles": "error"}, "more than one value"),
        ("".join(f"1,{n},x,1,story {n}\n" for n in range(30)), {"descriptors": "group"}, "free text"),
        ("".join(f"1,{n},x,1,zip {n % 501}\n" for n in range(999)), {"descriptors": "group"}, "limit of 500.*Pool its"),
        ("".join(f"1,{n},x,1,{n}\n" for n in range(30)), {"descriptors": "group"}, r"continuous=\[group\]"),
        ("1,a,x,1,A\n1,b,x,0,A\nTotal,,,1,\n", {}, "row 4: this looks like a row of totals"),
        pytest.param(f"1,a,{'x' * (limits.TEXT_CHARACTERS + 1)},1,A\n", {}, "row 2.*limit", id="long text"),
    ],
)
def test_mistakes(read, rows, options, message):
    with pytest.raises(InputError, match=message):
        read(rows, **options)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_too_many_ratings_are_refused_before_any_is_parsed(tmp_path, monkeypatch, suffix):
    table = pd.DataFrame({"item_id": 1, "rater_id": range(4), "text": "one\ntwo\nthree", "label": 1})
    path = tmp_path / f"r.{suffix}"
    table.to_csv(tmp_path / "r.csv", index=False)
    table.to_json(tmp_path / "r.jsonl", orient="records", lines=True)
    table.to_parquet(tmp_path / "r.parquet")
    monkeypatch.setattr(limits, "RATINGS", 4)
    assert len(load_dataset(ratings_file=path).ratings) == 4
    monkeypatch.setattr(limits, "RATINGS", 3)
    monkeypatch.setattr(Reading, "parts", lambda *_: iter(()))
    with pytest.raises(InputError, match="limit of 3 rows"):
        load_dataset(ratings_file=path)


@pytest.mark.parametrize(("policy", "labels"), [("first", [1]), ("last", [0]), ("keep", [1, 0])])
def test_repeated_ratings_follow_the_policy_and_are_counted(read, policy, labels):
    data = read("1,a,x,1,A\n1,a,x,0,A\n", repeated_ratings=policy)
    assert data.ratings["label"].tolist() == labels
    assert f"(dataset.repeated_ratings={policy}): 1" in data.summary()


@pytest.mark.parametrize(("policy", "group"), [("first", "A"), ("last", "B")])
def test_conflicting_profiles_follow_the_policy_and_are_counted(read, policy, group):
    data = read("1,a,x,1,\n2,a,y,1,A\n3,a,z,0,B\n", descriptors=["group"], conflicting_profiles=policy)
    assert data.raters["group"].tolist() == [group]
    assert f"(dataset.conflicting_profiles={policy}): 1" in data.summary()


def test_a_threshold_means_that_value_or_more(read):
    data = read("1,a,x,2,A\n1,b,x,3,A\n1,c,x,4.5,A\n1,d,x,-1,A\n", threshold=3, abstain=[-1])
    assert data.ratings["label"].fillna(-1).tolist() == [0, 1, 1, -1]
    assert len(data.labelled) == 3


def test_anonymous_raters_keep_every_rating(read):
    data = read("1,,x,1,A\n1,,x,1,a\n1,,x,0,B\n", rater=None, descriptors=["group"])
    assert data.anonymous
    assert data.ratings["rater"].tolist() == [0, 0, 1]


def test_a_text_on_the_first_row_alone_and_items_without_ids(read):
    assert read("1,a,x,1,A\n1,b,,0,A\n").texts == ["x"]
    assert read("1,a,x,1,A\n2,b,x,0,A\n3,b,y,0,A\n", item=None).ratings["item"].tolist() == [0, 0, 1]


def test_shuffling_moves_whole_profiles_and_nothing_else():
    data = load_dataset("demo", n_items=20)
    shuffled = data.shuffle_descriptors(0)
    before, after = (one.raters[list(data.descriptors)].to_numpy().tolist() for one in (data, shuffled))
    assert before != after
    assert sorted(before) == sorted(after)
    assert shuffled.fingerprint(descriptors=False) == data.fingerprint(descriptors=False)


def test_thirds_of_a_continuous_descriptor_ignore_missing_values(read):
    rows = "".join(f"1,{n},x,1,{age}\n" for n, age in enumerate([20, 21, 40, 41, 60, 61, ""]))
    groups = read(rows, continuous=["group"]).groups("group")
    assert groups.tolist() == ["20 to 21", "20 to 21", "40 to 41", "40 to 41", "60 to 61", "60 to 61", ""]


def test_texts_that_differ_in_white_space_alone_are_one_text(read):
    assert read('1,a,go away,1,A\n1,b,"go \n away ",0,A\n').texts == ["go away"]


def test_backslash_escapes_are_undone_on_request(read):
    rows = r"1,a,It\u2019s \ud83d\ude02\nfine\xa0\'ok\' C:\dos,1,A"
    assert read(rows, escaped_texts=True).texts == ["It\u2019s \U0001f602\nfine\xa0'ok' C:\\dos"]
    assert read(rows).texts == [rows[4:-4]]


def test_a_value_far_from_the_others_is_named(read):
    rows = "".join(f"1,{n},x,1,{age}\n" for n, age in enumerate([20, 31, 40, 45, 60, 71]))
    assert "far from" not in read(rows, continuous=["group"]).summary()
    assert "group is far from the others' ('999')" in read(rows + "1,z,x,1,999", continuous=["group"]).summary()
