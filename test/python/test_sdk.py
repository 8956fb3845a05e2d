"""The SDK's own behaviour. `sdk.test.mjs` runs this against the installed wheel."""

import asyncio
import dataclasses
import inspect
import json
import os
import pickle
import re
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import anolisa_tokenless as tl
from anolisa_tokenless._codec import encode

CHECKOUT = Path(__file__).parents[2]
WHO = tl.Attribution("test", "session", "call")
TOOL = tl.RecoveryMethod.tool("get")
ROWS = json.dumps([{"id": n, "name": f"row {n * 7919}"} for n in range(2000)])
SOURCE = "".join(f"const LIMIT_{n}: usize = {n * 37};\n" for n in range(240))


def rows(**changes):
    fields = {
        "attribution": WHO,
        "tool_name": "rows",
        "content": ROWS,
        "content_origin": tl.ContentOrigin.API_RESPONSE,
        "capabilities": tl.PostToolCapabilities(recovery=TOOL),
    }
    return tl.PostToolRequest(**fields | changes)


def reading(batch=None):
    capabilities = tl.PostToolCapabilities(recovery=TOOL, tracks_context=True)
    return rows(content=SOURCE, content_origin=tl.ContentOrigin.FILE_CONTENT, capabilities=capabilities, batch=batch)


class Types(unittest.TestCase):
    """`protocol.ts` is generated from the Rust types, and a Rust test keeps it current."""

    def declared(self, name):
        source = re.sub(r"/\*\*.*?\*/", "", (CHECKOUT / "native/node/js/protocol.ts").read_text(), flags=re.S)
        return re.search(rf"export type {name} = (.*?);", source, re.S)[1]

    def fields(self, name):
        return set(re.findall(r"(\w+)\??:", self.declared(name)))

    def test_dataclasses_have_the_fields_of_the_rust_types(self):
        classes = [kind for kind in map(vars(tl).get, tl.__all__) if dataclasses.is_dataclass(kind)]
        classes.remove(tl.RecoveryMethod)
        self.assertEqual(len(classes), 14)
        for kind in classes:
            name = kind.__name__.replace("Request", "Input").replace("TokenlessConfig", "Settings")
            with self.subTest(name):
                fields = {field.name for field in dataclasses.fields(kind)} - {"attribution"}
                self.assertEqual(fields, self.fields(name))

    def test_enums_have_the_values_of_the_rust_types(self):
        renamed = {"ToolResultStatus": "Status", "AppliedOperation": "Technique"}
        enums = [kind for kind in map(vars(tl).get, tl.__all__) if hasattr(kind, "__members__")]
        self.assertEqual(len(enums), 9)
        for kind in enums:
            name = renamed.get(kind.__name__, kind.__name__)
            with self.subTest(name):
                self.assertEqual(set(kind), set(re.findall(r'"(\w+)"', self.declared(name))))

    def test_direct_operations_take_every_option(self):
        for name in ("Response", "Schema", "Toon"):
            parameters = inspect.signature(getattr(tl.TokenlessRuntime, f"compress_{name.lower()}")).parameters
            self.assertEqual(set(parameters) - {"self", "text", "attribution"}, self.fields(f"{name}Options"))

    def test_all_packages_have_one_version(self):
        self.assertEqual(json.loads((CHECKOUT / "package.json").read_text())["version"], tl.__version__)
        manifest = (CHECKOUT / "plugins/agentscope/pyproject.toml").read_text()
        self.assertIn(f'version = "{tl.__version__}"', manifest)
        self.assertIn(f'"anolisa-tokenless=={tl.__version__}"', manifest)


