"""Times the decoder example beside `transformers`, with random weights in Qwen3-0.6B's shapes, and checks it.

`transformers` reads the prompt eagerly, and generates with its static cache under `torch.compile`. Each of kcc's runs
has a process, so that they all build and load meanwhile. They are timed one at a time.
"""

import multiprocessing
import statistics
import sys
import time
import traceback
import weakref
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import prod
from pathlib import Path
from zlib import crc32

import click
import numpy as np
import tables
from ml_dtypes import bfloat16

import kcc

sys.path.insert(0, str(Path(__file__).parents[1] / "examples" / "decoder"))
from checkpoint import Shape
from language_model import LanguageModel

QWEN3 = {
    "model_type": "qwen3",
    "hidden_size": 1024,
    "num_hidden_layers": 28,
    "num_attention_heads": 16,
    "num_key_value_heads": 8,
    "head_dim": 128,
    "intermediate_size": 3072,
    "vocab_size": 151_936,
    "tie_word_embeddings": True,
    "rope_parameters": {"rope_type": "default", "rope_theta": 1e6},
}
PRECISIONS = ("bf16", "i8")
TOLERANCE = 0.02
"""Of the logits' root-mean-square error, as a share of their standard deviation."""
REPEATS, AHEAD = 3, 16


class RandomTensors(Mapping):
    """The same in every process. Each is a stretch of one pool of numbers, since drawing them all would take long."""

    def __init__(self, shape):
        queries, keys = shape.heads * shape.head, shape.kv_heads * shape.head
        layer = {
            "input_layernorm": (shape.hidden,),
            "self_attn.q_proj": (queries, shape.hidden),
            "self_attn.k_proj": (keys, shape.hidden),
            "self_attn.v_proj": (keys, shape.hidden),
            "self_attn.q_norm": (shape.head,),
            "self_attn.k_norm": (shape.head,),
            "self_attn.o_proj": (shape.hidden, queries),
            "post_attention_layernorm": (shape.hidden,),
            "mlp.gate_proj": (shape.inner, shape.hidden),
            "mlp.up_proj": (shape.inner, shape.hidden),
            "mlp.down_proj": (shape.hidden, shape.inner),
        }
        shapes = {f"layers.{number}.{name}": size for number in range(shape.layers) for name, size in layer.items()}
        shapes |= {"embed_tokens": (shape.vocabulary, shape.hidden), "norm": (shape.hidden,)}
        self.shapes = {f"model.{name}.weight": size for name, size in shapes.items()}
        self._pool = (np.random.default_rng(0).standard_normal(10_000_019, np.float32) * 0.02).astype(bfloat16)

    def __getitem__(self, name):
        size = self.shapes[name]
        count, start = prod(size), crc32(name.encode()) % (len(self._pool) // 2)
        data = self._pool[start : start + count]
        data = (data if len(data) == count else np.resize(self._pool, count)).reshape(size)
        return data if len(size) == 2 else (1 + 5 * data).astype(bfloat16)

    def __iter__(self):
        return iter(self.shapes)

    def __len__(self):
        return len(self.shapes)


@dataclass
class Result:
    reading: float
    """Seconds from the prompt to the first new token."""
    generating: float
    """Seconds for each later token."""
    peak_bytes: int
    tokens: list
    first_logits: np.ndarray
    last_logits: np.ndarray
    kernels: dict = field(default_factory=dict)


class MemoryMeter:
    """The most bytes that a device's allocations held at once, which is what torch's peak counts too."""

    def __init__(self, device):
        self.held = self.peak = 0
        self._allocate, device.allocate = device.allocate, self._counted

    def _counted(self, size):
        memory = self._allocate(size)
        self._add(size)
        weakref.finalize(memory, self._add, -size)
        return memory

    def _add(self, size):
        self.held += size
        self.peak = max(self.peak, self.held)


class LaunchLog:
    """Stands for a module, and notes each launch under its kernel's name and its last argument's shape."""

    def __init__(self, module):
        self.constants, self._module, self.launches = module.constants, module, defaultdict(list)

    def __getattr__(self, name):
        def launch(*arguments):
            self.launches[name, arguments[-1].shape].append(arguments)
            self._module[name](*arguments)

        return launch


def kernel_times(model, prompt):
    """For each kernel, its launches in the prompt and one step, and the seconds that one takes among its like."""
    module, model.kernels = model.kernels, LaunchLog(model.kernels)
    model.reset()
    model.read(prompt)
    model.launch_step()
    times = {}
    # Last first, since the prompt's kernels need the position set back.
    for (name, shape), launches in reversed(model.kernels.launches.items()):
        if name != "choose":
            with kcc.capture(model.device) as graph:
                for arguments in launches:
                    module[name](*arguments)
            if name == "attend_prompt":
                launches[0][1].fill(0)
            seconds = min(model.device.seconds(graph.replay) for _ in range(2))
            times[f"{name} {shape}"] = len(launches), seconds / len(launches)
    return dict(reversed(times.items()))


def run_kcc(pipe, device, precision, shape, prompt, count, by_kernel):
    """Says when it is ready, waits for its turn, and sends a `Result`. On a failure it sends the traceback."""
    try:
        meter = MemoryMeter(kcc.get_device(device))
        model = LanguageModel(shape, RandomTensors(shape), len(prompt) + count, precision, device)
        model.read(prompt[:8])
        list(model.generate(2))
        pipe.send(None)
        pipe.recv()
        times = []
        for _ in range(REPEATS):
            model.reset()
            start = time.perf_counter()
            model.read(prompt)
            tokens = list(model.generate(1))
            reading, first_logits, start = time.perf_counter() - start, model.logits.numpy(), time.perf_counter()
            tokens += model.generate(count - 1, AHEAD)
            times.append((reading, (time.perf_counter() - start) / (count - 1)))
        medians = map(statistics.median, zip(*times, strict=True))
        result = Result(*medians, meter.peak, tokens, first_logits, model.logits.numpy())
        result.kernels = kernel_times(model, prompt) if by_kernel else {}
        pipe.send(result)
    except Exception:
        pipe.send(traceback.format_exc())


class Transformers:
    def __init__(self, config, tensors, device, capacity, compiles):
        import torch
        from transformers import Qwen3Config, Qwen3ForCausalLM, StaticCache
        from transformers.initialization import no_init_weights

        self.torch, self.device = torch, device
        torch.set_grad_enabled(False)
        torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for each length, which would slow every token
        with torch.device(device), no_init_weights():
            self.model = Qwen3ForCausalLM._from_config(Qwen3Config(**config), dtype=torch.bfloat16).eval()
        self.model.lm_head.weight = self.model.model.embed_tokens.weight
        for name, data in tensors.items():
            self.model.get_parameter(name).copy_(torch.from_numpy(data.view(np.int16)).view(torch.bfloat16))
        self._cache = StaticCache(config=self.model.config, max_cache_len=capacity)
        self._step = torch.compile(self._next, mode="reduce-overhead") if compiles else self._next

    def _next(self, tokens, position):
        logits = self.model(tokens, position_ids=position, past_key_values=self._cache).logits
        return logits.argmax(-1), logits

    def _now(self):
        if self.device == "cuda":
            self.torch.cuda.synchronize()
        return time.perf_counter()

    def generate(self, prompt, count):
        """A bare loop, which never waits for the device, and so is quicker than the library's `generate`."""
        torch, tokens = self.torch, []
        if self.device == "cuda":
            torch.cuda.reset_peak_memory_stats()
        text, start = torch.tensor(prompt[None], device=self.device), self._now()
        logits = first = self.model(text, logits_to_keep=1).logits
        reading = self._now() - start
        # With the static cache, the prompt would need a mask, which slows it. So that reading is not timed.
        self._cache.reset()
        tokens.append(self.model(text, logits_to_keep=1, past_key_values=self._cache).logits.argmax(-1))
        positions, start = torch.arange(len(prompt), len(prompt) + count - 1, device=self.device), self._now()
        for position in positions[:, None, None]:
            token, logits = self._step(tokens[-1], position)
            tokens.append(token.clone())
        generating = (self._now() - start) / (count - 1)
        peak = torch.cuda.max_memory_allocated() if self.device == "cuda" else 0
        ends = (each[0, -1].float().cpu().numpy() for each in (first, logits))
        return Result(reading, generating, peak, torch.cat(tokens).flatten().tolist(), *ends)

    def bandwidth(self):
        """Bytes a second: the better of reading a large array and copying it."""
        x = self.torch.ones(1 << (29 if self.device == "cuda" else 22), device=self.device)
        y, rates = x.clone(), []
        for work, passes in [(x.sum, 1), (lambda: y.copy_(x), 2)] * 3:
            start = self._now()
            for _ in range(10):
                work()
            rates.append(10 * passes * x.nbytes / (self._now() - start))
        return max(rates)

    def judge(self, prompt, result, precision):
        """The logits' error against `f32` with the same weights and text, at the first and last new token.

        It leaves the weights changed, so 8-bit results must come last.
        """
        for weight in self.model.float().parameters():
            if precision == "i8" and weight.ndim == 2:
                scales = weight.abs().amax(1, keepdim=True) / 127
                weight.copy_((weight / scales).round() * scales)
        text = self.torch.tensor([[*prompt, *result.tokens[:-1]]], device=self.device)
        exact = self.model(text, logits_to_keep=len(result.tokens), use_cache=False).logits[0].cpu().numpy()
        pairs = (result.first_logits, exact[0]), (result.last_logits, exact[-1])
        return np.max([np.sqrt(np.mean((own - right) ** 2)) / right.std() for own, right in pairs])


def bytes_for_each_token(shape, tensors, precision, length):
    """What must be read: every matrix once, and the cache at its mean length."""
    weights = sum(prod(size) for size in tensors.shapes.values() if len(size) == 2) * (1 if precision == "i8" else 2)
    return weights + shape.layers * 2 * shape.kv_heads * shape.head * 2 * length


def print_kernel_times(results):
    print(f"\n| Kernel | Launches | {' | '.join(f'{device} {precision}, µs' for device, precision in results)} |")
    print("|---" * (len(results) + 2) + "|")
    for name, (launches, _) in list(results.values())[-1].kernels.items():
        times = (f"{each.kernels[name][1] * 1e6:.1f}" if name in each.kernels else "" for each in results.values())
        print(f"| {name} | {launches} | {' | '.join(times)} |")


def start_runs(runs, *arguments):
    context, pipes = multiprocessing.get_context("spawn"), {}
    for run in runs:
        pipes[run], theirs = context.Pipe()
        context.Process(target=run_kcc, args=(theirs, *run, *arguments), daemon=True).start()
        theirs.close()
    return pipes


def finish_runs(pipes):
    """The runs that worked. None is timed until all have stopped building."""

    def receive(run):
        try:
            return pipes[run].recv()
        except EOFError:
            return "its process died"

    outcomes = {run: receive(run) for run in pipes}
    for run in pipes:
        if outcomes[run] is None:
            pipes[run].send("go")
            outcomes[run] = receive(run)
        if not isinstance(outcomes[run], Result):
            print(f"kcc {' '.join(run)} failed: {outcomes.pop(run)}", file=sys.stderr)
    return outcomes


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--device", "devices", multiple=True, default=("cuda", "vulkan"))
@click.option("--prompt", "length", type=click.IntRange(8), default=4096)
@click.option("--tokens", "count", type=click.IntRange(2), default=128)
@click.option("--layers", type=click.IntRange(1), default=QWEN3["num_hidden_layers"])
@click.option("--vocabulary", type=click.IntRange(2), default=QWEN3["vocab_size"])
@click.option("--kernels", "by_kernel", is_flag=True, help="Time each kernel too.")
@click.option("--compile/--no-compile", "compiles", default=True, help="Put `transformers` under `torch.compile`.")
@tables.summary_option
def main(devices, length, count, layers, vocabulary, by_kernel, compiles, summary):
    config = QWEN3 | {"num_hidden_layers": layers, "vocab_size": vocabulary}
    shape, prompt = Shape.from_config(config), np.random.default_rng(1).integers(vocabulary, size=length)
    runs = [(device, precision) for precision in PRECISIONS for device in devices]
    pipes, tensors = start_runs(runs, shape, prompt, count, by_kernel), RandomTensors(shape)
    peer = Transformers(config, tensors, "cpu" if devices == ("cpu",) else "cuda", length + count, compiles)
    peer.generate(prompt, count)
    results = finish_runs(pipes)
    if by_kernel and results:
        print_kernel_times(results)
    trials, bandwidth = [peer.generate(prompt, count) for _ in range(REPEATS)], peer.bandwidth()
    baseline = replace(min(trials, key=lambda x: x.generating), reading=min(each.reading for each in trials))

    card = peer.torch.cuda.get_device_name() if peer.device == "cuda" else "CPU"
    print(f"\n{card}, measured at {bandwidth / 1e9:,.0f} GB/s; {length} tokens of prompt and {count} new ones.\n")
    columns = ["Weights", "Prompt, ms", "÷ transformers", "Each token, ms", "Bandwidth", "Peak GB", "Error"]
    print(tables.markdown_heading(["", *columns]))
    wrong, headlines = [" ".join(run) for run in runs if run not in results], []
    rows = {("transformers", "bf16"): baseline} | {(f"kcc {run[0]}", run[1]): each for run, each in results.items()}
    for (name, precision), result in rows.items():
        error = peer.judge(prompt, result, precision)
        is_greedy = [result.first_logits.argmax(), result.last_logits.argmax()] == result.tokens[:: count - 1]
        is_right = result is baseline or (error <= TOLERANCE and is_greedy)
        wrong += [f"{name} {precision}"] * (not is_right)
        share = bytes_for_each_token(shape, tensors, precision, length + count / 2) / result.generating / bandwidth
        times = [
            *map(tables.number, (1e3 * result.reading, result.reading / baseline.reading, 1e3 * result.generating))
        ]
        rest = [f"{share:.0%}", f"{result.peak_bytes / 1e9:.2f}", f"{error:.2%}{'' if is_right else ' ✗'}"]
        print(tables.markdown_row([name, precision, *times, *rest]), flush=True)
        if precision == "bf16" and result is not baseline:
            headlines.append([f"Decoder, {name}: prompt ÷ transformers; share of bandwidth", f"{times[1]}; {rest[0]}"])
    tables.conclude(headlines, wrong, summary)


if __name__ == "__main__":
    main()
