"""Finding the human values of a data set's items, wherever they come from."""

from collections.abc import Callable

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.features.human_values import ValueOptions, ValueSet, cached_values, choose_values
from lsld_lightning.features.preset_values import preset_values
from lsld_lightning.features.value_prompts import text_kind


def load_values(data: Annotations, options: ValueOptions, llm_model: str) -> tuple[Annotations, ValueSet]:
    """Values from a file, the user's cache or the preset, in that order; and the data less any dropped items."""
    item_ids = data.items["item_id"].tolist()

    def from_cache(n: int) -> ValueSet:
        return cached_values(data.texts, text_kind(data.segments), n, llm_model)

    def from_preset(n: int) -> ValueSet:
        table = preset_values(data)
        return table.select(item_ids, n) if table else ValueSet(n, None, [None] * len(item_ids))

    sources: list[Callable[[int], ValueSet]] = [from_cache, from_preset]
    arguments = "dataset=table <the same dataset.* settings>" if data.name == "table" else f"dataset={data.name}"
    command = f"python -m lsld_lightning.values {arguments}"
    values = choose_values(item_ids, options, sources, command, data.settings.get("encoding", "utf-8"))
    if values.lacking and options.missing == "drop":
        note = f"items dropped for having no values: {len(values.lacking):,}"
        data = data.keep_ratings(
            ~data.ratings["item"].isin(values.lacking), note, items=~data.items.index.isin(values.lacking)
        )
        values = ValueSet(values.n, values.writer, [own for own in values.by_item if own])
    return data, values
