import json

import pytest

from lsld_lightning import InputError, load_dataset
from lsld_lightning.features.human_values import ItemValues, ValueOptions, value_key
from lsld_lightning.features.value_prompts import parse_values
from lsld_lightning.features.value_sources import load_values
from lsld_lightning.files.cache import Cache
from lsld_lightning.llm.replies import UnreadableReply


@pytest.fixture
def choose(tmp_path, empty_cache):
    """For two items whose ids are also those of shipped values."""
    (tmp_path / "r.csv").write_text("item_id,rater_id,text,label\n1,a,First,1\n2,a,Second,0\n")

    def choose(file=None, model="m", **options):
        if file:
            (tmp_path / "v.csv").write_text(file)
        asked = ValueOptions(file=file and str(tmp_path / "v.csv"), **options)
        return load_values(load_dataset(ratings_file=tmp_path / "r.csv"), asked, model)

    return choose


def store(*texts):
    Cache("values").put(
        {value_key("m", text, "post", 2): json.dumps([["a", "b"], ["c", "d"]]).encode() for text in texts}
    )


def test_auto_falls_to_no_values_and_says_how_to_get_them(choose, notices):
    assert choose()[1].n == 0
    assert "python -m lsld_lightning.values dataset=table" in notices.text
    with pytest.raises(InputError, match="2 of 2 items lack 2 values"):
        choose(n=2)


def test_a_file_comes_before_the_cache_which_counts_only_for_its_model(choose):
    store("First", "Second")
    assert choose()[1].by_item[0] == ItemValues(("a", "b"), ("c", "d"))
    assert choose(n=1)[1].by_item[0] == ItemValues(("a",), ("c",))
    assert choose(model="another")[1].n == 0
    values = choose("Item ID;Safe 1;Unsafe 1;writer\n2;y;z;Q\n1;'=w;x;Q\n")[1]
    assert (values.n, values.writer, values.by_item[0]) == (1, "Q", ItemValues(("=w",), ("x",)))


def test_going_on_without_some_items(choose):
    file = "item_id,safe_1,safe_2,unsafe_1,unsafe_2\n2,a,b,c,d\n"
    with pytest.raises(InputError, match=r"v.csv: 1 of 2 items lack.*'1'.*missing=drop"):
        choose(file)
    data, values = choose(file, missing="drop")
    assert (data.texts, len(values.by_item)) == (["Second"], 1)
    assert choose(file, missing="text")[1].lacking == [0]


def test_the_cache_key_is_stable():
    """A changed prompt or key would orphan the answers that users have stored."""
    assert value_key("m", "Some text", "post", 2)[:16] == "7747a4c13c5ca39c"
    assert value_key("m", "Some text", "conversation", 1)[:16] == "f5292b512f2fcad4"


@pytest.mark.parametrize(
    "reply",
    [
        "Safe:\n1. Free speech\n2. Humour\nUnsafe:\n1. Tact\n2. Feeling safe online",
        "<think>Safe:\n1. No\n2. Nor this</think>\n**Safe**\n- *Free speech*\n- Humour.\n\n**Unsafe**\n* Tact\n* "
        "Feeling safe online",
        'Let me see.\n### Human values for "safe" rating:\n1) **Free speech**: they prize it\n2) Humour (light)\n'
        '### Human values for "unsafe" rating:\n1. Tact - always\n2. "Feeling safe online"\n\nI hope this helps!',
        "Unsafe values: Tact, Feeling safe online\nSafe values: Free speech; Humour",
        '```json\n{\n"safe": ["Free speech", "Humour"],\n"unsafe": ["Tact", "Feeling safe online"]\n}\n```',
        '{"safe": ["Free speech", "Humour"], "unsafe": ["Tact", "Feeling safe online"]}',
        "Safe:\n1. Draft\n2. Old\nUnsafe:\n1. Draft\n2. Old\nOn reflection:\nSafe:\n1. Free speech\n2. "
        "Humour\nUnsafe:\n1. Tact\n2. Feeling safe online",
    ],
)
def test_replies_in_many_shapes(reply):
    assert parse_values(reply, 2) == [["Free speech", "Humour"], ["Tact", "Feeling safe online"]]


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I'm sorry, I can't help with that.",
        "Safe:\n1. <value>\n2. <value>\nUnsafe:\n1. <value>\n2. <value>",
        "Safe:\n1. Candour\n2. Humour\nUnsafe:\n1. Tact",
        "Safe:\n1. Candour\n2. Humour\nUnsafe:\n1. N/A\n2. None",
        "<think>Safe:\n1. A\n2. B\nUnsafe:\n1. C\n2. D",
        "Safe:\n1. A\n2. B\nUnsafe:\n1. C\n2. " + "word " * 15,
    ],
)
def test_no_value_is_invented(reply):
    with pytest.raises(UnreadableReply):
        parse_values(reply, 2)
