import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "rolldown";
import { minifySync } from "rolldown/utils";
import { buildViewer } from "./build-viewer.mjs";
import { buildVocabulary } from "./build-vocabulary.mjs";
import { licencesOf } from "./licences.mjs";

const { version, dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const installed = Object.keys({ ...dependencies, ...peerDependencies });

/**
 * Large packages that the command needs late or rarely, and so loads from node_modules when it does.
 * Each must have a CommonJS build, since Node 21 and 22.0 to 22.11 cannot `require` an ES module.
 */
const LOADED_LATER = /^(ajv|jiti|jsonpath-rfc9535|@modelcontextprotocol\/client)/;

/** The models' libraries are large, and are in both the library and the command. Other chunks stay readable, for stack traces. */
const minifyModelLibraries = {
  name: "minify-model-libraries",
  generateBundle({ format }, chunks) {
    for (const chunk of Object.values(chunks))
      if (chunk.moduleIds?.some((id) => id.includes("@ai-sdk")))
        chunk.code = minifySync(chunk.fileName, chunk.code, { module: format === "es", compress: false }).code;
  },
};

/** The bridge of MCP Apps has no logger, and would write its warnings about a view into the middle of a report. */
const silenceAppBridge = {
  name: "silence-app-bridge",
  transform: {
    filter: { id: /ext-apps.*app-bridge\.js$/ },
    handler: (code) => `const console = { debug() {}, warn() {}, error() {} };${code}`,
  },
};

/** The same parser without its debugging switches, for which it would read the environment at every token. */
const alias = { yaml: resolve("node_modules/yaml/browser/index.js") };

/** Builds in every package but the `external` ones, and gives the files that it read. */
async function bundle(input, { external, ...output }) {
  const built = await build({
    input,
    platform: "node",
    plugins: [minifyModelLibraries, silenceAppBridge],
    external: external.map((name) => new RegExp(`^${name}(/|$)`)),
    resolve: { mainFields: ["module", "main"], alias },
    // hdr-histogram-js loads zlib through `eval("require(…)")`, which works in the CommonJS command.
    onLog: (level, log, print) =>
      log.code === "EVAL" && log.id?.includes("hdr-histogram-js") ? undefined : print(level, log),
    transform: {
      target: "node20.19",
      define: { WIRETRIAL_VERSION: JSON.stringify(version) },
      inject: { "URL.parse": [fileURLToPath(new URL("./url-parse.mjs", import.meta.url)), "parseUrl"] },
    },
    output: { dir: "dist", ...output },
  });
  return built.output.flatMap(({ moduleIds = [] }) => moduleIds);
}

rmSync("dist", { recursive: true, force: true });

// What the source imports from `devDependencies` is built in. That keeps an install small: the `ai` packages alone are 25 MB.
const library = await bundle(["src/index.ts", "src/vitest.ts", "src/auth.ts", "src/playwright.ts"], {
  external: installed,
  chunkFileNames: "library/[name]-[hash].js",
});

// The command holds its packages too, since finding and reading hundreds of small files takes longer than starting a server.
// It is split, so that only what a command uses is parsed, and it is CommonJS, which Node loads sooner.
// The tests load `invoke`, to run the command in their own process. The pytest plugin starts `pytest`.
const command = await bundle(
  { cli: "src/cli/main.ts", invoke: "src/cli/invoke.ts", pytest: "src/code/pytest/main.ts" },
  {
    external: installed.filter((name) => LOADED_LATER.test(name) || name in peerDependencies),
    format: "cjs",
    strict: true,
    entryFileNames: "[name].cjs",
    chunkFileNames: "cli-[name]-[hash].cjs",
    comments: false,
  },
);
chmodSync("dist/cli.cjs", 0o755);

// These run inside the server under test, and send its requests to our proxy.
await bundle("src/backends/preload.ts", { external: [], format: "cjs", entryFileNames: "[name].cjs", comments: false });
cpSync("src/backends/sitecustomize.py", "dist/sitecustomize.py");

const viewer = await buildViewer("dist/viewer.json");

const vocabulary = buildVocabulary("dist/o200k_base.bin");

writeFileSync("dist/licences.txt", licencesOf([...library, ...command, ...viewer, vocabulary]));

// The schemas for editors come from those that validate. The code that makes them is not shipped.
await bundle("src/suite/editor/schemas.ts", { external: installed, codeSplitting: false });
const { editorSchemas } = await import(pathToFileURL(resolve("dist/schemas.js")));
for (const [name, schema] of Object.entries(editorSchemas()))
  writeFileSync(`dist/${name}.schema.json`, `${JSON.stringify(schema)}\n`);
rmSync("dist/schemas.js");
