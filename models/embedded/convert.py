"""Turns a Llama-family checkpoint in safetensors into a 4-bit GGUF file."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  # teaches numpy bfloat16, which the checkpoints use
import numpy as np
from safetensors import safe_open

from ...support.errors import BadInput

# Per architecture: its GGUF name and the name of its tokenizer's splitting rule.
ARCHITECTURES = {
    "SmolLM3ForCausalLM": (gguf.MODEL_ARCH.SMOLLM3, "llama-bpe"),
    "LlamaForCausalLM": (gguf.MODEL_ARCH.LLAMA, "smollm"),
}
ROWS_PER_CHUNK = 4096


def read_config(path: Path) -> dict[str, Any]:
    """The checkpoint's config.json, if it describes a model that can be converted."""
    config = json.loads(path.read_text("utf-8"))
    architecture = (config.get("architectures") or ["unknown"])[0]
    if architecture not in ARCHITECTURES or config.get("rope_scaling"):
        raise BadInput(
            f"This {architecture} checkpoint cannot be converted; only SmolLM2 and SmolLM3 can.",
            "Name a GGUF file or a repository that holds one.",
        )
    return config


def convert(checkpoint: Path, target: Path, advance: Callable[[int, int], None]) -> None:
    """Writes `target`, calling `advance(done, total)` after each tensor."""
    config = read_config(checkpoint / "config.json")
    architecture, splitting_rule = ARCHITECTURES[config["architectures"][0]]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    _describe_network(writer, config)
    _describe_tokenizer(writer, checkpoint, config["vocab_size"], splitting_rule)

    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for done, total, name, tensor in _tensors(checkpoint):
        if name.endswith("q_proj.weight"):
            tensor = _interleave_rotary_halves(tensor, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            tensor = _interleave_rotary_halves(tensor, config["num_key_value_heads"])
        kind = _precision(name, tensor)
        gguf_name = names.get_name(name, try_suffixes=(".weight", ".bias"))
        writer.add_tensor(gguf_name or name, _quantize(tensor, kind), raw_dtype=kind)
        advance(done, total)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _tensors(checkpoint: Path) -> Iterator[tuple[int, int, str, np.ndarray]]:
    places = [
        (shard, name)
        for shard in sorted(checkpoint.glob("*.safetensors"))
        for name in safe_open(shard, "numpy").offset_keys()
    ]
    for done, (shard, name) in enumerate(places, 1):
        # Reopened per tensor, so that mapped pages do not pile up in memory.
        with safe_open(shard, "numpy") as tensors:
            yield done, len(places), name, tensors.get_tensor(name)


def _precision(name: str, tensor: np.ndarray) -> gguf.GGMLQuantizationType:
    if tensor.ndim == 1:
        return gguf.GGMLQuantizationType.F32
    if "embed_tokens" in name or "lm_head" in name:
        return gguf.GGMLQuantizationType.Q8_0
    return gguf.GGMLQuantizationType.Q4_0


def _quantize(tensor: np.ndarray, kind: gguf.GGMLQuantizationType) -> np.ndarray:
    chunks = (tensor[row : row + ROWS_PER_CHUNK] for row in range(0, len(tensor), ROWS_PER_CHUNK))
    return np.concatenate([gguf.quantize(chunk.astype(np.float32), kind) for chunk in chunks])


def _interleave_rotary_halves(weights: np.ndarray, heads: int) -> np.ndarray:
    """llama.cpp rotates neighbouring pairs; the checkpoints rotate a head's two halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)


def _describe_tokenizer(writer: gguf.GGUFWriter, checkpoint: Path, size: int, rule: str) -> None:
    tokenizer = json.loads((checkpoint / "tokenizer.json").read_text("utf-8"))
    tokens = [f"[PAD{position}]" for position in range(size)]
    kinds = [gguf.TokenType.UNUSED] * size
    for text, position in tokenizer["model"]["vocab"].items():
        tokens[position], kinds[position] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]], kinds[added["id"]] = added["content"], kind
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(rule)
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    vocabulary = gguf.SpecialVocab(checkpoint, load_merges=True, n_vocab=size)
    vocabulary.add_special_token["bos"] = False
    vocabulary.add_to_gguf(writer, quiet=True)
