"""One ``train_prior`` job: from a config to a prior's folder, with its card."""

import shutil
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader

from lsld_lightning.evaluation import metrics
from lsld_lightning.features.pretrained_adapter import ABOUT, CARD, WEIGHTS, PretrainedAdapter
from lsld_lightning.files.cache import digest
from lsld_lightning.files.outputs import claim
from lsld_lightning.files.storage import write_text
from lsld_lightning.jobs.attachments import attachments_for
from lsld_lightning.jobs.corpus_settings import CorpusJobSettings
from lsld_lightning.moderators.prior_corpus import PriorCorpusOptions, read_prior_corpus
from lsld_lightning.options import Config, parse
from lsld_lightning.tracking.trackers import track
from lsld_lightning.training.adapter_tuning import AdapterOptions, tune_adapter
from lsld_lightning.training.isolation import isolated
from lsld_lightning.training.trainers import device_of

_FEWEST_OF_A_LABEL = 5


class PriorSettings(CorpusJobSettings):
    backbone: str
    data: PriorCorpusOptions
    adapter: AdapterOptions


def run_job(config: Config, folder: Path) -> dict[str, float | None]:
    """Train and save the prior, and return each head's AUC on the texts that were kept for checking."""
    settings = parse(PriorSettings, config)
    train, check, about, hashes = read_prior_corpus(settings.data, settings.data_dir, settings.seed)
    heads = list(settings.data.heads)
    recipe = {key: config[key] for key in ("backbone", "data", "adapter", "seed")}
    progress = folder / "resume" / digest(recipe, train.to_csv())[:16]
    with (
        claim(folder, "train_prior", [WEIGHTS, CARD, ABOUT]) as output,
        track(settings.logger, folder, "prior", None, config, output.staging) as tracker,
        isolated(),
    ):
        adapter = tune_adapter(
            settings.backbone,
            train["text"].tolist(),
            train[heads].to_numpy(float),
            settings.adapter,
            settings.trainer,
            settings.seed,
            "prior",
            attachments_for(tracker, progress),
        )
        pretrained = PretrainedAdapter(adapter, hashes)
        device = device_of(settings.trainer)
        about |= {
            "auc": _aucs(pretrained, check, heads, device),
            "checked": check[heads].count().to_dict(),
            "recipe": recipe,
        }
        pretrained.save(output.staging, about)
        write_text(output.staging / CARD, card(about))
        output.commit()
    shutil.rmtree(progress, ignore_errors=True)
    return about["auc"]


def card(about: dict[str, Any]) -> str:
    environment = Environment(
        loader=PackageLoader("lsld_lightning.reporting"), trim_blocks=True, keep_trailing_newline=True
    )
    return environment.get_template("prior_card.md").render(**about)


def _aucs(pretrained: PretrainedAdapter, check: pd.DataFrame, heads: list[str], device: str) -> dict[str, float | None]:
    if check.empty:
        return dict.fromkeys(heads)
    states = pretrained.states(check["text"].tolist(), store=False, device=device)
    scores = pd.DataFrame(pretrained.adapter.scores(states), check.index, heads)

    def auc(head: str) -> float | None:
        asked = check[head].notna()
        ranks, labels = scores.loc[asked, head].rank(pct=True).to_numpy(), check.loc[asked, head].round().to_numpy()
        return metrics.auc(ranks, labels) if min(labels.sum(), (1 - labels).sum()) >= _FEWEST_OF_A_LABEL else None

    return {head: auc(head) for head in heads}
