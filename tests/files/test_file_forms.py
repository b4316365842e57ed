"""However a table is saved, it reads as the clean file does, or the message names the cause."""

import csv
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsld_lightning import InputError, load_dataset
from lsld_lightning.files import parsing
from lsld_lightning.files.tables import iter_table, read_table

HEADER = ["item_id", "rater_id", "text", "label", "gender", "age"]
TEXTS = {"007": 'She said "no", twice;\nthen left 🙂', "7": "NA", "NA": "null", "null": "=1+1", "None": "None"}
RATERS = {"01": ("Woman", "31.5"), "1": ("Man", "40"), "nan": ("Woman", "")}
ROWS = [
    [item, rater, text, str((i + j) % 2), *profile]
    for i, (item, text) in enumerate(TEXTS.items())
    for j, (rater, profile) in enumerate(RATERS.items())
]
OPTIONS = {"descriptors": ["gender", "age"], "continuous": ["age"]}


def save(path, rows, encoding="utf-8", delimiter=",", line_end="\n"):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cell in (cell for row in book.active for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
        book.save(path)
    elif path.suffix == ".parquet":
        pd.DataFrame(rows[1:], columns=rows[0]).to_parquet(path)
    elif path.suffix == ".jsonl":
        lines = (json.dumps(dict(zip(rows[0], row, strict=True)), ensure_ascii=False) for row in rows[1:])
        path.write_text("\n\n".join(lines), encoding)
    else:
        with path.open("w", encoding=encoding, newline=line_end) as file:
            csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else delimiter, lineterminator="\n").writerows(
                rows
            )
    return path


def edited(column, change):
    return [
        HEADER,
        *([change(cell, n) if k == column else cell for k, cell in enumerate(row)] for n, row in enumerate(ROWS)),
    ]


CONTENTS = {
    "clean": [HEADER, *ROWS],
    "headers in another case": [[f" {name.upper().replace('_', ' ')} " for name in HEADER], *ROWS],
    "1.0 for 1": edited(3, lambda cell, _: f"{cell}.0"),
    "worded labels": edited(3, lambda cell, n: [[" No", "FALSE"], ["yes ", "True"]][int(cell)][n % 2]),
    "descriptor spellings": edited(4, lambda cell, n: f" {cell.upper()} " if n < 3 else cell),
    "decimal commas": edited(5, lambda cell, _: cell.replace(".", ",")),
    "empty rows": [HEADER, *ROWS[:4], [""] * 6, *ROWS[4:], [" "] * 6],
    "columns reversed": [row[::-1] for row in [HEADER, *ROWS]],
}
GRID_CONTENTS = {
    "title above": [["Export of March"], [], HEADER, *ROWS],
    "empty column": [[*row, ""] for row in [HEADER, *ROWS]],
}


def assert_clean(data):
    assert dict(zip(data.items["item_id"], data.items["text"], strict=True)) == TEXTS
    assert data.raters["rater_id"].tolist() == list(RATERS)
    assert data.raters["gender"].tolist() == ["Woman", "Man", "Woman"]
    assert data.raters["age"].fillna(-1).tolist() == [31.5, 40, -1]
    assert data.ratings.to_numpy().tolist() == [[i, j, (i + j) % 2] for i in range(5) for j in range(3)]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".jsonl", ".parquet"])
@pytest.mark.parametrize("content", CONTENTS)
def test_every_format_and_spelling(tmp_path, suffix, content):
    assert_clean(load_dataset(ratings_file=save(tmp_path / f"r{suffix}", CONTENTS[content]), **OPTIONS))


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
@pytest.mark.parametrize("content", GRID_CONTENTS)
def test_spreadsheet_layouts(tmp_path, suffix, content):
    assert_clean(load_dataset(ratings_file=save(tmp_path / f"r{suffix}", GRID_CONTENTS[content]), **OPTIONS))


@pytest.mark.parametrize("delimiter", ",;|\t")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_dialects(tmp_path, delimiter, line_end, encoding):
    path = save(tmp_path / "r.csv", CONTENTS["decimal commas"], encoding, delimiter, line_end)
    assert_clean(load_dataset(ratings_file=path, **OPTIONS))


