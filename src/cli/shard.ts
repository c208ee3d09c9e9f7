import { createHash } from "node:crypto";
import { relative } from "node:path";
import { TextFile } from "../config/files/text-file.js";
import type { Project } from "../config/project.js";
import type { Shard } from "../core/events.js";
import { portablePath } from "../core/portable-path.js";
import { shellLine } from "../core/text.js";
import { filesOfShard } from "../runner/shards.js";
import { flagWords } from "./flags.js";
import type { RunFlags } from "./invocation.js";

/** Selects the files for `--shard`, and describes the whole run so that `report` can check that shards belong together. */
export function takeShard(
  part: Pick<Shard, "index" | "count">,
  files: Map<string, number[]>,
  { root, cwd, config, limits }: Project,
  flags: RunFlags,
): { shard: Shard; has(file: string): boolean } {
  const nameOf = (file: string) => portablePath(root, file).normalize();
  const digest = createHash("sha256");
  for (const file of [...config.map(({ place }) => place.source.file), ...files.keys()])
    digest.update(
      JSON.stringify([nameOf(file), files.get(file), new TextFile(file, relative(cwd, file), limits).text]),
    );
  const { grep, tag, as, protocol, rule, host, strict, minCoverage } = flags;
  const coverage = minCoverage === undefined ? { coverage: flags.coverage } : { "min-coverage": `${minCoverage}` };
  const words = flagWords({
    grep,
    tag,
    as,
    protocol,
    rule,
    host,
    strict,
    repeat: flags.repeat?.toString(),
    replicas: flags.replicas?.toString(),
    ...coverage,
  });
  const own = filesOfShard([...files.keys()].map(nameOf), part);
  return {
    shard: { ...part, suites: digest.digest("hex").slice(0, 16), flags: shellLine(words), minCoverage },
    has: (file) => own.has(nameOf(file)),
  };
}
