defaults:
  - command
  - _self_
  - trainer: auto
  - logger: wandb

backbone: sentence-transformers/all-MiniLM-L6-v2

data:
  # A head has a corpus (the keys of conf/corpus) or a dataset (those of conf/dataset, for its items' shares of toxic
  # labels). It may keep only a share of the texts, or most_per_label of them, and may have repeats in an epoch.
  heads:
    olid:
      corpus: {name: olid}
      credit: OLID, labelled for Zampieri et al. 2019, as TweetEval ships it. Its own terms and Twitter's apply
    ahsd_offensive:
      corpus: {name: ahsd}
      most_per_label: 3500  # most of the rest is casual profanity
      credit: AHSD, labelled for Davidson et al. 2017. MIT licence
    ahsd_hate:
      corpus: {name: ahsd, positive: [0], negative: [1, 2]}
      most_per_label: 4000
      credit: The same, for hate speech alone
    hateval:
      corpus: {name: hateval}
      most_per_label: 4000
      credit: HatEval, labelled for Basile et al. 2019, as TweetEval ships it. Its own terms, which are non-commercial (CC BY-NC 4.0), apply
    md_agreement:
      dataset: {name: md_agreement, parts: [train]}
      share: 0.7  # a model of MD-Agreement needs texts that the prior has not seen, to learn how far to trust it
      repeats: 2
      credit: MD-Agreement's train split, labelled for Leonardelli et al. 2021, as LeWiDi 2023 ships it. Its own terms apply
  sentences: 5000  # model-written, harmless and hostile, about the same groups; they train every head
  held_out:        # data sets whose texts are kept out
    - {name: crehate}
    - {name: dices350}
    - {name: dices990}
    - {name: d3}
    - {name: voiced_posts}
    - {name: md_agreement, parts: [dev, test]}
    - {name: convabuse}
    - {name: armis}
    - {name: hs_brexit}
    - {name: paraphrase}
    - {name: csc, parts: [dev, test]}
    - {name: multipico}
  unavailable: []    # those of them to go on without
  check_share: 0.03  # of the texts, not trained on, for the card's scores

adapter:
  rank: 16
  learning_rate: 1.5e-3
  epochs: 1
  batch_size: 32
  accumulate: 1
  max_tokens: 96
  warmup_share: 0.06
  clip_gradients: 1.0
  checkpoint_every: 100

seed: 0
data_dir: null
output_dir: outputs/prior

hydra:
  help:
    header: Train an adapter on labelled corpora, as a prior for model=hierarchical.
