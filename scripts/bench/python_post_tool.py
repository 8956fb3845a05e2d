"""Times `post_tool` through the Python SDK, and prints the figures as JSON.

A file holds one Protocol v2 `post_tool` request, or one on each line if its name ends in `.jsonl`. Every round has a
new engine and a new data folder. Run it with a Python that has the wheel of `make python-wheel`.
"""

import argparse
import asyncio
import json
import statistics
import tempfile
import time
from pathlib import Path

from anolisa_tokenless import PostToolRequest, TokenlessConfig, TokenlessSdk
from anolisa_tokenless._codec import decode


def read_requests(file: Path) -> list[PostToolRequest]:
    text = file.read_text(encoding="utf-8-sig")
    wires = [json.loads(line) for line in (text.split("\n") if file.suffix == ".jsonl" else [text]) if line.strip()]
    return [decode(PostToolRequest, {**wire["input"], "attribution": wire["attribution"]}) for wire in wires]


async def run_round(requests: list[PostToolRequest]) -> dict[str, float]:
    times, before, after = [], 0, 0
    with tempfile.TemporaryDirectory() as folder:
        sdk = TokenlessSdk(TokenlessConfig(data_dir=folder))
        for request in requests:
            start = time.perf_counter()
            result = await sdk.post_tool(request)
            times.append((time.perf_counter() - start) * 1000)
            before += result.before_tokens
            after += result.after_tokens
    return {
        "calls": len(times),
        "total_ms": sum(times),
        "median_ms": statistics.median(times),
        "p99_ms": sorted(times)[len(times) * 99 // 100],
        "mb_per_s": sum(len(request.content.encode(errors="replace")) for request in requests) / sum(times) / 1000,
        "before_tokens": before,
        "after_tokens": after,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--rounds", type=int, default=5, help="the round with the median total is reported")
    options = parser.parse_args()
    requests = [request for file in options.files for request in read_requests(file)]
    if not requests or options.rounds < 1:
        parser.error("there must be a request and a round")
    rounds = sorted((asyncio.run(run_round(requests)) for _ in range(options.rounds)), key=lambda it: it["total_ms"])
    print(json.dumps({name: round(value, 3) for name, value in rounds[len(rounds) // 2].items()}))


if __name__ == "__main__":
    main()
