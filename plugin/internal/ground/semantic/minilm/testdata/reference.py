"""all-MiniLM-L6-v2 on Hugging Face's tokenizer and ONNX Runtime, in fp32 on one thread.

reference.py vectors   rewrite reference.jsonl for the texts that it holds
reference.py serve     encode each line of standard input, and print the nanoseconds taken
"""

import base64
import json
import sys
import time
from pathlib import Path

import numpy as np
import numpy.typing as npt
import onnxruntime  # type: ignore[import-untyped]
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer  # type: ignore[import-untyped,unused-ignore]


class Reference:
    """The model as its publishers run it."""

    def __init__(self) -> None:
        tokenizer = Tokenizer.from_file(hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", "tokenizer.json"))
        tokenizer.padding = None
        tokenizer.truncation = None
        self.tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(
            hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), options
        )

    def encode(self, text: str) -> tuple[list[int], npt.NDArray[np.float32]]:
        """Return the tokens of text and its unit vector."""
        tokens = self.tokenizer.encode(text).ids
        ids = np.array([tokens], dtype=np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        mean = self.session.run(None, feed)[0][0].mean(axis=0)
        return tokens, mean / np.linalg.norm(mean)


def vectors(model: Reference) -> None:
    """Rewrite reference.jsonl."""
    path = Path(__file__).with_name("reference.jsonl")
    lines = []
    for line in path.read_text().splitlines():
        text = json.loads(line)["text"]
        tokens, vector = model.encode(text)
        packed = base64.b64encode(vector.astype("<f4").tobytes()).decode()
        lines.append(json.dumps({"text": text, "tokens": tokens, "vector": packed}) + "\n")
    path.write_text("".join(lines))


def serve(model: Reference) -> None:
    """Time one encoding for each line."""
    for line in sys.stdin:
        start = time.perf_counter_ns()
        model.encode(line)
        print(time.perf_counter_ns() - start, flush=True)


if __name__ == "__main__":
    {"vectors": vectors, "serve": serve}[sys.argv[1]](Reference())
