import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build, transform } from "esbuild";
import { buildViewer } from "./build-viewer.mjs";
import { licencesOf } from "./licences.mjs";

const { version, dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const target = "node20.19";
// What the source imports from `devDependencies` is built in. That keeps an install small: the `ai` packages alone are 25 MB.
const shared = {
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  mainFields: ["module", "main"],
  target,
  outdir: "dist",
  define: { WIRETRIAL_VERSION: JSON.stringify(version) },
  metafile: true,
  logLevel: "warning",
};

/** Large packages that the command needs late or rarely, and so loads from node_modules when it does. */
const LOADED_LATER = /^(ajv|jiti|jose|jsonpath-rfc9535|@modelcontextprotocol\/client)/;

rmSync("dist", { recursive: true, force: true });

const library = await build({
  ...shared,
  entryPoints: ["src/index.ts", "src/vitest.ts", "src/auth.ts", "src/playwright.ts"],
  chunkNames: "library/[name]-[hash]",
  external: Object.keys({ ...dependencies, ...peerDependencies }),
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
});

// The command holds its packages too, since finding and reading hundreds of small files takes longer than starting a server.
// It is split, so that only what a command uses is parsed, and then made CommonJS, which Node loads sooner.
const command = await build({
  ...shared,
  entryPoints: { cli: "src/cli/main.ts" },
  chunkNames: "cli-[name]-[hash]",
  outExtension: { ".js": ".cjs" },
  external: [...Object.keys(dependencies).filter((name) => LOADED_LATER.test(name)), ...Object.keys(peerDependencies)],
  // The same parser without its debugging switches, for which it would read the environment at every token.
  alias: { yaml: "./node_modules/yaml/browser/index.js" },
  write: false,
});
for (const { path, text } of command.outputFiles) {
  const { code } = await transform(
    text.replace(/import\(("\.\/cli-[^"]+")\)/g, "Promise.resolve().then(() => require($1))"),
    {
      format: "cjs",
      target,
      define: { "import.meta.url": "ownUrl" },
      banner: `"use strict";${text.includes("import.meta.url") ? 'const ownUrl=require("node:url").pathToFileURL(__filename).href;' : ""}`,
      // No export is ever assigned to again, and as getters they would cost two calls at each use.
      footer: "module.exports={...module.exports};",
      minifyWhitespace: true,
      lineLimit: 200,
    },
  );
  writeFileSync(path, code);
}
chmodSync("dist/cli.cjs", 0o755);

const viewer = await buildViewer("dist/viewer.json");

writeFileSync("dist/licences.txt", licencesOf([library, command, viewer]));

// The schemas for editors come from those that validate. The code that makes them is not shipped.
await build({ ...shared, entryPoints: ["src/suite/editor/schemas.ts"], splitting: false, packages: "external" });
const { editorSchemas } = await import(pathToFileURL(resolve("dist/schemas.js")));
for (const [name, schema] of Object.entries(editorSchemas()))
  writeFileSync(`dist/${name}.schema.json`, `${JSON.stringify(schema)}\n`);
rmSync("dist/schemas.js");
