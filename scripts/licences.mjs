import { readdirSync, readFileSync } from "node:fs";
import { relative, sep } from "node:path";

/** The licences of the packages to which some files belong. */
export function licencesOf(files) {
  const inputs = files.map((file) => relative(".", file).replaceAll(sep, "/"));
  const folders = new Set(inputs.flatMap((path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const texts = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
    const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(`${folder}/${file}`, "utf8") : ""}`;
  });
  return `These packages are built into the files of this folder.\n\n${texts.join("\n\n")}`;
}
