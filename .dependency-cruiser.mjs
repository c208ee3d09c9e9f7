/** The folders of `src/`, from the lowest layer up. A folder imports only from the rows above its own. */
const LAYERS = [
  ["core"],
  ["protocol"],
  ["rules", "environment"],
  ["connection"],
  ["runner"],
  ["config"],
  ["expectations", "backends"],
  ["server"],
  ["views"],
  ["steps", "check", "conformance", "contract", "fuzz", "auth"],
  ["suite"],
  ["mutate", "load", "agent", "init", "report"],
  ["record", "call"],
  ["hosts"],
  ["cli", "code"],
];

const inFolders = (folders) => `^src/(${folders.join("|")})/`;

const layers = LAYERS.flatMap((row, index) =>
  row.map((folder) => {
    const allowed = [folder, ...(folder === "report" ? ["core"] : LAYERS.slice(0, index).flat())];
    return {
      name: "layers",
      from: { path: inFolders([folder]) },
      to: { path: "^src/.+/", pathNot: inFolders(allowed) },
    };
  }),
);

const forbidden = [
  ...layers,
  { name: "no-cycle", from: {}, to: { circular: true } },
  { name: "unresolved", from: {}, to: { couldNotResolve: true } },
  {
    name: "no-io",
    from: { path: inFolders(["core", "protocol", "rules", "report"]) },
    to: { dependencyTypes: ["core"], path: "^(fs|child_process|net|https?)(/|$)" },
  },
];

export default {
  forbidden: forbidden.map((rule) => ({ ...rule, severity: "error" })),
  options: {
    // TypeScript 7 has no API for other tools to parse with.
    parser: "swc",
    // This parser does not read JSX, so Biome guards the viewer.
    exclude: { path: "^src/report/html/viewer/" },
    doNotFollow: { path: "node_modules" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
