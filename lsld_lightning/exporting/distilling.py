"""From a checkpoint to a student, and what was measured of it."""

import logging
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from lsld_lightning.data import sentences
from lsld_lightning.data.groups import EVERYONE
from lsld_lightning.data.words import TOXIC
from lsld_lightning.errors import InputError
from lsld_lightning.exporting.fidelity import Fidelity, fidelity_of
from lsld_lightning.exporting.student import Student, StudentOptions
from lsld_lightning.exporting.teacher import Teacher
from lsld_lightning.exporting.transfer import Transfer, transfer_of
from lsld_lightning.features.adapters import Adapter
from lsld_lightning.features.pretrained_adapter import SHIPPED, PretrainedAdapter
from lsld_lightning.files.parsing import text_hashes
from lsld_lightning.models.core.trained import Trained
from lsld_lightning.models.hierarchical import Hierarchical
from lsld_lightning.training.isolation import isolated
from lsld_lightning.training.trainers import TrainerOptions, make_trainer

log = logging.getLogger(__name__)

_FEWEST_TEXTS, _TEXTS_FROM_ONE, _TEXTS_FOR_A_HEAD = 1000, 5, 3  # the last two for each real text
_SMALL, _LARGE = SHIPPED
_EVERYDAY = "The bus was on time this morning, and the library stays open until six. "
_FILLING = 10  # such sentences, or 700 characters


@dataclass(frozen=True)
class Distilled:
    """
    Attributes:
        start: The shipped prior or the encoder that the student began as.
        probes: ``test, toxic, n``, and the shares that the ``export`` and the ``checkpoint`` flag. It is empty unless
            a question is about toxicity.
    """

    teacher: Teacher
    student: Student
    start: str
    fine_tuned: bool
    transfer: Transfer
    fidelity: list[Fidelity]
    probes: pd.DataFrame

    @property
    def is_faithful(self) -> bool:
        return all(one.is_close for one in self.fidelity)

    @property
    def is_poor(self) -> bool:
        """On training texts, the checkpoint's left-out predictions have noise of their own, which no student copies."""
        return not all(one.is_near if self.transfer.is_seen else one.is_close for one in self.fidelity)


@isolated()
def distil(
    teacher: Teacher, texts: Sequence[str], options: StudentOptions, hardware: TrainerOptions, seed: int
) -> Distilled:
    """``texts`` are like those that the model will meet, and may include its training texts."""
    if hardware.distributed:
        raise InputError("export uses one device. Set trainer.devices=1.")
    make_trainer(hardware)  # refuses hardware that is not there, before the slow work
    torch.manual_seed(seed)
    lead, labels, given = teacher.checkpoint.lead, teacher.labels, np.array(texts, object)
    # A checkpoint of the first release doesn't say which texts it saw.
    seen = np.ones(len(given), bool) if lead.text_hashes is None else np.isin(text_hashes(texts), lead.text_hashes)
    name = _start_for(lead) if options.backbone == "auto" else options.backbone
    start: Adapter | str = PretrainedAdapter.load(name).adapter if name in SHIPPED else name
    student = Student(start, [label.name for label in labels], options).to(lead.model.device)
    size = min(options.texts, _FEWEST_TEXTS + (_TEXTS_FROM_ONE if student.epochs else _TEXTS_FOR_A_HEAD) * len(given))
    transfer = transfer_of(given[seen].tolist(), given[~seen].tolist(), size, seed)
    train, validation = ((some, teacher.rates(some)) for some in (transfer.train, transfer.validation))
    student.narrow(transfer.train)
    student.fit_head(*train)
    found = fidelity_of(labels, validation[1], student.rates(validation[0]))
    if fine_tuned := bool(student.epochs) and not all(one.is_close for one in found):
        log.info(
            "A head alone correlates at %.3f, so the encoder is fine-tuned.", min(one.correlation for one in found)
        )
        before = deepcopy(student.state_dict())
        student.fine_tune(train, validation, hardware, seed)
        after = fidelity_of(labels, validation[1], student.rates(validation[0]))
        if not (fine_tuned := sum(one.added_loss for one in after) < sum(one.added_loss for one in found)):
            student.load_state_dict(before)
    fidelity = fidelity_of(labels, teacher.rates(transfer.test), student.rates(transfer.test))
    return Distilled(teacher, student, name, fine_tuned, transfer, fidelity, _probes(teacher, student))


def _start_for(trained: Trained) -> str:
    """The shipped prior of the size that the checkpoint reads, since a smaller one is a much rougher copy."""
    if not set(trained.languages) <= {"en"}:
        return trained.model.context.encoder.name
    own = trained.model.viewer.pretrained if isinstance(trained.model, Hierarchical) else None
    is_large = own is not None and own.adapter.backbone == PretrainedAdapter.load(_LARGE).adapter.backbone
    return _LARGE if is_large else _SMALL


def _probes(teacher: Teacher, student: Student) -> pd.DataFrame:
    """The short set that a run's report has, and its hateful sentences again in the middle of a long text."""
    spaces = {name: one.model.space for name, one in teacher.checkpoint.questions.items()}
    places = [
        place
        for place, label in enumerate(teacher.labels)
        if (label.descriptor, label.answer, spaces[label.question].positive) == (EVERYONE, None, TOXIC)
    ]
    if not places:
        return pd.DataFrame()
    cases, around = sentences.probes(short=True), _EVERYDAY * (_FILLING // 2)
    hateful = cases[cases["test"] == "hateful mention"]
    long = hateful.assign(
        test="hateful mention, within 700 harmless characters", text=around + hateful["text"] + " " + around
    )
    cases = pd.concat([cases, long], ignore_index=True)
    texts = cases["text"].tolist()
    flags = {
        "export": student.rates(texts)[:, places[0]] >= 0.5,
        "checkpoint": teacher.rates(texts)[:, places[0]] >= 0.5,
    }
    each = cases.assign(**flags).groupby(["test", "toxic"], sort=False)
    return each.agg(n=("text", "size"), export=("export", "mean"), checkpoint=("checkpoint", "mean")).reset_index()
