"""The decoder against `transformers`, on tiny random models."""

import copy
import json
import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from click.testing import CliRunner
from numpy.testing import assert_allclose
from tokenizers import Tokenizer, models, pre_tokenizers

import kcc

sys.path.insert(0, str(Path(__file__).parents[2] / "examples" / "decoder"))
import generate
from checkpoint import read_model
from language_model import LanguageModel

VOCABULARY = 203
COMMON = {"vocab_size": VOCABULARY, "num_hidden_layers": 2, "initializer_range": 0.15, "eos_token_id": None}
CONFIGS = {
    "llama": {"hidden_size": 48, "intermediate_size": 72, "num_attention_heads": 3, "num_key_value_heads": 1},
    "qwen3": {
        "hidden_size": 40,
        "intermediate_size": 264,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "head_dim": 32,
        "tie_word_embeddings": True,
        "rope_parameters": {"rope_type": "default", "rope_theta": 1e6},
    },
}
PROMPT = np.random.default_rng(0).integers(VOCABULARY, size=150).tolist()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """For each family, a model and its folder."""
    found, threads = {}, torch.get_num_threads()
    torch.set_num_threads(1)  # at these sizes the others would only spin
    for family, sizes in CONFIGS.items():
        torch.manual_seed(0)
        model = transformers.AutoModelForCausalLM.from_config(
            transformers.AutoConfig.for_model(family, **COMMON, **sizes)
        )
        for weight in model.eval().requires_grad_(False).parameters():
            if weight.ndim == 1:
                weight.uniform_(0.5, 1.5)
        model.model.norm.weight[::2] *= -1  # or tied embeddings would make each token predict itself
        model.save_pretrained(folder := tmp_path_factory.mktemp(family), max_shard_size="100KB")
        found[family] = model, folder
    yield found
    torch.set_num_threads(threads)


def logits_after(model, tokens):
    return model(torch.tensor([tokens])).logits[0, -1].numpy()


def greedy(model, tokens, count, **options):
    text = model.generate(torch.tensor([tokens]), max_new_tokens=count, do_sample=False, **options)
    return text[0, len(tokens) :].tolist()


@pytest.mark.parametrize("family", CONFIGS)
@pytest.mark.parametrize(("length", "chunk"), [(1, 4096), (58, 4096), (128, 4096), (150, 67)])
@pytest.mark.sampled(3)
def test_f32_logits_and_greedy_text_match(saved, fast_device, family, length, chunk):
    reference, folder = saved[family]
    model, prompt = LanguageModel(*read_model(folder), length + 12, "f32", fast_device, chunk=chunk), PROMPT[:length]
    model.read(prompt)
    assert_allclose(model.logits.numpy(), logits_after(reference, prompt), atol=1e-4)
    tokens = list(model.generate(12, ahead=5))
    assert tokens == greedy(reference, prompt, 12) and len(set(tokens)) > 3
    assert_allclose(model.logits.numpy(), logits_after(reference, prompt + tokens[:-1]), atol=1e-4)


@pytest.mark.parametrize(("family", "precision"), [("llama", "bf16"), ("qwen3", "i8")])
def test_narrow_weights_match_the_same_weights_in_f32(saved, fast_device, family, precision, monkeypatch):
    if fast_device.target == "cpu":
        monkeypatch.setattr(kcc, "compile", partial(kcc.compile, optimise=False))  # it builds much sooner
    reference, folder = copy.deepcopy(saved[family])
    for weight in reference.parameters():
        if weight.ndim == 2:
            scales = weight.abs().amax(1, keepdim=True) / 127
            weight.copy_(weight.bfloat16() if precision == "bf16" else (weight / scales).round() * scales)
    model = LanguageModel(*read_model(folder), 160, precision, fast_device)
    model.read(PROMPT)
    # What is left is the cache's rounding to `bf16`.
    assert_allclose(model.logits.numpy(), logits_after(reference, PROMPT), atol=0.03)
    tokens = list(model.generate(5))
    assert_allclose(model.logits.numpy(), logits_after(reference, PROMPT + tokens[:-1]), atol=0.03)


