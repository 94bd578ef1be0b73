"""Write SmolLM2-135M-Instruct as GGUF, for llama-server: chat_model.py OUT.gguf.

The model is far too small to judge anything. It tests the protocol.
"""

import json
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import numpy.typing as npt
from huggingface_hub import hf_hub_download


def fetch(name: str) -> bytes:
    """Return one of the model's files."""
    return Path(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", name)).read_bytes()


def tensors(file: bytes) -> Iterator[tuple[str, npt.NDArray[np.float32]]]:
    """Read a safetensors file of bfloat16, for which numpy has no type."""
    (size,) = struct.unpack_from("<Q", file)
    for name, entry in json.loads(file[8 : 8 + size]).items():
        if name != "__metadata__":
            start, end = entry["data_offsets"]
            halves = np.frombuffer(file, "<u2", (end - start) // 2, 8 + size + start)
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def add_tokenizer(out: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    """Add the vocabulary and the chat template."""
    tokenizer = json.loads(fetch("tokenizer.json"))
    vocab, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    special = {token["id"] for token in tokenizer["added_tokens"]}
    kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.NORMAL}
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(sorted(vocab, key=vocab.get))
    out.add_token_types([kinds[i in special] for i in range(len(vocab))])
    out.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_chat_template(json.loads(fetch("tokenizer_config.json"))["chat_template"])


def main(path: str) -> None:
    """Convert the model."""
    config = json.loads(fetch("config.json"))
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    out = gguf.GGUFWriter(path, "llama")
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(heads["q_proj"])
    out.add_head_count_kv(heads["k_proj"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    add_tokenizer(out, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, stored in tensors(fetch("model.safetensors")):
        tensor = stored
        if n := heads.get(name.split(".")[-2]):
            # llama.cpp interleaves the two halves of each head that rotate together.
            tensor = stored.reshape(n, 2, -1, stored.shape[1]).swapaxes(1, 2).reshape(stored.shape)
        kind = np.float16 if tensor.ndim > 1 else np.float32
        out.add_tensor(str(names.get_name(name, try_suffixes=[".weight"])), tensor.astype(kind))
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    main(sys.argv[1])
