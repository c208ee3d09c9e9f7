import type { EnvVars } from "../config/variables.js";
import type { Problem } from "../core/errors.js";
import { painter, withoutCiCommands } from "../report/paint.js";
import type { Output } from "../report/reporter.js";
import { formatProblems } from "../report/text-blocks.js";
import type { Invocation, OutputStream } from "./invocation.js";

export function outputTo(stream: OutputStream, { NO_COLOR, FORCE_COLOR, CI, TERM }: EnvVars): Output {
  const terminal = stream.isTTY && TERM !== "dumb";
  const live = terminal && (!CI || CI === "false");
  return {
    write: (text) => void stream.write(withoutCiCommands(text)),
    color: !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== "0" : Boolean(live)),
    columns: live && !stream.isShared ? stream.columns || 80 : undefined,
  };
}

/** The same stream for a report that shares it with other output, which a status line would overwrite. */
export function withoutStatusLine(stream: OutputStream): OutputStream {
  return { isTTY: stream.isTTY, columns: stream.columns, isShared: true, write: (text) => stream.write(text) };
}

export function printProblems(problems: Problem[], { redactor, stderr, env }: Invocation): void {
  const output = outputTo(stderr, env);
  const distinct = new Map(problems.map((problem) => [JSON.stringify(problem), problem]));
  const orderOf = ({ location }: Problem) => `${location?.file ?? ""} ${location?.line} ${location?.column}`;
  const shown = [...distinct.values()]
    .sort((a, b) => orderOf(a).localeCompare(orderOf(b), "en", { numeric: true }))
    .map(({ location, ...rest }) => ({
      ...rest,
      location: location && { ...location, excerpt: location.excerpt && redactor.mask(location.excerpt) },
    }));
  output.write(redactor.text(formatProblems(shown, painter(output.color))));
}
