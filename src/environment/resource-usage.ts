import { basename } from "node:path";
import { groupBy } from "../core/group-by.js";
import type { ChildProcessGroup } from "./child-process-group.js";
import { descriptorLimitOf, descriptorsOf, targetOf } from "./proc.js";

/** What some processes hold, with all that they have started. */
export interface ResourceUsage {
  /** In bytes. */
  memory: number;
  /** Open files and sockets. They are counted only on Linux. */
  descriptors: number;
  /** Children that have exited count until their parent collects them. */
  processes: number;
}

export function usageOf(groups: ChildProcessGroup[]): ResourceUsage & { nearDescriptorLimit: boolean } {
  const usage = { memory: 0, descriptors: 0, processes: 0, nearDescriptorLimit: false };
  for (const { pid, memory } of groups.flatMap((group) => group.members())) {
    const { length } = descriptorsOf(pid);
    usage.memory += memory;
    usage.descriptors += length;
    usage.processes++;
    usage.nearDescriptorLimit ||= length > 100 && length > 0.7 * descriptorLimitOf(pid);
  }
  return usage;
}

/** The name of the program of each process. */
export function programsOf(groups: ChildProcessGroup[]): string[] {
  return groups.flatMap((group) => group.members()).map(({ command }) => basename(command.split(" ", 1)[0] ?? ""));
}

/** The most common kinds of open files or of processes, each with its number. Digits in names are left out, so that like ones add up. */
export function commonest(
  groups: ChildProcessGroup[],
  resource: "descriptors" | "processes",
): [name: string, count: number][] {
  const members = groups.flatMap((group) => group.members());
  const names =
    resource === "processes"
      ? members.map(({ command, ended }) => (ended ? "exited, and never waited for" : command))
      : members.flatMap(({ pid }) => descriptorsOf(pid).flatMap((each) => targetOf(pid, each) ?? []));
  return groupBy(names, (name) => name.replace(/[\da-f]*\d[\da-f]*/g, ""))
    .map((same): [string, number] => [same[0], same.length])
    .sort((a, b) => b[1] - a[1])
    .slice(0, 3);
}
