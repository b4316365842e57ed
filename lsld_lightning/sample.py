"""Draw items for a human study: ``python -m lsld_lightning.sample verdicts=FILE texts=FILE size=300``."""

from lsld_lightning.agreement.sampling import BATCH, draw_batches
from lsld_lightning.cli import command_folder, run_command
from lsld_lightning.data.judges.sources import VerdictOptions, read_judged
from lsld_lightning.errors import InputError
from lsld_lightning.files.outputs import claim
from lsld_lightning.files.storage import write_csv
from lsld_lightning.options import Config, parse


class SampleSettings(VerdictOptions):
    size: int
    keyword: str | None


def main(config: Config) -> None:
    settings = parse(SampleSettings, config)
    if not (settings.verdicts and settings.texts):
        raise InputError("Give both verdicts=FILE and texts=FILE.")
    verdicts = read_judged(settings)
    for note in verdicts.notes:
        print(note)
    batches = draw_batches(verdicts, settings.size, settings.keyword, settings.period, settings.seed)
    path = command_folder(config, "sample") / "batches.csv"
    with claim(path.parent, "sample", [path.name]) as output:
        write_csv(output.staging / path.name, batches)
        output.commit()
    print(f"{len(batches) // BATCH} batches of {BATCH}: {path}")


if __name__ == "__main__":
    run_command("sample", main)
