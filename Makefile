PYTHON ?= python3
BIN := .venv/bin
ARGS ?=

.PHONY: run test test-gpu designs install reproduce reproduce-gpu noise-audit prior

run: .venv/installed
	$(BIN)/python -m lsld_lightning.train $(ARGS)

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PYTHONDONTWRITEBYTECODE= $(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n 2 --dist worksteal $(ARGS)

# On a machine with a CUDA GPU. Without one, every test skips.
test-gpu: .venv/installed-dev
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest tests/gpu -m cuda $(ARGS)

# Every claim in every study design. It takes about an hour on one core, and needs the public data sets.
designs: .venv/installed
	$(BIN)/python -m benchmarks.designs.prevalence_claims
	$(BIN)/python -m benchmarks.designs.change_claims
	$(BIN)/python -m benchmarks.designs $(ARGS)

reproduce: .venv/installed
	$(BIN)/python -m lsld_lightning.reproduce hardware=cpu $(ARGS)

reproduce-gpu: .venv/installed
	$(BIN)/python -m lsld_lightning.reproduce hardware=gpu $(ARGS)

# Trains the two priors that ship, and puts them in their places. On one core, the small one takes 20 minutes and the
# large one an hour and a half. On a GPU, add ARGS=adapter.int8=false.
PRIOR_toxicity_mpnet := backbone=sentence-transformers/all-mpnet-base-v2 adapter.learning_rate=8e-4 \
	adapter.max_tokens=256 adapter.head_gain=5 adapter.int8=true data.sentences=28000

prior: prior-toxicity prior-toxicity_mpnet

prior-%: .venv/installed
	$(BIN)/python -m lsld_lightning.train_prior logger=csv output_dir=outputs/prior-$* $(PRIOR_$*) $(ARGS)
	cp $(addprefix outputs/prior-$*/,prior.json prior.safetensors README.md) lsld_lightning/features/shipped/$*

# A noise audit reduced to suit two cores. For the paper's recipe on a GPU: make noise-audit MODERATOR=trainer=gpu
AUDIT ?= outputs/noise_audit
MODERATOR ?= classifier.backbone=sentence-transformers/all-MiniLM-L6-v2 classifier.learning_rate=1e-4 \
	classifier.batch_size=32 classifier.epochs=2 classifier.checks_per_epoch=3 corpus.max_train_rows=5000
MODERATORS := $(foreach corpus,ahsd olid hateval,$(AUDIT)/moderators/$(corpus)/training.json)

noise-audit: $(MODERATORS)
	$(BIN)/pip install --quiet -c constraints.txt alt-profanity-check
	set -e; for data in voiced_posts crehate; do \
		$(BIN)/python -m lsld_lightning.moderate dataset=$$data panel=noise_audit panel.folder=$(AUDIT)/moderators \
			output_dir=$(AUDIT)/$$data $(ARGS); \
		$(BIN)/python -m lsld_lightning.audit dataset=$$data verdicts=$(AUDIT)/$$data/verdicts.parquet \
			output_dir=$(AUDIT)/$$data $(ARGS); \
	done

$(AUDIT)/moderators/%/training.json: | .venv/installed
	$(BIN)/python -m lsld_lightning.train_moderator corpus=$* $(MODERATOR) output_dir=$(@D) $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv; the first time takes a few minutes."
	$(BIN)/pip install --quiet -c constraints.txt -e ".[serve]"
	@touch $@

# Most installed modules are never imported, so Python is left to compile those that are.
.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --no-compile -c constraints.txt -e ".[dev]"
	@touch $@ .venv/installed
