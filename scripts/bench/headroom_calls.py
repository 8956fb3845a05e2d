"""Times Headroom on a file of `post_tool` requests, one result at a time, and prints the figures as JSON."""

import json
import statistics
import sys
import time
from pathlib import Path
from typing import Any

from headroom import compress


def conversation(call: dict[str, Any]) -> list[dict[str, Any]]:
    use = {"type": "tool_use", "id": "call", "name": call["tool_name"], "input": call["arguments"]}
    result = {"type": "tool_result", "tool_use_id": "call", "content": call["content"]}
    return [
        {"role": "user", "content": "Go on."},
        {"role": "assistant", "content": [use]},
        {"role": "user", "content": [result]},
    ]


def main() -> None:
    lines = Path(sys.argv[1]).read_text(encoding="utf-8").split("\n")
    conversations = [conversation(json.loads(line)["input"]) for line in lines if line]
    # Its first call loads its compressors, which a host pays for only once.
    compress(conversation({"tool_name": "Bash", "arguments": {}, "content": "warming up\n" * 500}), protect_recent=0)
    times = []
    for messages in conversations:
        start = time.perf_counter()
        compress(messages, protect_recent=0)
        times.append((time.perf_counter() - start) * 1000)
    print(json.dumps({"total_ms": sum(times), "median_ms": statistics.median(times)}))


if __name__ == "__main__":
    main()
