// Says how the examples of each page are run. Each file in pages/ does so for a few related pages.
const groups = Object.values(import.meta.glob("./pages/*.mjs", { eager: true }));
const merged = (name) => Object.assign({}, ...groups.map((group) => group[name]));

/** The file of the tests that takes up each block with a mark of its own, and how many such blocks there are if not one. */
export const RUN_BY = merged("runBy");

/**
 * The project in which a page's shell lines run: its `files`, its `env`, the lines to run `before` and `after` them, the script
 * of its `model`, how to `fill` a line in, and a part of each line that `fails` with exit code 1. All others must exit with 0.
 */
export const PROJECTS = merged("projects");
