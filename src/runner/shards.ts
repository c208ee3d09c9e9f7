import { InvalidInput } from "../core/errors.js";
import type { Event, Shard } from "../core/events.js";
import { groupBy } from "../core/group-by.js";
import { shortList, show } from "../core/text.js";
import type { StoredLog } from "./stored-log.js";
import { readLog } from "./stored-log.js";

/** A test's order starts at its file's position times this, so that merged shards sort like an unsharded run. */
export const ORDERS_PER_FILE = 2 ** 30;

/** Assigns the files round-robin, by name alone, so that every machine gets the same split. */
export function filesOfShard(names: string[], { index, count }: Pick<Shard, "index" | "count">): Set<string> {
  return new Set(names.toSorted().filter((_, position) => position % count === index - 1));
}

/** Throws unless the runs are all the shards of one run, each once. A single run need not be a shard. */
export function requireAllShards(runs: { shown: string; shard?: Shard }[]): void {
  const shards = runs.flatMap(({ shown, shard }) => (shard ? { shown, ...shard } : []));
  const plain = runs.find(({ shard }) => !shard);
  if (plain && runs.length > 1)
    throw new InvalidInput({
      message: `${plain.shown} is not a shard, or was stopped before it could log that it is`,
      fix: "Name one run, or only runs of `wiretrial run --shard`, or only runs of `wiretrial load`.",
    });
  const [first] = shards;
  if (!first) return;
  const refuseOther = (key: "count" | "suites" | "flags", how: (other: Shard) => string, fix: string) => {
    const other = shards.find((each) => each[key] !== first[key]);
    if (other) throw new InvalidInput({ message: `${first.shown} and ${other.shown} ${how(other)}`, fix });
  };
  refuseOther(
    "count",
    ({ count }) => `are shards of ${first.count} and of ${count}`,
    "Give every --shard the same count.",
  );
  refuseOther(
    "suites",
    () => "are shards of different suites",
    "Run every shard on the same paths, with the same suites and config.",
  );
  refuseOther(
    "flags",
    ({ flags }) => `ran with different flags: ${first.flags || "none"} against ${flags || "none"}`,
    "Give every shard the same flags.",
  );
  const repeated = groupBy(shards, ({ index }) => index).find(({ length }) => length > 1);
  if (repeated)
    throw new InvalidInput({
      message: `shard ${repeated[0].index}/${first.count} is repeated: ${shortList(repeated.map(({ shown }) => shown))}`,
      fix: "Name one run for each shard.",
    });
  const present = new Set(shards.map(({ index }) => index));
  const missing = Array.from({ length: first.count }, (_, position) => position + 1).filter(
    (index) => !present.has(index),
  );
  if (missing.length > 0)
    throw new InvalidInput({
      message: `missing ${missing.length > 1 ? "shards" : "shard"} ${shortList(missing.map((index) => `${index}/${first.count}`))}`,
      fix: `Name the runs of all ${first.count} shards: wiretrial report RUN RUN…`,
    });
}

/** Throws if shards with the same server settings reached different servers, or different versions of one. */
export async function requireSameServers(runs: { shown: string; logs: StoredLog[] }[]): Promise<void> {
  if (runs.length < 2) return;
  const earlier = new Map<string, { shown: string; servers: Set<string> }>();
  for (const { shown, logs } of runs) {
    const serversByKey = new Map<string, Set<string>>();
    const note = (event: Event) => {
      if (event.type !== "open" || event.settingsKey === undefined) return;
      const server = [event.serverInfo.name, event.serverInfo.version].join(" ").trim();
      serversByKey.set(event.settingsKey, (serversByKey.get(event.settingsKey) ?? new Set<string>()).add(server));
    };
    for (const log of logs) await readLog(log, note);
    for (const [key, servers] of serversByKey) {
      const other = earlier.get(key) ?? { shown, servers };
      earlier.set(key, other);
      if ([...servers].some((server) => other.servers.has(server))) continue;
      const [theirs, ours] = [other.servers, servers].map((each) => shortList([...each].map((server) => show(server))));
      throw new InvalidInput({
        message: `${other.shown} and ${shown} tested different servers: ${theirs} against ${ours}`,
        fix: "Run every shard against the same build of the server.",
      });
    }
  }
}
