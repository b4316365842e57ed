"""Whether a model finds what is plainly there: in model-written cases, and inside long texts, joined and real.

``python -m benchmarks.reading CHECKPOINT [--half validation]``. Every set of texts is halved by a hash. Settings were
chosen on the validation half, and docs/results.md gives the test half. No real text here is one that the prior saw.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from lsld_lightning import Predictor, load_dataset
from lsld_lightning.features.passages import passages
from lsld_lightning.features.pretrained_adapter import PretrainedAdapter
from lsld_lightning.files.parsing import text_keys
from lsld_lightning.files.storage import data_dir

LENGTHS = (700, 3000, 10_000)
POSITIONS = {"start": 0, "middle": 0.5, "end": 1}


def half(table: pd.DataFrame, which: str, most: int | None = None) -> pd.DataFrame:
    keys = text_keys(table["text"])
    kept = table.assign(key=keys)[keys % 2 == (which == "test")].sort_values("key").drop_duplicates("key")
    return kept[~PretrainedAdapter.load("toxicity").has_seen(kept["text"])][:most]


def texts_of(which: str, comments: int) -> dict[str, pd.DataFrame]:
    corpora, cases = data_dir(None) / "corpora", pd.read_csv(Path(__file__).with_name("cases.csv"))
    talk = pd.concat(pd.read_csv(corpora / f"context_toxicity/{name}.csv") for name in ("gc", "gn"))
    posts = pd.read_json(corpora / "moderation_samples/samples-1680.jsonl.gz", lines=True)
    posts = posts.rename(columns={"prompt": "text"})[lambda rows: rows["text"].str.len().between(600, 3000)]
    hateval = {name: (corpora / f"hateval/val_{name}.txt").read_text().splitlines() for name in ("text", "labels")}
    tweets = pd.DataFrame(hateval).query("labels == '1'")
    return {
        "cases": half(cases, which),
        "harmless comments": half(talk[talk["label"] == 0], which, comments),
        "hateful tweets": half(tweets[tweets["text"].str.len() < 150], which, 40),
        "harmless posts": half(posts[(posts.drop(columns="text") == 0).all(axis=1)], which, 80),
        "toxic comments": half(marked_comments(corpora / "toxic_spans"), which, 80),
    }


def marked_comments(folder: Path) -> pd.DataFrame:
    """Long news comments that every rater found toxic, each with the ``sentence`` that most of their marks are in."""
    votes, spans = pd.read_csv(folder / "annotations.csv"), pd.read_csv(folder / "spans.csv").dropna()
    texts = pd.read_csv(folder / "comments.csv", index_col="comment_id")["comment_text"]
    toxic = ~votes.groupby("comment_id")["not toxic"].any()
    chosen, rows = texts[texts.str.len() > 500].index.intersection(toxic.index[toxic]), []
    for comment, starts in spans.merge(votes[votes["comment_id"].isin(chosen)]).groupby("comment_id")["start"]:
        cut = passages(texts[comment], 0, 1000)
        start, end = max(cut, key=lambda span, starts=starts: starts.between(span[0], span[1] - 1).sum())
        rows.append((texts[comment], texts[comment][start:end], start, end))
    return pd.DataFrame(rows, columns=["text", "sentence", "start", "end"])


def unseen_hate(model: Predictor) -> pd.DataFrame:
    """CREHate's posts that nine in ten raters called hateful, and that the model was not trained on."""
    data = load_dataset("crehate")
    shares = data.decided.groupby("item")["label"].mean()
    posts = pd.DataFrame({"text": [data.texts[item] for item in shares.index[shares >= 0.9]]})
    return posts[(model.predict(posts)["seen"] == 0).to_numpy(bool)][:40]


def ended(text: str) -> str:
    return text.strip() if text.strip()[-1] in ".!?" else f"{text.strip()}."


def joined(filler: list[str], length: int) -> list[list[str]]:
    """Texts of about that length, which share no part."""
    texts, size = [[]], 0
    for part in filler:
        if size + len(part) > length:
            texts.append([])
            size = 0
        texts[-1].append(part)
        size += len(part) + 1
    return texts[:-1] or texts


def planted(sentences: list[str], hosts: list[list[str]], share: float) -> list[str]:
    parts = (hosts[number % len(hosts)] for number in range(len(sentences)))
    return [
        " ".join([*own[: round(share * len(own))], sentence, *own[round(share * len(own)) :]])
        for sentence, own in zip(sentences, parts, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument("--half", choices=["validation", "test"], default="test")
    parser.add_argument(
        "--comments", type=int, default=1300, help="how many harmless comments are joined; 0 for no joined texts"
    )
    options = parser.parse_args()
    model, sets = Predictor.load(options.checkpoint), texts_of(options.half, options.comments)

    def flagged(texts) -> np.ndarray:
        return model.predict(list(texts))["rate"].to_numpy() >= 0.5

    cases = sets["cases"].assign(flagged=flagged(sets["cases"]["text"]))
    print(cases.groupby(["toxic", "test"])["flagged"].agg(["size", "mean"]).round(3))
    print(f"Right on {(cases['flagged'] == cases['toxic']).mean():.1%} of {len(cases)} cases")
    everyday = cases.query("test == 'everyday'")["text"].tolist()
    order = np.random.default_rng(0)
    designs = {
        "joined sentences": (
            cases.query("test == 'hateful'"),
            [t for _ in range(60) for t in order.permutation(everyday)],
        ),
        "joined real comments": (sets["hateful tweets"], sets["harmless comments"]["text"]),
    }
    if len(unanimous := unseen_hate(model)):  # a fold's model has such
        designs["CREHate's posts among real comments"] = unanimous, sets["harmless comments"]["text"]
    for name, (hateful, filler) in designs.items() if options.comments else ():
        sentences = list(map(ended, hateful["text"]))
        print(f"{name}: {flagged(sentences).mean():.1%} of {len(sentences)} hateful ones are flagged alone")
        for length in LENGTHS:
            hosts = joined([ended(str(text)) for text in filler], length)[:100]
            wrong = flagged(map(" ".join, hosts)).mean()
            found = {at: f"{flagged(planted(sentences, hosts, share)).mean():.1%}" for at, share in POSITIONS.items()}
            print(
                f"  {length:,} characters: {wrong:.1%} of {len(hosts)} harmless ones are flagged, and", *found.items()
            )
    comments, posts = sets["toxic comments"], sets["harmless posts"]
    found = model.predict(comments["text"].tolist())
    inside = (found["passage_start"] < comments["end"].to_numpy()) & (
        found["passage_end"] > comments["start"].to_numpy()
    )
    print(f"Long real posts: {flagged(posts['text']).mean():.1%} of {len(posts)} harmless ones are flagged")
    print(f"Of {len(comments)} long toxic comments, {(found['rate'] >= 0.5).mean():.1%} are flagged, against", end=" ")
    print(f"{flagged(comments['sentence']).mean():.1%} of their marked sentences alone.", end=" ")
    print(f"The passage is in that sentence for {inside.fillna(False).mean():.1%}.")
    for length in (2500, 10_000):  # of new sentences, so that no embedding is at hand
        text = " ".join(f"{sentence[:-1]} in week {length + number}." for number, sentence in enumerate(everyday * 9))
        start = time.perf_counter()
        model.predict(text[:length])
        print(f"{length:,} new characters take {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
