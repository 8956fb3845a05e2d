"""Answers the cases that `sdk.test.mjs` sends, and checks that each original comes back."""

import asyncio
import json
import sys

import anolisa_tokenless as tl
from anolisa_tokenless._codec import decode, encode


async def answer(cases):
    sdk, runtime = tl.TokenlessSdk(), tl.TokenlessRuntime()
    results = []
    for wire in cases["requests"]:
        request = decode(tl.PostToolRequest, {**wire["input"], "attribution": wire["attribution"]})
        results.append(await sdk.post_tool(request))
        for key in results[-1].stash_keys:
            assert runtime.retrieve(key) == request.content
    return results + [getattr(runtime, name)(text, **options) for name, text, options in cases["direct"]]


print(encode(asyncio.run(answer(json.load(sys.stdin)))))
