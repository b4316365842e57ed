"""Write a Hugging Face model folder: ``python -m lsld_lightning.export checkpoint=outputs/mine output_dir=FOLDER``."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsld_lightning.cli import command_folder, quick_imports, run_command
from lsld_lightning.data.readers.text_file import TextFile, TextOptions
from lsld_lightning.data.terms import TERMS
from lsld_lightning.errors import InputError
from lsld_lightning.files.outputs import claim
from lsld_lightning.files.storage import write_text
from lsld_lightning.options import CommandOptions, Config, Names, parse
from lsld_lightning.store.run_folder import METRICS, TEXTS, RunFolder

if TYPE_CHECKING:
    from lsld_lightning.models.core.checkpoint import Checkpoint

_FILES = ["README.md", "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]


class ExportSettings(CommandOptions):
    checkpoint: str
    models: Names
    texts: str | None
    text: Names
    encoding: str
    terms: str | None
    license: str | None
    student: dict[str, Any]
    trainer: dict[str, Any]
    seed: int


def main(config: Config) -> None:
    settings, folder = parse(ExportSettings, config), command_folder(config, "export")
    with quick_imports():
        from lsld_lightning.exporting.teacher import Teacher
        from lsld_lightning.models.core.checkpoint import Checkpoint
        from lsld_lightning.training.trainers import TrainerOptions

    hardware, run = (
        parse(TrainerOptions, settings.trainer),
        RunFolder.of_checkpoint(Path(settings.checkpoint).expanduser()),
    )
    teacher = Teacher.of(
        Checkpoint.load(settings.checkpoint, "cpu" if hardware.accelerator == "cpu" else "auto", settings.models)
    )
    if any(folder.glob("*.ckpt")) or any(folder.glob("*/*.ckpt")):
        raise InputError(
            f"{folder} holds a checkpoint, which has your raters' profiles. Export to a folder of its own."
        )
    from lsld_lightning.exporting.distilling import distil
    from lsld_lightning.exporting.model_card import model_card, verdict
    from lsld_lightning.exporting.student import StudentOptions

    options, card = parse(StudentOptions, settings.student), teacher.checkpoint.lead.card
    texts, metrics = (
        _texts(settings, run, teacher.checkpoint, options.texts),
        run.metrics() if (run.path / METRICS).is_file() else {},
    )
    terms = settings.terms or TERMS.get(card.dataset, "")
    with claim(folder, "export", _FILES) as output:
        distilled = distil(teacher, texts, options, hardware, settings.seed)
        distilled.student.save(output.staging)
        write_text(output.staging / _FILES[0], model_card(distilled, terms, settings.license, metrics))
        output.commit()
    print(*teacher.left_out, *verdict(distilled), sep="\n")
    if not (distilled.is_faithful and distilled.transfer.is_real) or distilled.transfer.is_seen:
        print("To check and to improve it, give a few thousand further texts like yours, unrated, as texts=FILE.")
    if not (distilled.is_faithful or distilled.student.epochs):
        print("student.epochs=2 fine-tunes the encoder too, which is slow for a large one without a GPU.")
    if not distilled.is_faithful and distilled.student.options.width < 1:
        print("student.width=1 keeps the whole encoder, which gives a slightly closer and slower copy.")
    if distilled.start == "toxicity_mpnet":
        print("It is little faster than `predict`. A model=hierarchical_fast gives a small and fast one.")
    if not terms:
        print("The model card doesn't know your data's terms. State them with terms=, or edit README.md.")
    print(f"A model with {len(teacher.labels):,} labels: {folder}")


def _texts(settings: ExportSettings, run: RunFolder, checkpoint: "Checkpoint", most: int) -> list[str]:
    """Those of the user's file, and then the run's. Of a conversation, the student reads single messages."""
    texts, segments = list[str](), checkpoint.lead.card.segments
    if settings.texts:
        options = TextOptions(texts=settings.texts, item=None, text=settings.text, encoding=settings.encoding)
        file = TextFile(options, segments)
        first = next(file.batches(most))
        texts += first.get("last", first["text"]).tolist()
        print(f"{file.path}: using {'the first ' * (file.size > most)}{len(first):,} of {file.size:,} texts.")
    if (run.path / TEXTS).is_file():
        own = run.table(Path(TEXTS).stem)["text"]
        texts += (own.str.rpartition("\n")[2] if len(segments) > 1 else own).tolist()
    return texts


if __name__ == "__main__":
    run_command("export", main)
