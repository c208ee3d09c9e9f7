import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

/**
 * Writes the script and the style of the HTML report, and gives the files that it read. Each report has Preact in it,
 * and so its licence too. It takes esbuild, since Rolldown bundles no CSS.
 */
export async function buildViewer(file) {
  const result = await build({
    entryPoints: { script: "src/report/html/viewer/main.tsx", style: "src/report/html/viewer/main.css" },
    outdir: "dist",
    write: false,
    bundle: true,
    minify: true,
    target: "es2023",
    metafile: true,
    logLevel: "warning",
    banner: {
      js: `/* This script holds Preact.\n\n${readFileSync("node_modules/preact/LICENSE", "utf8").replaceAll("\r", "")}*/`,
    },
  });
  const textOf = (ending) => result.outputFiles.find(({ path }) => path.endsWith(ending)).text;
  writeFileSync(file, JSON.stringify({ script: textOf(".js"), style: textOf(".css") }));
  return Object.keys(result.metafile.inputs);
}
