import type { Rule } from "./rule.js";

const MANIFEST = "https://github.com/modelcontextprotocol/mcpb/blob/main/MANIFEST.md";

export const packageEntry: Rule = {
  id: "package-entry",
  severity: "error",
  summary:
    "A package installs, but no host could start it. It declares no program, the program's file is missing, or the script has no `#!` line. A bundle without a valid manifest is reported too.",
  fix: "Declare the program, and put its file in the package.",
};

export const bundleTools: Rule = {
  id: "bundle-tools",
  severity: "error",
  summary:
    "The manifest of a bundle lists a tool that the server does not have. It is a warning if `tools_generated` or an on/off user setting may explain the difference. It is also a warning if the server has a tool that the manifest does not list.",
  fix: "Make `tools` in manifest.json list the server's tools. If they vary, set `tools_generated`.",
  source: MANIFEST,
};

export const PACKAGE_RULES = [packageEntry, bundleTools];
