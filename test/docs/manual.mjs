import { readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { repository } from "../harness.mjs";

export const textOf = (path) => readFileSync(join(repository, path), "utf8");

export const pages = [
  "README.md",
  "CONTRIBUTING.md",
  "ARCHITECTURE.md",
  ...globSync("docs/**/*.md", { cwd: repository }).sort(),
];

/** Every fenced block. `info` is what follows its fence: a language, and maybe a `mark` that says how it is tested. */
export const blocks = pages.flatMap((page) =>
  [...textOf(page).matchAll(/^ *(`{3,}|~{3,})([^\n]*)\n(.*?)^ *\1$/gms)].map(([, , info, code]) => ({
    page,
    info,
    mark: info.split(" ")[1],
    code,
  })),
);

export const marked = (page, mark) =>
  blocks.flatMap((each) => (each.page === page && each.mark === mark ? each.code : []));

/** What a command prints or writes, or a drawing of the files that it leaves. */
export const isPrinted = ({ info }) => ["", "text", "text output", "yaml written"].includes(info);

export const isQuotation = ({ mark }) => mark?.startsWith("src/") === true;
