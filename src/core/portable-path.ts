import { relative, sep } from "node:path";

/** The way from a folder to a path, spelt the same on every system. */
export const portablePath = (from: string, to: string) => relative(from, to).replaceAll(sep, "/");
