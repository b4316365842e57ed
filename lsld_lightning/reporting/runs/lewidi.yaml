# Published scores on the test splits of LeWiDi 2025, which reports show beside ours.
csc:
  - {system: Most frequent label, source: "arXiv 2509.09524 and 2510.07105", wasserstein: 1.169, absolute_distance: 0.239}
  - {system: RoBERTa-base, source: arXiv 2509.09524, wasserstein: 0.797}
  - {system: "DeMeVa, a prompted large model", source: arXiv 2509.09524, wasserstein: 0.792}
  - {system: "Opt-ICL, a large model trained for it", source: arXiv 2510.07105, absolute_distance: 0.156}
multipico:
  - {system: Most frequent label, source: "arXiv 2509.09524 and 2510.07105", manhattan: 0.518, error_rate: 0.316}
  - {system: "DeMeVa, a prompted large model", source: arXiv 2509.09524, manhattan: 0.469}
  - {system: "Opt-ICL, a large model trained for it", source: arXiv 2510.07105, error_rate: 0.289}
paraphrase:
  - {system: Most frequent label, source: "arXiv 2509.09524 and 2510.07105", wasserstein: 3.23, absolute_distance: 0.362}
  - {system: RoBERTa-base, source: arXiv 2509.09524, wasserstein: 1.558}
  - {system: "DeMeVa, a prompted large model", source: arXiv 2509.09524, wasserstein: 1.12}
  - {system: "Opt-ICL, a large model trained for it", source: arXiv 2510.07105, absolute_distance: 0.119}
