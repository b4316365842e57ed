"""Generate human values with a language model: ``python -m lsld_lightning.values dataset=dices350``."""

from functools import partial
from typing import Any

import pandas as pd

from lsld_lightning.cli import command_folder, run_command
from lsld_lightning.data.datasets import read_dataset
from lsld_lightning.errors import InputError
from lsld_lightning.features.human_values import ValueOptions
from lsld_lightning.features.value_generation import generate_values
from lsld_lightning.features.value_prompts import text_kind
from lsld_lightning.files.outputs import claim
from lsld_lightning.files.storage import write_csv
from lsld_lightning.llm.options import LLMOptions
from lsld_lightning.options import CommandOptions, Config, parse
from lsld_lightning.reporting.tables import print_table


class ValuesSettings(CommandOptions):
    dataset: dict[str, Any]
    human_values: ValueOptions
    llm: LLMOptions
    dry_run: bool


def main(config: Config) -> None:
    settings = parse(ValuesSettings, config)
    options, folder = settings.human_values, command_folder(config, "values")
    if options.n == 0 or options.file:
        raise InputError("This command writes values: give human_values.n=1 or 2, and no human_values.file.")
    data = read_dataset(settings.dataset, settings.data_dir)
    n, item_ids = 2 if options.n == "auto" else options.n, data.items["item_id"].tolist()
    generate = partial(generate_values, data.texts, text_kind(data.segments), n, settings.llm)
    if settings.dry_run:
        generate(dry_run=True)
        print("Dry run: nothing was sent.")
        return
    with claim(folder, "values", ["values.csv"]) as output:
        values, reasons = generate()
        failed = pd.DataFrame({"item_id": [item_ids[index] for index in reasons], "reason": list(reasons.values())})
        write_csv(output.staging / "values.csv", values.table(item_ids))
        if reasons:
            write_csv(output.staging / "failed.csv", failed)
        output.commit()
    print(f"Values for {len(item_ids) - len(reasons):,} items: {folder / 'values.csv'}")
    if not reasons:
        return
    print_table(failed.head(20), "Items without values")
    message = (
        f"{len(failed):,} of {len(item_ids):,} items got no values; {folder / 'failed.csv'} lists them. Run again "
        "to ask for those alone, "
        "or go on without them: train with human_values.missing=drop or human_values.missing=text."
    )
    if options.missing == "error":
        raise InputError(message)
    print(message)


if __name__ == "__main__":
    run_command("values", main)
