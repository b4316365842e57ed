"""Draw items for a human study: ``python -m lsld_lightning.sample verdicts=FILE texts=FILE size=300``."""

from dataclasses import replace

from lsld_lightning.agreement.sampling import BATCH, draw_batches
from lsld_lightning.cli import command_folder, run_command
from lsld_lightning.data.judges.sources import VerdictOptions, read_judged
from lsld_lightning.data.judges.verdicts import Verdicts
from lsld_lightning.errors import InputError, listing, suggestion
from lsld_lightning.files.outputs import claim
from lsld_lightning.files.parsing import header_key
from lsld_lightning.files.storage import write_csv
from lsld_lightning.options import Config, parse


class SampleSettings(VerdictOptions):
    size: int
    keyword: str | None
    question: str | None


def main(config: Config) -> None:
    settings = parse(SampleSettings, config)
    if not (settings.verdicts and settings.texts):
        raise InputError("Give both verdicts=FILE and texts=FILE.")
    verdicts = _of_one_question(read_judged(settings), settings.question)
    for note in verdicts.notes:
        print(note)
    batches = draw_batches(verdicts, settings.size, settings.keyword, settings.period, settings.seed)
    path = command_folder(config, "sample") / "batches.csv"
    with claim(path.parent, "sample", [path.name]) as output:
        write_csv(output.staging / path.name, batches)
        output.commit()
    print(f"{len(batches) // BATCH} batches of {BATCH}: {path}")


def _of_one_question(verdicts: Verdicts, wanted: str | None) -> Verdicts:
    """An item's stratum is how many machines flag it, and flags of different things can't be added up."""
    named = verdicts.questions
    if wanted is None:
        if len(named) < 2:
            return verdicts
        raise InputError(
            f"The verdicts answer several questions ({listing(named)}), and a sample is stratified by one. Choose it, "
            f"as in question={named[0]!r}."
        )
    if header_key(wanted) not in map(header_key, named):
        if header_key(wanted) in (header_key(judge.name) for judge in verdicts.judges if not judge.question):
            raise InputError(
                f"{wanted!r} is one judge of the verdicts, and a sample is stratified by how many of four or more flag "
                "an item. Give several judges' verdicts on it, and name it in a column 'question'."
            )
        known = f"Theirs are {listing(named, 30)}." if named else "They name none, so leave question= out."
        raise InputError(f"The verdicts have no question {wanted!r}.{suggestion(wanted, named)} {known}")
    own = verdicts.about(wanted)
    if unnamed := [judge.name for judge in verdicts.judges if not judge.question]:
        return replace(own, notes=[*own.notes, f"judges that name no question, and count too: {listing(unnamed)}"])
    return own


if __name__ == "__main__":
    run_command("sample", main)
