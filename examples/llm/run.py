"""Runs a small language model on Ascend C kernels. It needs torch and transformers 5."""

import argparse
import itertools
import sys
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import reference
from llama import Llama
from reference import Reference

import ascjit

PROMPT_TOKENS = 128
DECODED_TOKENS = 16
TARGETS = {"prefill": 1.2, "decode": 1.5}


def answer(model: Llama, tokenizer: Any, prompt: Sequence[int], most: int) -> list[int]:
    """Prints the answer as it grows."""
    tokens: list[int] = []
    shown = 0
    for token in itertools.islice(model.generate(prompt), most):
        tokens.append(token)
        # A token may end inside a character.
        text = tokenizer.decode(tokens, skip_special_tokens=True).rstrip(
            "\N{REPLACEMENT CHARACTER}"
        )
        print(text[shown:], end="", flush=True)
        shown = len(text)
        if token == tokenizer.eos_token_id:
            break
    print()
    return tokens


def check(model: Llama, peer: Reference, prompt: Sequence[int], tokens: Sequence[int]) -> bool:
    """Whether the peer chooses each token too, after the same ones before it."""
    model.position = peer.position = 0
    fed, matches, error = prompt, 0, 0.0
    for index, token in enumerate(tokens):
        logits = peer.feed(fed)
        error = float(np.maximum(error, np.abs(model.feed(fed) - logits).max()))  # keeps a NaN
        if logits.argmax() == token:
            matches += 1
        else:
            print(
                f"token {index} differs; transformers' leads by {logits.max() - logits[token]:.4f}"
            )
        fed = [token]
    print(f"{matches} of {len(tokens)} tokens match; logits differ by at most {error:.4f}")
    return matches == len(tokens)


def speed_of(model: Llama | Reference, prompt: Sequence[int], phase: str) -> float:
    """Tokens a second, of one run."""
    # On one thread, its CPU time leaves out the machine's other load.
    clock = time.thread_time if reference.torch.get_num_threads() == 1 else time.perf_counter
    model.position = 0 if phase == "prefill" else len(prompt)
    start = clock()
    if phase == "prefill":
        model.feed(prompt)
        return len(prompt) / (clock() - start)
    token = prompt[0]
    for _ in range(DECODED_TOKENS):
        token = int(model.feed([token]).argmax())
    return DECODED_TOKENS / (clock() - start)


def benchmark(model: Llama, name: str, text: Sequence[int], rounds: int) -> None:
    prompt = list(itertools.islice(itertools.cycle(text), PROMPT_TOKENS))
    peers = {
        dtype: Reference(reference.load(name, dtype))
        for dtype in ("float32", "bfloat16", "float16")
    }
    models: dict[str, Llama | Reference] = {"ascjit": model, **peers}
    print(f"| Tokens a second | {' | '.join(models)} | Over the fastest | Target | Met |")
    print("|---" + "|--:" * (len(models) + 2) + "|---|")
    # Prefilling leaves each model's cache as decoding needs it.
    for phase in ("prefill", "decode"):
        speeds = dict.fromkeys(models, 0.0)
        for _, (label, each) in itertools.product(range(rounds), models.items()):
            speeds[label] = max(speeds[label], speed_of(each, prompt, phase))
        ratio = speeds["ascjit"] / max(speeds[dtype] for dtype in peers)
        cells = [phase, *(f"{speed:.1f}" for speed in speeds.values()), f"{ratio:.2f}"]
        cells += [str(TARGETS[phase]), "yes" if ratio >= TARGETS[phase] else "NO"]
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="Explain how a rainbow forms.")
    parser.add_argument(
        "--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a name or a folder"
    )
    parser.add_argument("--tokens", type=int, default=100, help="the longest answer")
    parser.add_argument("--threads", type=int, default=0, help="default: one for each CPU")
    parser.add_argument("--isa", choices=ascjit.supported_isas(), help="default: the CPU's best")
    parser.add_argument("--check", action="store_true", help="compare with transformers in float32")
    parser.add_argument("--benchmark", action="store_true", help="time it beside PyTorch's types")
    parser.add_argument("--rounds", type=int, default=5, help="runs, of which the fastest counts")
    options = parser.parse_args()
    if min(options.tokens, options.rounds) < 1:
        parser.error("--tokens and --rounds must be at least 1")

    engine = ascjit.Engine(threads=options.threads, isa=options.isa)
    reference.torch.set_num_threads(engine.threads)
    reference.transformers.logging.disable_progress_bar()
    tokenizer = reference.transformers.AutoTokenizer.from_pretrained(options.model)
    chat = [{"role": "user", "content": options.prompt}]
    prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False)
    original = reference.load(options.model)
    context = max(len(prompt) + options.tokens, PROMPT_TOKENS + DECODED_TOKENS)
    model = Llama(*reference.export(original), engine, context)

    if options.benchmark:
        level = reference.torch.backends.cpu.get_cpu_capability()
        print(f"Threads: {engine.threads}. ascjit at {engine.isa}, and PyTorch", end=" ")
        print(f"{reference.torch.__version__} at {level}.\n")
        benchmark(model, options.model, prompt, options.rounds)
        if not options.check:
            return 0
    tokens = answer(model, tokenizer, prompt, options.tokens)
    return 1 if options.check and not check(model, Reference(original), prompt, tokens) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, ValueError, ascjit.Error) as error:
        sys.exit(f"error: {error}")
