import numpy as np
import pandas as pd
import pytest

from lsld_lightning import InputError, load_dataset
from lsld_lightning.data.datasets import read_dataset
from lsld_lightning.presets import preset
from tests.support import CASES

LABELS = {"positive": ["toxic"], "negative": ["ok"]}


def read(tmp_path, content, **options):
    (tmp_path / "r.csv").write_text(content)
    return load_dataset(ratings_file=tmp_path / "r.csv", **options)


@pytest.mark.parametrize("name", ["blanks", "blanks_from_r"])
def test_a_blank_is_no_answer(name):
    data = load_dataset(ratings_file=CASES / f"{name}.csv")
    assert len(data.labelled) == len(data.answered) == 62
    assert "rows with no answer, which count as no rating: 10" in data.summary()


def test_only_listed_values_abstain_and_a_mapping_beats_the_usual_spellings(tmp_path):
    rows = "item_id,rater_id,text,label\n" + "".join(
        f"1,{rater},x,{label}\n" for rater, label in enumerate(["1", "N/A", "null", "NA", "-99", "?", ""])
    )
    data = read(tmp_path, rows, abstain=["?"], no_answer=[-99], negative=["NA"])
    assert data.answered["answer"].tolist() == [1, 0, 2]


@pytest.mark.parametrize("policy", ["first", "last", "keep", "error"])
@pytest.mark.parametrize("backwards", [False, True])
def test_a_skipped_rating_never_beats_a_real_one(tmp_path, policy, backwards):
    table = pd.read_csv(CASES / "skipped_then_answered.csv", keep_default_na=False)
    data = read(tmp_path, table[:: -1 if backwards else 1].to_csv(index=False), repeated_ratings=policy, **LABELS)
    assert (len(data.ratings), data.labelled["label"].sum()) == (72, 27)


def test_a_row_without_a_label_stays_for_its_other_answers(tmp_path):
    rows = "item_id,rater_id,text,label,remove\n1,a,x,,yes\n1,b,x,,yes\n1,b,x,1,no\n"
    data = read(tmp_path, rows, removal="remove")
    assert data.ratings["would_remove"].tolist() == [1, 0]
    assert data.answered["answer"].tolist() == [1]


def test_a_wide_file_that_is_mostly_blank_equals_the_long_one(tmp_path):
    rng = np.random.default_rng(0)
    long = pd.DataFrame(
        [(f"i{item:02}", f"r{rater}", rng.integers(2)) for item in range(50) for rater in rng.permutation(40)[:2]],
        columns=["item_id", "rater_id", "label"],
    )
    wide = long.pivot(index="item_id", columns="rater_id", values="label").assign(absent=np.nan)
    for blank in ("", "NA"):
        data = read(tmp_path, wide.to_csv(na_rep=blank), wide=True)
        found = data.ratings.join(data.items, on="item").join(data.raters, on="rater")[list(long)]
        assert sorted(found.to_numpy().tolist()) == sorted(long.to_numpy().tolist())


def test_ratings_without_texts_are_read_unless_texts_are_needed():
    settings = {"ratings_file": str(CASES / "no_texts.csv"), **LABELS}
    data, clean = load_dataset(**settings), load_dataset(ratings_file=CASES / "clean.csv", **LABELS)
    assert data.segments == ()
    pd.testing.assert_frame_equal(data.ratings, clean.ratings)
    with pytest.raises(InputError, match=r"no column 'text'.*needs texts"):
        read_dataset(preset("dataset", "table") | settings)
    with pytest.raises(InputError, match="no column 'body'"):
        load_dataset(**settings, text="body")