class Sdk(unittest.IsolatedAsyncioTestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.sdk = self.open()

    def open(self, **settings):
        return tl.TokenlessSdk(tl.TokenlessConfig(**{"data_dir": self.folder} | settings))

    def fails(self, code, cause):
        caught = self.assertRaisesRegex(tl.TokenlessError, cause)
        self.addCleanup(lambda: self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).code, code))
        return caught

    async def test_only_a_visible_marker_is_served(self):
        result = await self.sdk.post_tool(rows())
        [key] = tl.markers_in(result.output)
        request = tl.RetrieveRequest(attribution=WHO, hash_or_marker=key, visible_markers={key}, path="$[9].id")
        self.assertIn("9", (await self.sdk.retrieve(request)).payload)
        with self.fails("unauthorized", key):
            await self.sdk.retrieve(dataclasses.replace(request, visible_markers=[]))

    async def test_tenants_stay_apart_when_the_environment_names_a_store(self):
        shared = {"TOKENLESS_STASH_DB": str(self.folder / "s.db"), "TOKENLESS_STATS_DB": str(self.folder / "t.db")}
        with mock.patch.dict(os.environ, shared):
            [key] = (await self.open(data_dir=self.folder / "a").post_tool(rows())).stash_keys
            self.assertEqual(tl.TokenlessRuntime(self.folder / "a").retrieve(key), ROWS)
            self.assertEqual(tl.TokenlessStats(self.folder / "b").list(), [])
            with self.fails("not_found", key):
                tl.TokenlessRuntime(self.folder / "b").retrieve(key)

    async def test_the_config_wins_over_the_environment(self):
        with mock.patch.dict(os.environ, TOKENLESS_LOSSLESS_ONLY="1"):
            self.assertEqual((await self.open().post_tool(rows())).stash_keys, [])
            self.assertEqual(len((await self.open(lossless_only=False).post_tool(rows())).stash_keys), 1)
        self.assertEqual((await self.open(exclude=("r*",)).post_tool(rows())).output, ROWS)
        self.assertEqual(self.sdk.settings.stash_db, str(self.folder / "stash.db"))

    async def test_bad_input_names_its_cause(self):
        for settings, cause in [({"data_dir": "here"}, "absolute"), ({"stash_ttl": "soon"}, "stash_ttl")]:
            with self.fails("invalid_settings", cause):
                self.open(**settings)
        for changes, cause in [
            ({"content": b"bytes"}, "bytes"),
            ({"content": None}, "None"),
            ({"content_origin": "web"}, "content_origin"),
            ({"arguments": {"when": object()}}, "object"),
            ({"capabilities": tl.PostToolCapabilities(recovery=tl.RecoveryMethod.tool("a b"))}, "name must be"),
        ]:
            with self.fails("invalid_request", cause):
                await self.sdk.post_tool(rows(**changes))
        with self.fails("too_large", "64 MiB"):
            await self.sdk.post_tool(rows(content="x" * (64 * 2**20 + 1)))
        runtime = tl.TokenlessRuntime(self.folder)
        for text, options, cause in [
            ("{", {}, "JSON"),
            ('"\udc80"', {}, "surrogate"),
            ("1", {"max_depth": -1}, "max_"),
        ]:
            with self.fails("invalid_request", cause):
                runtime.compress_response(text, **options)

    async def test_memory_folds_only_across_batches_and_until_a_reset(self):
        together = await asyncio.gather(self.sdk.post_tool(reading()), self.sdk.post_tool(reading()))
        self.assertEqual([result.output for result in together], [SOURCE, SOURCE])
        self.assertIn(tl.AppliedOperation.CONTEXT_MEMORY, (await self.sdk.post_tool(reading())).applied_operations)
        await self.sdk.context_reset(WHO)
        for _ in range(2):
            self.assertEqual((await self.sdk.post_tool(reading("turn"))).output, SOURCE)

    async def test_python_runs_while_the_core_works(self):
        # This rtk answers only once the event loop has answered it, which a held GIL would prevent.
        started, reply = self.folder / "started", self.folder / "reply"
        rtk = self.folder / "rtk"
        rtk.write_text(f"#!/bin/sh\n: >'{started}'\nuntil [ -s '{reply}' ]; do sleep 0.01; done\ncat '{reply}'\n")
        rtk.chmod(0o755)
        request = tl.PreToolRequest(
            attribution=WHO,
            tool_name="Bash",
            arguments={"command": "git status", "cwd": None},
            command_field="command",
            capabilities=tl.PreToolCapabilities(replace_arguments=True),
        )
        with mock.patch.dict(os.environ, PATH=f"{self.folder}:{os.environ['PATH']}"):
            self.assertEqual((await self.sdk.pre_tool(request)).action, tl.PreToolAction.PASSTHROUGH)
            rewriting = asyncio.create_task(self.open(rtk_enabled=True).pre_tool(request))
            while not (started.exists() or rewriting.done()):
                await asyncio.wait([rewriting], timeout=0.01)
            reply.write_text("rtk git status")
            self.assertEqual((await rewriting).arguments, {"command": "rtk git status", "cwd": None})

    async def test_statistics(self):
        await self.open(compression_enabled=False).post_tool(rows(attribution=tl.Attribution("test", "baseline")))
        result = await self.sdk.post_tool(rows())
        saved = result.before_tokens - result.after_tokens
        stats = tl.TokenlessStats(self.folder)
        latest, baseline = stats.list()
        self.assertEqual((latest.mode, baseline.mode), ("active", "dry-run"))
        self.assertEqual(stats.summary(session_id="session").by_tool["rows"].tokens_saved, saved)
        self.assertEqual(stats.compare("baseline", "session").saved_tokens, saved)
        self.assertEqual(stats.show(latest.id).after_text, result.output)
        [chain] = stats.diff(session_id="session", tool_use_id="call", context=0).chains
        self.assertIn("insert", {line.kind for hunk in chain.diff.hunks for line in hunk.lines})
        self.assertIsNone(stats.diff(session_id="session", sort="time").chains[0].diff)
        with self.fails("not_found", "999"):
            stats.show(999)
        with self.fails("invalid_request", "record_id"):
            stats.diff()

        def keys(value):
            if isinstance(value, dict):
                return {name: keys(member) for name, member in value.items() if member is not None}
            return [keys(item) for item in value] if isinstance(value, list) else None

        sessions = {"baseline": "baseline", "tokenless": "session"}
        for report, query in [
            (stats.summary(), {"summary": {}}),
            (stats.show(latest.id), {"show": {"record_id": latest.id}}),
            (stats.compare(*sessions.values()), {"compare": sessions}),
            (stats.diff(latest.id), {"diff": {"scope": {"kind": "record", "record_id": latest.id}, "options": {}}}),
        ]:
            with self.subTest(f"{type(report).__name__} has every field of the core's"):
                self.assertEqual(keys(dataclasses.asdict(report)), keys(json.loads(stats._engine.query(encode(query)))))


if __name__ == "__main__":
    unittest.main()
