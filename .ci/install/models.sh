#!/usr/bin/env bash
# Installs the built-in encoder where groundwall would download it, and a real
# llama-server with a tiny chat model for the judge's protocol tests.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)

model="$(dirname "$TOOLS")/groundwall/models/all-MiniLM-L6-v2"
source="${HF_ENDPOINT:-https://huggingface.co}/sentence-transformers/all-MiniLM-L6-v2/resolve/1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
mkdir -p "$model"
for file in vocab.txt model.safetensors; do # groundwall checks their hashes before it uses them
	[ -e "$model/$file" ] && continue
	curl --fail --silent --show-error --location --retry 3 --output "$model/$file.part" "$source/$file"
	mv "$model/$file.part" "$model/$file"
done

if [ ! -e "$TOOLS/bin/llama-server" ]; then
	if ! command -v micromamba >/dev/null; then
		echo "micromamba is not installed, so neither is llama-server" >&2
		exit 0
	fi
	[ -e "$TOOLS/llama/bin/llama-server" ] || micromamba create --yes --quiet --prefix "$TOOLS/llama" --channel conda-forge 'llama.cpp=*=cpu*'
	mkdir -p "$TOOLS/bin"
	ln -sf "$TOOLS/llama/bin/llama-server" "$TOOLS/bin/llama-server"
fi

if [ ! -e "$TOOLS/chat.gguf" ]; then
	"$TOOLS/venv/bin/python" "$root/plugin/internal/ground/semantic/testdata/chat_model.py" "$TOOLS/chat.gguf.part"
	mv "$TOOLS/chat.gguf.part" "$TOOLS/chat.gguf"
fi
