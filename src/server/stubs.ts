import { existsSync, readFileSync } from "node:fs";
import { extname, resolve } from "node:path";
import type { Stub } from "../config/settings.js";
import { forRequests, status as statusSchema, timesOf } from "../config/stub-settings.js";
import { UnboundVariable, type Variables } from "../config/variables.js";
import { NoVerdict } from "../core/errors.js";
import type { BackendRequest, Unmatched } from "../core/events.js";
import { formatPath, type Json } from "../core/json.js";
import { show } from "../core/text.js";
import type { BackendReply } from "../environment/backend-http.js";
import { describeFileError } from "../environment/file-error.js";
import { matchValue } from "../expectations/match-value.js";

const FILE_TYPES: Record<string, string> = {
  ".json": "application/json",
  ".html": "text/html",
  ".xml": "application/xml",
  ".txt": "text/plain",
  ".csv": "text/csv",
};

/** Chooses the stub that answers a request, and counts how often each has. */
export class Stubs {
  private readonly uses = new Map<Stub["definition"], number>();

  /** A stub's `file` is looked for in `workspace` first. */
  constructor(private readonly workspace: string) {}

  wasUsed({ definition }: Stub): boolean {
    return this.uses.has(definition);
  }

  /** Forgets the uses of all stubs but these. */
  keepUsesOf(stubs: Stub[]): void {
    const kept = new Set(stubs.map(({ definition }) => definition));
    for (const definition of this.uses.keys()) if (!kept.has(definition)) this.uses.delete(definition);
  }

  answer(stubs: Stub[], request: BackendRequest, variables: Variables): BackendReply | Unmatched {
    const tries = stubs.map((stub) => ({ stub, unmet: this.unmet(stub, request, variables) }));
    const { stub } = tries.find(({ unmet }) => unmet.length === 0) ?? {};
    if (stub) {
      this.uses.set(stub.definition, (this.uses.get(stub.definition) ?? 0) + 1);
      return this.replyOf(stub, variables);
    }
    // When ranking the nearest stub, a different path outweighs any number of other differences.
    const distance = ({ unmet }: (typeof tries)[number]) =>
      unmet.length + (unmet.some(({ part }) => part === "path") ? 100 : 0);
    const [near] = tries.sort((a, b) => distance(a) - distance(b));
    if (!near) return { nearest: ["the backend has no stubs"] };
    const { definition, place } = near.stub;
    return {
      nearest: [`the nearest stub is ${show(definition.when ?? {}, 300)}`, ...near.unmet.map(({ message }) => message)],
      location: place.locate(),
    };
  }

  private unmet(
    { definition }: Stub,
    request: BackendRequest,
    variables: Variables,
  ): { part?: string | number; message: string }[] {
    const times = timesOf(definition);
    const usedUp =
      times !== undefined && (this.uses.get(definition) ?? 0) >= times
        ? [{ message: `it is used up: times is ${times}` }]
        : [];
    try {
      const mismatches = matchValue(forRequests(variables.matcher(definition.when ?? {})), request as unknown as Json);
      return [
        ...mismatches.map(({ path, message }) => ({ part: path[0], message: `${formatPath(path)}: ${message}` })),
        ...usedUp,
      ];
    } catch (error) {
      // A stub may use a variable that only a later step captures.
      if (error instanceof UnboundVariable) return [{ message: error.message }];
      throw error;
    }
  }

  private replyOf({ definition: { reply }, folder, place }: Stub, variables: Variables): BackendReply {
    const { json, text, file, headers = {}, delay, drop, hang } = reply;
    const status = Number(variables.text(reply.status ?? 200));
    if (!statusSchema.safeParse(status).success)
      throw new NoVerdict(`${reply.status} is not an HTTP status`, {
        location: place.below("reply", "status").locate(),
      });
    let [type, body]: [string, string | Buffer] = ["text/plain; charset=utf-8", variables.text(text ?? "")];
    if (json !== undefined) [type, body] = ["application/json", JSON.stringify(variables.value(json))];
    if (file !== undefined) {
      const name = variables.text(file);
      const path =
        [this.workspace, folder].map((start) => resolve(start, name)).find(existsSync) ?? resolve(folder, name);
      try {
        [type, body] = [FILE_TYPES[extname(path)] ?? "application/octet-stream", readFileSync(path)];
      } catch (error) {
        throw new NoVerdict(`cannot read the stub's file ${name}: ${describeFileError(error)}`, {
          location: place.below("reply", "file").locate(),
        });
      }
    }
    const own = Object.entries(variables.texts(headers)).map(([key, value]) => [key.toLowerCase(), value]);
    return {
      status,
      headers: { "content-type": type, ...Object.fromEntries(own) },
      body,
      delayMs: delay ? variables.duration(delay) : undefined,
      failure: drop ? "drop" : hang ? "hang" : undefined,
    };
  }
}
