// The HTML report in a real Chromium: what it shows, that text stays text, and that it fits any screen.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { Sandbox } from "../harness/sandbox.mjs";
import { passingRun } from "../harness/workload.mjs";

const HOSTILE = `</pre></td>"'><img src=x onerror="document.title='run'"><script>document.title='run'</script>&amp;`;
const OUTPUT = `${passingRun()}${HOSTILE}${"wide".repeat(100)}\n`;

const executablePath = process.env.PATH.split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);
assert.ok(executablePath, "these tests need `chromium` on PATH");
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

/** Opens a page of the sandbox, and gives it with the addresses that it asked for. */
async function open(box, name) {
  const page = await browser.newPage();
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(join(box.project, name)).href);
  return { page, requests };
}

async function recorded(t) {
  const box = new Sandbox(t);
  const request = {
    protocol_version: 2,
    operation: "post_tool",
    attribution: { agent_id: HOSTILE, session_id: HOSTILE },
    input: {
      result_kind: "tool",
      tool_name: HOSTILE,
      command: "cargo test",
      content: OUTPUT,
      status: "success",
      content_origin: "command_output",
      output_optimization: "none",
      capabilities: { replace_output: true, replace_with_text: true, recovery: { kind: "shell" } },
    },
  };
  const { result } = JSON.parse(await box.ok("tokenless", ["compress"], { input: JSON.stringify(request) }));
  return { box, result };
}

test("the page shows the summary's figures, loads nothing, and keeps names and text as text", async (t) => {
  const { box, result } = await recorded(t);
  await box.tokenless("stats", "report", "--include-text");
  const { page, requests } = await open(box, "tokenless-report.html");

  const [headline] = (await box.tokenless("stats", "summary")).split("\n");
  assert.equal(await page.locator("h1").textContent(), headline);
  assert.equal(await page.getByRole("cell", { name: HOSTILE, exact: true }).count(), 3);
  assert.deepEqual(await page.locator("pre").allTextContents(), [OUTPUT, result.output]);
  assert.equal(await page.locator("img, script").count(), 0);
  assert.deepEqual(requests, [page.url()]);

  await box.tokenless("stats", "report", "-o", "plain.html");
  assert.doesNotMatch(box.read("plain.html"), /passes_for_input/);
});

test("the page fits a phone and a desktop, and follows the colour scheme", async (t) => {
  const { box } = await recorded(t);
  await box.tokenless("stats", "report", "--include-text");
  const { page } = await open(box, "tokenless-report.html");

  for (const width of [360, 1280]) {
    await page.setViewportSize({ width, height: 800 });
    const overflowing = await page
      .locator("html, section")
      .evaluateAll((all) => all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.textContent));
    assert.deepEqual(overflowing, [], `at ${width} pixels`);
  }
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    const [ink, paper] = await page.locator("body").evaluate((body) => {
      const { color, backgroundColor } = getComputedStyle(body);
      return [color, backgroundColor].map((rgb) => Number(rgb.match(/\d+/g)[1]));
    });
    assert.ok(colorScheme === "light" ? paper - ink > 150 : ink - paper > 150, `${ink} on ${paper}`);
  }
});

test("a replay's chart has a column for each day, in proportion", async (t) => {
  const box = new Sandbox(t);
  const call = (day) => ({
    timestamp: `2026-03-0${day}T12:00:00Z`,
    tool: "Bash",
    input: { command: `cargo test # ${HOSTILE}` },
    output: OUTPUT,
  });
  box.write("run.jsonl", [1, 1, 3].map((day) => JSON.stringify(call(day))).join("\n"));
  await box.tokenless("replay", "run.jsonl", "--include-text", "--html");
  const { page } = await open(box, "tokenless-replay.html");

  const heights = await page.locator(".chart .bar").evaluateAll((bars) => bars.map((bar) => bar.offsetHeight));
  assert.deepEqual(
    heights.map((height) => Math.round((10 * height) / heights[0])),
    [10, 0, 5],
  );
  assert.equal(await page.locator("summary code").first().textContent(), `cargo test # ${HOSTILE}`);
});
