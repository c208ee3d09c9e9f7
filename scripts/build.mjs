import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const { version, dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const shared = { bundle: true, platform: "node", target: "node20.19", logLevel: "warning" };
const define = { WIRETRIAL_VERSION: JSON.stringify(version) };

/** Large packages that the command needs late or rarely, and so loads from node_modules when it does. */
const LOADED_LATER = /^(ai$|@ai-sdk|ajv|jiti|jose|jsonpath-rfc9535|@modelcontextprotocol\/client)/;

rmSync("dist", { recursive: true, force: true });

await build({
  ...shared,
  define,
  entryPoints: ["src/index.ts", "src/vitest.ts", "src/auth.ts", "src/playwright.ts"],
  outdir: "dist",
  format: "esm",
  splitting: true,
  packages: "external",
});

// The command is one file, since finding and reading a few hundred small ones takes longer than starting a server. It is
// CommonJS, in which a module that is imported on demand is also run only on demand.
const { metafile } = await build({
  ...shared,
  entryPoints: ["src/cli/main.ts"],
  outfile: "dist/cli.cjs",
  format: "cjs",
  mainFields: ["module", "main"],
  external: [...Object.keys(dependencies).filter((name) => LOADED_LATER.test(name)), ...Object.keys(peerDependencies)],
  define: { ...define, "import.meta.url": "bundleUrl" },
  banner: { js: '"use strict";const bundleUrl=require("node:url").pathToFileURL(__filename).href;' },
  minifyWhitespace: true,
  lineLimit: 200,
  metafile: true,
});
chmodSync("dist/cli.cjs", 0o755);

const folders = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const licences = [...folders].sort().map((folder) => {
  const file = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
  return `${folder.replace(/.*node_modules\//, "")}\n\n${readFileSync(`${folder}/${file}`, "utf8")}`;
});
writeFileSync("dist/cli.licences.txt", `The command holds these packages.\n\n${licences.join("\n\n")}`);
