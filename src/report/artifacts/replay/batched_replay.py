"""Runs and times each recorded call of an operator. It needs only PyTorch."""

from __future__ import annotations

import argparse
import importlib
import json
import sys
import time
from pathlib import Path
from typing import Any

import torch
from utils import Call, ReplayError, build_call


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", type=Path, nargs="?", help="default: the *_replay_ir.json beside this file")
    parser.add_argument("--device", help="cuda (ROCm too), cpu or npu; default: cuda if there is one")
    parser.add_argument("--warmup", type=int, help="untimed calls; default: 50, or 1 on a CPU")
    parser.add_argument("--iterations", type=int, help="timed calls; default: 100, or 3 on a CPU")
    parser.add_argument("--first", type=int, help="replay only this many argument sets, longest first")
    parser.add_argument(
        "--import",
        dest="modules",
        action="append",
        default=[],
        metavar="MODULE",
        help="a library that registers the operator or the device, such as flash_attn or torch_npu",
    )
    return parser.parse_args()


def mean_microseconds(call: Call, device: torch.device, warmup: int, iterations: int) -> float:
    def run(count: int) -> None:
        for _ in range(count):
            call()
        if device.type != "cpu":
            getattr(torch, device.type).synchronize(device)

    run(warmup)
    start = time.perf_counter()
    run(iterations)
    return (time.perf_counter() - start) / iterations * 1e6


def describe(entry: dict[str, Any]) -> str:
    values = (argument["value"] for argument in entry["replay_ir"]["list_pos_args"])
    shapes = [value["shape"] for value in values if isinstance(value, dict)]
    # As JSON, so that a name cannot send control codes to the terminal.
    return f"{json.dumps(entry['op_name'])} {json.dumps(shapes)}"


def main() -> int:
    options = parse_options()
    for module in options.modules:
        importlib.import_module(module)
    device = torch.device(options.device or ("cuda" if torch.cuda.is_available() else "cpu"))
    warmup, iterations = (1, 3) if device.type == "cpu" else (50, 100)
    warmup = warmup if options.warmup is None else options.warmup
    iterations = max(options.iterations or iterations, 1)
    path = options.calls or next(Path(__file__).parent.glob("*_replay_ir.json"))
    failures = 0
    for entry in json.loads(path.read_text(encoding="utf-8"))[: options.first]:
        try:
            call, exact = build_call(entry, device)
            mean = mean_microseconds(call, device, warmup, iterations)
        except (ReplayError, RuntimeError, IndexError, ValueError) as error:
            failures += 1
            print(f"FAILED {describe(entry)}: {error}", file=sys.stderr)
            continue
        recorded = f"recorded {entry['recorded_mean_us']:.1f} us, {entry['count']} calls"
        route = "" if exact else ", through scaled_dot_product_attention"
        print(f"{describe(entry)}: {mean:.1f} us on {device}{route} ({recorded})")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
