import type { Rule } from "./rule.js";

const MANIFEST = "https://github.com/modelcontextprotocol/mcpb/blob/main/MANIFEST.md";

export const packageEntry: Rule = {
  id: "package-entry",
  severity: "error",
  summary:
    "A package installs, but no host could start it. It declares no program, lacks the file of its program, or has a script without a `#!` line. Or it is a bundle without a valid manifest.",
  fix: "Declare the program, and put its file in the package.",
};

export const bundleTools: Rule = {
  id: "bundle-tools",
  severity: "error",
  summary:
    "The manifest of a bundle lists a tool that its server does not have. It is a warning if `tools_generated` or an on/off user setting may explain that, and also if the server has a tool that the list leaves out.",
  fix: "Make `tools` in manifest.json list the server's tools. If they vary, set `tools_generated`.",
  source: MANIFEST,
};

export const PACKAGE_RULES = [packageEntry, bundleTools];
