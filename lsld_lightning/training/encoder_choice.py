"""The encoder that ``encoder=auto`` stands for, which depends on the data's languages."""

from collections.abc import Sequence

from lsld_lightning.errors import InputError
from lsld_lightning.features.languages import ENGLISH, languages_of, named
from lsld_lightning.options import Config
from lsld_lightning.presets import preset

_MULTILINGUAL = preset("encoder", "multilingual")["name"]
_ENGLISH_ONLY = [preset("encoder", name)["name"] for name in ("minilm", "mpnet", "roberta_large")]


def usual_encoder(dataset: Config, texts: Sequence[str] = ()) -> Config:
    """The one that the data set names; else the multilingual one, if a twentieth of the ``texts`` aren't English."""
    foreign = not dataset.get("encoder") and any(texts) and languages_of(texts) != (ENGLISH,)
    found = preset("encoder", dataset.get("encoder") or ("multilingual" if foreign else "minilm"))
    if not found or found["name"] == "auto":
        raise InputError(f"dataset.encoder={dataset['encoder']} is not one of minilm, mpnet and multilingual.")
    return found


def language_notes(texts: Sequence[str], encoder: str, key: str = "encoder") -> list[str]:
    """For a summary. English texts need none. ``key`` is the setting that names the encoder."""
    if (languages := languages_of(texts)) == (ENGLISH,):
        return []
    found = f"The texts are in {named(languages)}"
    if encoder in _ENGLISH_ONLY:
        return [f"Warning: {found}, but {encoder} reads only English. {key}=multilingual is likely to do far better."]
    if encoder == _MULTILINGUAL:
        return [f"{found}, so the multilingual encoder reads them ({encoder}). {key}= names another."]
    return [f"{found}. Check that {encoder} reads that."]
