"""Tiny models with random weights, as Hugging Face folders. They need no download, and take no time to run."""

import re

import numpy as np
import torch

from lsld_lightning import load_dataset
from lsld_lightning.features.pretrained_adapter import PretrainedAdapter
from lsld_lightning.training.adapter_tuning import AdaptedEncoder, AdapterOptions

WIDTH = 64


def _tokenizer(template, pair, **special):
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    items = load_dataset("demo").items.drop(columns="item_id")
    words = sorted(set(re.findall(r"\w+|[^\w\s]", " ".join(items.to_numpy().ravel()).lower())))
    names = dict.fromkeys([*special.values(), "[UNK]", *words, "a", "north", "south", "centre"])
    vocabulary = {name: number for number, name in enumerate(names)}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.TemplateProcessing(
        template, pair, [(name, vocabulary[name]) for name in dict.fromkeys(special.values())]
    )
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token="[UNK]", **special)


def tiny_model(folder, kind="bert", **settings):
    """``gpt2`` is a decoder, which has no token to pad with. ``t5`` and ``bart`` have both halves."""
    from transformers import AutoConfig, AutoModel

    sizes = {"hidden_size": WIDTH, "num_hidden_layers": 2, "num_attention_heads": 2}
    if kind == "gpt2":
        tokenizer = _tokenizer("$A", "$A $B", eos_token="[END]")
        sizes |= {"n_positions": 320, "bos_token_id": 0, "eos_token_id": 0}
    elif kind == "t5":
        tokenizer = _tokenizer("$A [END]", "$A [END] $B [END]", pad_token="[PAD]", eos_token="[END]")
        sizes |= {"d_kv": 32, "d_ff": WIDTH, "num_decoder_layers": 1, "decoder_start_token_id": 0}
    elif kind == "bart":
        special = {"bos_token": "[CLS]", "pad_token": "[PAD]", "eos_token": "[END]"}
        tokenizer = _tokenizer("[CLS] $A [END]", "[CLS] $A [END] [END] $B [END]", **special)
        sizes = {"d_model": WIDTH, "encoder_layers": 2, "decoder_layers": 1, "encoder_ffn_dim": 8, "decoder_ffn_dim": 8}
    else:
        special = {"pad_token": "[PAD]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
        tokenizer = _tokenizer("[CLS] $A [SEP]", "[CLS] $A [SEP] $B [SEP]", **special)
        sizes |= {"intermediate_size": WIDTH}
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        AutoModel.from_config(
            AutoConfig.for_model(kind, vocab_size=len(tokenizer), **sizes | settings)
        ).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def tiny_prior(folder, backbone):
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        model = AdaptedEncoder(backbone, torch.tensor([0.3]), AdapterOptions(rank=2))
        for name, weight in model.named_parameters():
            if "lora_B" in name:
                weight.data.normal_(0, 0.05)
    PretrainedAdapter(model.adapter(), np.array([0])).save(folder, {})
    return str(folder)
