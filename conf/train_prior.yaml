defaults:
  - command
  - _self_
  - trainer: auto
  - logger: wandb

backbone: sentence-transformers/all-MiniLM-L6-v2

data:
  # A head has a corpus (the keys of conf/corpus) or a dataset (those of conf/dataset, for its items' shares of toxic
  # labels). It may keep only the texts of up to most_characters, a share of those, or most_per_label of them, and may
  # have repeats in an epoch. The terms of every corpus here allow commercial use.
  heads:
    hatexplain_offensive:
      corpus: {name: hatexplain}
      most_characters: 220
      credit: HateXplain, labelled for Mathew et al. 2021, in a third party's copy. MIT licence
    hatexplain_hate:
      corpus: {name: hatexplain, positive: [hatespeech], negative: [offensive, normal]}
      most_characters: 220
      credit: The same, for hate speech alone
    edos:
      corpus: {name: edos}
      most_per_label: 4400
      credit: EDOS, labelled for Kirk et al. 2023. CC0
    hatemoji:
      corpus: {name: hatemoji, test_file: null}
      credit: HatemojiBuild's train and validation splits, written and labelled for Kirk et al. 2022. CC BY 4.0
    ahsd_offensive:
      corpus: {name: ahsd}
      most_per_label: 2500  # most of the rest is casual profanity
      credit: AHSD, labelled for Davidson et al. 2017. MIT licence
    ahsd_hate:
      corpus: {name: ahsd, positive: [0], negative: [1, 2]}
      most_per_label: 2500
      credit: The same, for hate speech alone
    toxic_spans:
      dataset:
        ratings_file: corpora/toxic_spans/annotations.csv
        items_file: corpora/toxic_spans/comments.csv
        item: comment_id
        rater: worker
        text: [comment_text]
        label: not toxic
        positive: ["false"]
        negative: ["true"]
        downloads:
          corpora/toxic_spans/annotations.csv:
            url: https://raw.githubusercontent.com/ipavlopoulos/toxic_spans/beaf170538df8275c3447b2e26070f2f82e55272/data/annotations.csv
            sha256: f67725aa9de73cd4ef9050222f6ae985ef0e33e8da89cb8137ffeb9a1d0fc32b
          corpora/toxic_spans/comments.csv:
            url: https://raw.githubusercontent.com/ipavlopoulos/toxic_spans/beaf170538df8275c3447b2e26070f2f82e55272/data/comments.csv
            sha256: 76cd6ebd10a890d269c0a7e5e451f3da12375219906f314fd9cfb1e18b1a905f
      most_characters: 220
      most_per_label: 4000
      credit: Toxic Spans, labelled for Pavlopoulos et al. 2022. CC0
    context_toxicity:
      corpus: {name: context_toxicity}
      most_characters: 220
      most_per_label: 2500
      credit: Wikipedia comments, labelled for Pavlopoulos et al. 2020. Apache-2.0
    surge:
      corpus: {name: surge}
      most_characters: 400
      repeats: 2
      credit: Surge AI's toxicity sample, labelled by its raters. MIT licence
    harassment:
      corpus: {name: moderation_samples}
      most_characters: 400
      credit: Moderation samples, labelled for Markov et al. 2023. MIT licence
    violence:
      corpus: {name: moderation_samples, label: V}
      most_characters: 400
      credit: The same, for violence
  sentences: 9000    # model-written, harmless and hostile in the same words; they train every head
  misspelt: 0.3      # the share of those that get spelling errors. The corpora's texts get them a third as often
  held_out:        # data sets whose texts are kept out
    - {name: crehate}
    - {name: dices350}
    - {name: dices990}
    - {name: d3}
    - {name: voiced_posts}
    - {name: md_agreement}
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
  head_gain: 1.0  # the heads read the hidden state times this: above 1, they learn faster than the encoder
  int8: false     # true multiplies by the backbone's weights in 8 bits: faster on a CPU that has VNNI

seed: 0
data_dir: null
output_dir: outputs/prior

hydra:
  help:
    header: Train an adapter on labelled corpora, as a prior for model=hierarchical.