@pytest.mark.parametrize("suffix", [".xlsx", ".jsonl", ".parquet"])
def test_typed_cells(tmp_path, suffix):
    rows = [[*row[:3], row[3] == "1", row[4], float(row[5]) if row[5] else None] for row in ROWS]
    assert_clean(load_dataset(ratings_file=save(tmp_path / f"r{suffix}", [HEADER, *rows]), **OPTIONS))


def test_three_tables_and_a_wide_one(tmp_path):
    raters = save(tmp_path / "raters.xlsx", [["rater_id", "gender", "age"], *([k, *v] for k, v in RATERS.items())])
    items = save(tmp_path / "items.jsonl", [["item_id", "text"], *map(list, TEXTS.items())])
    ratings = save(tmp_path / "ratings.tsv", [[row[0], row[1], row[3]] for row in [HEADER, *ROWS]])
    assert_clean(load_dataset(ratings_file=ratings, items_file=items, raters_file=raters, **OPTIONS))
    grid = [[item, text, *(str((i + j) % 2) for j in range(3))] for i, (item, text) in enumerate(TEXTS.items())]
    wide = save(tmp_path / "wide.csv", [["item_id", "text", *RATERS], *grid])
    assert_clean(load_dataset(ratings_file=wide, raters_file=raters, wide=True, **OPTIONS))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "gb18030"])
def test_another_encoding_names_the_option_that_reads_it(tmp_path, encoding):
    path = save(tmp_path / "r.csv", CONTENTS["clean"], encoding)
    with pytest.raises(InputError, match=r"dataset\.encoding="):
        load_dataset(ratings_file=path, **OPTIONS)
    assert_clean(load_dataset(ratings_file=path, encoding=encoding, **OPTIONS))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "item_id,text\n1,Well, no\n", "row 2: 3 cells"),
        ("t.csv", 'item_id,text\n1,"open\n2,b\n', "row 2: a quoted cell"),
        ("t.csv", "item_id,text\n1,a\nitem_id,text\n", "row 3: the header"),
        ("t.csv", "item_id,text,Text \n", "no rows"),
        ("t.csv", "item_id,text,text\n1,a,b\n", "more than one column"),
        ("t.csv", "item_id,txet\n1,a\n", "Did you mean 'txet'"),
        ("t.csv", "", "no rows"),
        ("t.jsonl", '{"item_id": 1, "text": "a"}\n{"item_id": 2, "te', "row 2: not a JSON object"),
        ("t.parquet", "PAR1 cut", "cut off"),
        ("t.xlsx", "PK cut", "cut off"),
    ],
)
def test_broken_files(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / name, ["item_id", "text"])


@given(st.lists(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0\r")), min_size=1, max_size=6))
def test_any_text_survives_in_any_batch_size(tmp_path_factory, texts):
    path = save(tmp_path_factory.mktemp("t") / "t.csv", [["item_id", "text"], *enumerate(texts)])
    assert pd.concat(iter_table(path, ["item_id", "text"], rows=2))["text"].tolist() == texts


@pytest.mark.parametrize(
    "spelt",
    [
        ["2024-02-01", "2024-03-25"],
        ["01/02/2024", "25/03/2024"],
        ["2/1/2024", "3/25/2024"],
        ["1 Feb 2024", "March 25, 2024"],
        ["2024-02-01T01:00:00+01:00", "25.03.2024"],
    ],
)
def test_date_spellings(spelt):
    assert parsing.dates(pd.Series(spelt), "f").tolist() == [pd.Timestamp("2024-02-01"), pd.Timestamp("2024-03-25")]


def test_ambiguous_cells_are_refused():
    dates = pd.Series(["01/02/2024", "03/04/2024"])
    with pytest.raises(InputError, match="date_format"):
        parsing.dates(dates, "f")
    assert parsing.dates(dates, "f", "%d/%m/%Y").dt.month.tolist() == [2, 4]
    with pytest.raises(InputError, match="thousands"):
        parsing.numbers(pd.Series(["1,234", "12"]), "f")
