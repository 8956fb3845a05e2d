// Builds `dist/`: the addon, the JavaScript API and its types, the command and every adapter.
//
//   --dev        use Cargo's dev profile, which compiles much faster
//   --js-only    keep the addons that `dist/` already holds
//
// An adapter is a folder `plugins/<host>/` with a `host.ts`. Its `plugin/` is copied as it stands,
// with `{{version}}` filled in, and `entries.json` maps each bundle to make to its source file. A
// `.cjs` bundle is CommonJS and any other an ES module. Bundles that open a `Bridge` lie at the
// plugin's top, beside the link to the package.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { values: flags } = parseArgs({ options: { dev: { type: "boolean" }, "js-only": { type: "boolean" } } });
const { version } = JSON.parse(fs.readFileSync("package.json", "utf8"));
const require = createRequire(import.meta.url);

/** @param {string} file @param {string} text @param {number} [mode] */
function write(file, text, mode) {
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, text, { mode });
}

/** @param {string} source @param {string} outfile */
function bundle(source, outfile) {
  const isCommonJs = outfile.endsWith(".cjs");
  return build({
    entryPoints: [source],
    outfile,
    bundle: true,
    platform: "node",
    target: "node20",
    format: isCommonJs ? "cjs" : "esm",
    // A library's UMD build hides its `require` calls from the bundler.
    mainFields: ["module", "main"],
    define: {
      VERSION: JSON.stringify(version),
      IS_COMMONJS: String(isCommonJs),
      ...(!isCommonJs && { __dirname: "import.meta.dirname" }),
    },
    logLevel: "warning",
  });
}

async function buildAddon() {
  const args = ["build", "--locked", "-p", "tokenless-node", "--message-format=json-render-diagnostics"];
  const messages = execFileSync("cargo", flags.dev ? args : [...args, "--release"], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  /** @type {{target?: {kind: string[]}, filenames: string[]}[]} */
  const artifacts = messages
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const files = artifacts.findLast(({ target }) => target?.kind.includes("cdylib"))?.filenames;
  const library = files?.find((file) => /\.(so|dylib|dll)$/.test(file));
  if (!library) throw new Error("cargo built no library for tokenless-node");

  await bundle("native/node/js/addon.ts", "dist/addon-name.cjs");
  const addon = join("dist", require(resolve("dist/addon-name.cjs")).addonName());
  fs.rmSync("dist/addon-name.cjs");
  // Writing into a library that a running process has loaded would crash that process.
  fs.rmSync(addon, { force: true });
  fs.copyFileSync(library, addon);
}

async function buildApi() {
  await bundle("native/node/js/index.ts", "dist/index.cjs");
  write("dist/index.mjs", 'export * from "./index.cjs";\n');
  const tsc = join(dirname(require.resolve("typescript/package.json")), "bin", "tsc");
  execFileSync(process.execPath, [tsc, "-p", "scripts/tsconfig.types.json"], { stdio: ["ignore", 2, 2] });
}

/** @param {string} host */
async function buildAdapter(host) {
  const source = join("plugins", host);
  const target = join("dist", "adapters", host);
  const files = join(source, "plugin");
  for (const name of fs.existsSync(files) ? fs.readdirSync(files, { recursive: true, encoding: "utf8" }) : []) {
    if (!fs.statSync(join(files, name)).isFile() || name.includes("__pycache__")) continue;
    write(join(target, name), fs.readFileSync(join(files, name), "utf8").replaceAll("{{version}}", version));
  }
  for (const command of ["install", "uninstall"]) {
    const script = `#!/bin/sh\nexec node "$(dirname "$0")/../../installer.cjs" ${command} ${host} "$@"\n`;
    write(join(target, "scripts", `${command}.sh`), script, 0o755);
  }
  const list = join(source, "entries.json");
  /** @type {Record<string, string>} */
  const entries = fs.existsSync(list) ? JSON.parse(fs.readFileSync(list, "utf8")) : {};
  await Promise.all(Object.entries(entries).map(([out, entry]) => bundle(join(source, entry), join(target, out))));
}

fs.mkdirSync("dist", { recursive: true });
for (const name of fs.readdirSync("dist")) {
  if (!name.endsWith(".node")) fs.rmSync(join("dist", name), { recursive: true });
}
if (!flags["js-only"]) await buildAddon();
const hosts = fs
  .readdirSync("plugins")
  .filter((name) => name !== "installer" && fs.existsSync(join("plugins", name, "host.ts")));
await Promise.all([
  buildApi(),
  bundle("plugins/installer/cli.ts", "dist/cli.cjs"),
  bundle("plugins/installer/main.ts", "dist/installer.cjs"),
  bundle("plugins/shared/runtime.ts", "dist/runtime.cjs"),
  ...hosts.map(buildAdapter),
]);
fs.copyFileSync("tool_categories.json", "dist/adapters/tool_categories.json");
