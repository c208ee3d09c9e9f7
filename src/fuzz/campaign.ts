import { listAt, textAt } from "../core/json.js";
import { some } from "../core/text.js";
import type { Explorer } from "./explorer.js";
import { raceWrites } from "./races.js";
import type { Effect } from "./targets.js";
import type { ToolRun } from "./tool-run.js";

export type Progress = (phase: string, detail: string) => void;

const MOST_RESOURCES_READ = 10;

/** Calls the tools in the order that gets furthest. Gives what it could not try. */
export async function campaign(runs: ToolRun[], explorer: Explorer, invent: () => string, progress: Progress) {
  const those = (...effects: Effect[]) =>
    effects.flatMap((effect) => runs.filter(({ target }) => target.effect === effect));
  const [readers, writers, removers] = [those("reads"), those("creates", "changes"), those("removes")];
  const phase = async (name: string, these: ToolRun[], work: (run: ToolRun) => Promise<unknown>) => {
    for (const [index, run] of these.entries()) {
      progress(name, `${run.target.name} (${index + 1}/${these.length})`);
      await work(run);
    }
  };
  const readAgain = async (writer: ToolRun) => {
    if (writer.target.effect !== "reads") for (const reader of readers) await reader.readAgain();
  };

  await readResources(explorer);
  // The first look shows the empty state, which no later call will, and what the server already has.
  await phase("Looking for arguments that work", readers, (run) => run.search(1));
  await phase("Looking for arguments that work", [...writers, ...readers], (run) => run.search());
  const stuck = [...writers, ...readers].filter(({ working }) => working.length === 0);
  await phase("Looking for arguments that work", stuck, (run) => run.search());

  // Before odd values fill the store, while a reader's first page still shows all that is new.
  const unraced: string[] = [];
  await phase("Sending writes at once", writers, async (run) => {
    if (run.working.length > 0 && !(await raceWrites(run, readers, explorer, invent))) unraced.push(run.target.name);
  });

  await phase("Sending valid arguments", [...writers, ...readers], async (run) => {
    await run.sendValid();
    await readAgain(run);
  });
  // Readers come first here, since a write that is wrongly accepted may break them for good.
  await phase("Sending invalid arguments", [...readers, ...writers], async (run) => {
    await run.sendInvalid();
    await readAgain(run);
  });
  // A server often lists a thing's removal before that of its parts, which must exist to be removed.
  await phase("Calling the tools that remove", removers.toReversed(), async (run) => {
    await run.search();
    await run.sendValid();
    await run.sendInvalid();
    await readAgain(run);
  });
  await explorer.shutDown();

  // Many calls may undo each other, as those of a switch do, so a new server gets just one of each before it stops.
  const once = runs.flatMap((run) => (run.stopped ? [] : run.working.slice(0, 1).map((call) => ({ run, call }))));
  progress("Stopping the server after one call of each", "");
  for (const { run, call } of once) await run.play(call);
  await explorer.shutDown(once.map(({ call }) => call));
  return unraced.length > 0
    ? [`lost-update was not tried on ${some(unraced)}: no tool was seen to read back what they write`]
    : [];
}

async function readResources(explorer: Explorer): Promise<void> {
  if (!(await explorer.rig.connect()).opening.capabilities.resources) return;
  const listed = await explorer.play({ kind: "request", method: "resources/list", params: {} });
  const uris = listAt(listed?.data, "resources").flatMap((resource) => textAt(resource, "uri") ?? []);
  for (const uri of uris) explorer.fence.resources.add(uri);
  for (const uri of uris.slice(0, MOST_RESOURCES_READ)) {
    await explorer.play({ kind: "request", method: "resources/read", params: { uri } });
    if (explorer.rig.lost) return;
  }
}
