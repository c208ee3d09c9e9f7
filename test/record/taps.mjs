import { readFileSync } from "node:fs";
import { cli, until } from "../harness.mjs";

// Each start of the command gets files of its own, since a client may start its server twice.
const OUTER = 'export TAP=tap-$$; tee $TAP.client-sent | "$@" | tee $TAP.client-got';
const INNER = 'tee $TAP.server-got | "$@" | tee $TAP.server-sent';

/** The command for a host's config. It runs a server through `record`, and copies the bytes on each side of it to files. */
export const tapped = (folder, server) => ({
  command: "sh",
  args: [
    "-c",
    `cd "$0"; ${OUTER}`,
    folder.root,
    process.execPath,
    cli,
    "record",
    "--save",
    "a.mcp.yaml",
    "--",
    "sh",
    "-c",
    INNER,
    "tap",
    ...server,
  ],
});

export function recordingsEnded({ list }, count) {
  const ended = () => list(".wiretrial/runs").filter((run) => list(`.wiretrial/runs/${run}`).includes("report.json"));
  return until(() => ended().length === count, "the recordings have ended");
}

/** Waits for the recordings to end, and expects each side to have got what the other sent. */
export async function expectSameBytes(folder, expect) {
  const starts = folder.list(".").flatMap((name) => /^(tap-\d+)\.client-sent$/.exec(name)?.[1] ?? []);
  await recordingsEnded(folder, starts.length);
  const bytes = (side) => starts.map((start) => readFileSync(folder.path(`${start}.${side}`), "latin1"));
  expect(bytes("client-sent").join("")).toContain("tools/call");
  expect(bytes("server-got")).toEqual(bytes("client-sent"));
  expect(bytes("client-got")).toEqual(bytes("server-sent"));
}
