import { word } from "../../config/schema-parts.js";
import type { Variables } from "../../config/variables.js";
import { NoVerdict } from "../../core/errors.js";
import { asText, clip } from "../../core/text.js";
import { defineStep } from "../step.js";
import { launchOf, observeCommand, SLOW_TIMEOUT } from "./run.js";

/** The system refuses to start a program with a much longer variable, so longer ones are passed only if the script names them. */
const LONGEST_UNUSED_VARIABLE = 100_000;

/** Environment variables that decide what the shell runs. */
const SHELL_CONTROL = /^(PATH|IFS|ENV|BASH_ENV|(DY)?LD_\w+)$/;

/** Variables are passed in the environment, so that a value is never parsed as shell code. */
function variablesOf(script: string, variables: Variables): Record<string, string> {
  const entries = [...variables.all()].map(([name, value]) => [name.replace(/\W/g, "_"), asText(value)] as const);
  const [reserved] = entries.find(([name]) => SHELL_CONTROL.test(name)) ?? [];
  if (reserved)
    throw new NoVerdict(`the variable ${reserved} would replace a variable that the shell uses`, {
      fix: "Rename it. To change the environment on purpose, use `env`.",
    });
  return Object.fromEntries(
    entries.filter(
      ([name, text]) => script.includes(name) || (text.length < LONGEST_UNUSED_VARIABLE && !text.includes("\0")),
    ),
  );
}

export const shellStep = defineStep({
  key: "shell",
  timeout: SLOW_TIMEOUT,
  shape: {
    shell: word.describe(
      "Runs this script in the workspace with `sh -e`, so the first command that fails ends the script. The step has the same results as `run`. Variables are not substituted into the script. They are passed as environment variables, such as `$workspace`, `$port_etcd` or `$backend_api`.",
    ),
  },
  // Nothing is substituted, but the ports, the folder and the issuer that the script mentions have to exist.
  templates: ({ shell }) =>
    [...shell.matchAll(/\$\{?(global|issuer|port(?:_\w+)?)\b/g)].map(
      ([, name = ""]) => `\${${name.replace("_", ".")}}`,
    ),
  fill: (fields) => fields,
  describe: ({ shell }) => ({ subject: clip(shell.trim().replace(/\s*\n\s*/g, "; "), 200) }),
  async run({ shell }, attempt) {
    const [launch, variables] = [launchOf(["sh", "-ec", shell], attempt), variablesOf(shell, attempt.variables)];
    const windows = process.platform === "win32" ? await import("../../environment/windows/shell.js") : undefined;
    return observeCommand(
      windows?.shellLaunch(shell, variables, launch) ?? { ...launch, env: { ...launch.env, ...variables } },
      attempt,
    );
  },
});
