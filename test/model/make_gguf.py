"""Downloads a dense Granite 4 model, and writes it as the GGUF file that llama.cpp loads.

llama.cpp's own converter needs PyTorch, which is larger than the model.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import gguf
import ml_dtypes  # noqa: F401 (importing it teaches NumPy the bfloat16 of the weights)
import numpy as np
from huggingface_hub import snapshot_download
from safetensors import safe_open

ARCHITECTURE = gguf.MODEL_ARCH.GRANITE
QUANTIZATION = gguf.GGMLQuantizationType.Q8_0


def write_hyperparameters(writer: gguf.GGUFWriter, config: dict) -> None:
    for add, key in [
        (writer.add_vocab_size, "vocab_size"),
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "shared_intermediate_size"),
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
        (writer.add_embedding_scale, "embedding_multiplier"),
        (writer.add_attention_scale, "attention_multiplier"),
        (writer.add_residual_scale, "residual_multiplier"),
        (writer.add_logit_scale, "logits_scaling"),
    ]:
        add(config[key])


def write_tokenizer(writer: gguf.GGUFWriter, source: Path) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_text("utf-8"))
    tokens = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for token in tokenizer["added_tokens"]:
        # llama.cpp leaves control tokens out of a reply, and it must see <tool_call> there.
        kind = gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        tokens[token["id"]] = (token["content"], kind)
    texts, kinds = zip(*(tokens[number] for number in range(len(tokens))), strict=True)
    writer.add_tokenizer_model("gpt2")
    # llama.cpp's name for the pattern by which this tokenizer splits text.
    writer.add_tokenizer_pre("dbrx")
    writer.add_token_list(texts)
    writer.add_token_types(kinds)
    # The merges, the ids of special tokens, and the chat template.
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)


def interleave_halves(weight: np.ndarray, head_size: int) -> np.ndarray:
    """For rotary embeddings, the source pairs each row of a head with one in its other half. llama.cpp pairs neighbours."""
    order = np.arange(head_size).reshape(2, -1).T.ravel()
    return weight.reshape(-1, head_size, weight.shape[1])[:, order].reshape(weight.shape)


def read_tensors(source: Path, head_size: int) -> Iterator[tuple[str, np.ndarray]]:
    """Yields the weights under the names of a Llama model, which the gguf package can translate."""
    with safe_open(source / "model.safetensors", framework="numpy") as file:
        for name in file.offset_keys():
            weight = file.get_tensor(name).astype(np.float32)
            if "shared_mlp.input_linear" in name:
                for part, half in zip(["gate", "up"], np.vsplit(weight, 2), strict=True):
                    yield name.replace("shared_mlp.input_linear", f"mlp.{part}_proj"), half
            elif name.endswith(("q_proj.weight", "k_proj.weight")):
                yield name, interleave_halves(weight, head_size)
            else:
                yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), weight


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_text("utf-8"))
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[ARCHITECTURE])
    write_hyperparameters(writer, config)
    write_tokenizer(writer, source)
    names = gguf.get_tensor_name_map(ARCHITECTURE, config["num_hidden_layers"])
    for name, weight in read_tensors(source, config["hidden_size"] // config["num_attention_heads"]):
        kind = QUANTIZATION if weight.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(weight, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("revision")
    parser.add_argument("--prefix", type=Path, required=True, help="the folder in which to write model.gguf")
    arguments = parser.parse_args()
    arguments.prefix.mkdir(parents=True)
    with TemporaryDirectory(dir=arguments.prefix) as download:
        snapshot_download(arguments.model, revision=arguments.revision, local_dir=download)
        convert(Path(download), arguments.prefix / "model.gguf")
