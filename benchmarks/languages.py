"""How often a text is taken for foreign by a model that was trained on English: ``python -m benchmarks.languages``."""

import numpy as np

from lsld_lightning import load_dataset
from lsld_lightning.features.languages import ENGLISH, foreign_language, languages_of

SHORT = 40  # characters

if __name__ == "__main__":
    for name in ("crehate", "dices350", "md_agreement", "convabuse", "paraphrase", "told_br", "armis"):
        data = load_dataset(name)
        texts = data.items[data.segments[-1]].drop_duplicates()[:5000]
        foreign = np.array([bool(foreign_language(text, [ENGLISH])) for text in texts])
        short = foreign[texts.str.len() <= SHORT]
        print(f"{name}, in {languages_of(data.texts)}: {foreign.mean():.2%} of {len(texts):,} texts", end=", ")
        print(f"and {short.sum()} of the {len(short):,} that have at most {SHORT} characters")
