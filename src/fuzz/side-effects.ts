import { at } from "../core/json.js";
import type { EventLog } from "../runner/event-log.js";
import { scalarsIn } from "./actions.js";
import { LISTENER } from "./url-listener.js";

/** What a server did during a call, apart from replying. */
export interface SideEffects {
  /** The last lines that it wrote to stderr. */
  stderr: string[];
  /** Its requests to backends. `foreseen` is false if no stub of the user's answered, so the reply was one that we made up. */
  upstream: { method: string; toListener: boolean; failed: boolean; foreseen: boolean }[];
}

const MAX_LINES = 400;
const FAILURE_WORD = /error|fail|invalid|missing|unable|not found|cannot|could not/i;
/** A shorter text, such as the level "error", is part of too many real failures. */
const SHORTEST_SENTENCE = 12;
const MAX_SENTENCES = 500;

/** Follows the event log while a session lasts. */
export class SideEffectWatcher {
  /** The texts that read as failures and that were sent to the server, also by set-up steps. It may have stored them. */
  readonly sentFailures = new Set<string>();
  readonly close: () => void;
  private effects: SideEffects = { stderr: [], upstream: [] };

  constructor(private readonly log: EventLog) {
    this.close = log.listen((event) => {
      const { stderr, upstream } = this.effects;
      if (event.type === "stderr" && stderr.push(event.text) > MAX_LINES) stderr.shift();
      if (event.type === "backend")
        upstream.push({
          method: event.request.method,
          toListener: event.name === LISTENER,
          failed: event.status === 0 || event.status >= 400,
          foreseen: event.name !== LISTENER && !event.unmatched,
        });
      if (event.type !== "message" || event.direction !== "sent" || this.sentFailures.size >= MAX_SENTENCES) return;
      for (const value of scalarsIn(at(event.message, "params", "arguments") ?? null))
        if (typeof value === "string" && value.length >= SHORTEST_SENTENCE && FAILURE_WORD.test(value))
          this.sentFailures.add(value);
    });
  }

  /** What has happened since the last call. */
  take(): SideEffects {
    this.log.catchUp();
    const { effects } = this;
    this.effects = { stderr: [], upstream: [] };
    return effects;
  }
}