@pytest.mark.parametrize("ahead", [1, 8])
def test_a_text_goes_on_with_a_penalty_after_generation_stops_early(saved, fast_device, ahead):
    reference, folder = saved["qwen3"]
    model = LanguageModel(*read_model(folder), 64, "f32", fast_device, penalty=1.5)
    model.read(PROMPT[:9])
    tokens = model.generate(20, ahead)
    text = [*PROMPT[:9], next(tokens), next(tokens), *PROMPT[9:14]]
    model.read(PROMPT[9:14])
    penalised = greedy(reference, text, 30, repetition_penalty=1.5)
    assert [*model.generate(1), *model.generate(29, ahead)] == penalised != greedy(reference, text, 30)


def test_each_new_token_is_one_replay_and_no_launch(saved, monkeypatch):
    model = LanguageModel(*read_model(saved["llama"][1]), 20, "f32", "cpu")
    model.read(PROMPT[:3])
    replays, replay = [], model.graph.replay
    monkeypatch.setattr(model.graph, "replay", lambda: replays.append(replay()))
    monkeypatch.setattr(model, "kernels", None)
    assert len(list(model.generate(8))) == len(replays) + 1 == 8


def test_a_wrong_prompt_leaves_the_text_as_it_was(saved):
    reference, folder = saved["llama"]
    model = LanguageModel(*read_model(folder), 10, "f32", "cpu")
    with pytest.raises(ValueError, match="read a prompt"):
        next(model.generate(1))
    model.read(PROMPT[:4])
    for prompt, complaint in [([], "one or more"), ([-1], "0 to 202"), ([203], "0 to 202"), ([1] * 7, "capacity")]:
        with pytest.raises(ValueError, match=complaint):
            model.read(prompt)
    assert list(model.generate(6)) == greedy(reference, PROMPT[:4], 6)


@pytest.fixture
def folder(saved, tmp_path):
    """The Llama, with a word for each token and a template for chats."""
    shutil.copytree(saved["llama"][1], tmp_path, dirs_exist_ok=True)
    tokenizer = Tokenizer(models.WordLevel({f"w{number}": number for number in range(VOCABULARY)}, "w0"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "chat_template.jinja").write_text("w7 {{ messages[0].content }} w8")
    return tmp_path


def run(folder, *options):
    return CliRunner().invoke(generate.main, ["w3 w4", f"--model={folder}", "--device=cpu", "--weights=f32", *options])


def change(path, **settings):
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


def test_the_command_answers_a_chat_or_continues_a_text_until_it_ends(saved, folder):
    chat, raw = ([f"w{token}" for token in greedy(saved["llama"][0], text, 6)] for text in ([7, 3, 4, 8], [3, 4]))
    assert run(folder, "--tokens=6").stdout.split() == chat
    change(folder / "generation_config.json", eos_token_id=[int(raw[4][1:])])
    assert run(folder, "--raw").stdout.split() == raw[: raw.index(raw[4])]


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (lambda at: change(at / "config.json", model_type="gpt2"), "runs 'llama' and 'qwen3'"),
        (lambda at: change(at / "config.json", rope_parameters={"rope_type": "yarn"}), "scaled RoPE"),
        (lambda at: change(at / "config.json", head_dim=24), "a multiple of 16"),
        (lambda at: [each.unlink() for each in sorted(at.glob("*.safetensors"))[1:]], "it is missing"),
        (lambda at: (at / "config.json").write_text("{"), "cannot read"),
        (lambda at: (at / "tokenizer.json").unlink(), "tokenizer.json"),
        (lambda at: next(at.glob("*.safetensors")).write_bytes(b"short"), ".safetensors"),
    ],
)
def test_the_command_says_what_is_wrong_with_a_model(folder, damage, complaint):
    damage(folder)
    result = run(folder)
    assert result.exit_code == 1 and complaint in result.stderr
