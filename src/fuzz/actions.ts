import type { Finding } from "../core/finding.js";
import { type Json, type JsonObject, mapScalars } from "../core/json.js";
import type { Captures } from "../expectations/capture.js";
import type { ApiFailure, Endpoint } from "./api-failures.js";
import type { FuzzedTool } from "./fuzzed-tools.js";
import type { ArgumentFlaw } from "./input/flaws.js";
import type { PreparingStep } from "./starting-point.js";

export interface FuzzCall {
  kind: "call";
  target: FuzzedTool;
  /** These fit the schema. If there is a `flaw`, it is applied to them before they are sent. */
  arguments: JsonObject;
  flaw?: ArgumentFlaw;
  /** The name of the caller, if it is not the default one. */
  as?: string;
  /** The values in `arguments` that came from earlier calls. */
  borrowed: ValueOrigin[];
  /** Stays the same when the call is shrunk. */
  id: symbol;
}

/** Where a value was first seen. `capture` is set if the server generated the value, so that it will differ in a replay. */
export interface ValueOrigin {
  value: string | number;
  call: FuzzCall;
  capture?: Captures[string];
  /** It came under a key such as `id` or `name`. */
  isName: boolean;
}

/** A write that stores a unique marker, and the read that shows the marker. */
export interface MarkedWrite {
  marker: string;
  write: FuzzCall;
  read: FuzzCall;
}

/** Something that a marked write has made. Its `read` asks for it by its `id`. */
export interface Thing extends MarkedWrite {
  id: string | number;
}

/** `all` includes the writes that shrinking dropped. `later` is written only to tell a lost write from a late one. */
export interface Race {
  kind: "race";
  markedWrites: MarkedWrite[];
  all: MarkedWrite[];
  later: MarkedWrite;
  /** Set in the replay that checks whether a fault needs the writes to overlap. */
  oneByOne?: boolean;
}

export interface Repeat {
  kind: "repeat";
  call: FuzzCall;
  reads: FuzzCall[];
}

export interface Delete {
  kind: "delete";
  call: FuzzCall;
  thing: Thing;
}

/** A call by one caller about a thing of another's. `lists` are the calls that show the thing to its maker. */
export interface ForeignCall {
  kind: "foreign";
  call: FuzzCall;
  thing: Thing;
  lists: FuzzCall[];
}

/** A call that is given up while it runs. */
export interface Abort {
  kind: "abort";
  call: FuzzCall;
  how: "cancel" | "disconnect";
  afterMs: number;
}

/** A call that is made while its API fails. With `partial`, the other endpoints that it needs still work. */
export interface Outage {
  kind: "outage";
  call: FuzzCall;
  failure: ApiFailure;
  endpoints: Endpoint[];
  partial: boolean;
}

/** Something that fuzz does to a server. A fault has a list of these, which can be replayed, shrunk and saved. */
export type FuzzAction =
  | FuzzCall
  | { kind: "request"; method: string; params: JsonObject }
  | { kind: "step"; step: PreparingStep; vars: JsonObject }
  | { kind: "omit"; call: FuzzCall }
  | Race
  | Repeat
  | Delete
  | ForeignCall
  | Abort
  | Outage;

export interface Fault {
  finding: Finding;
  /** The actions that cause the fault in a new workspace. It appears at the last action, or at the shutdown if `atShutdown`. */
  actions: FuzzAction[];
  atShutdown: boolean;
}

export function callsOf(action: FuzzAction): FuzzCall[] {
  switch (action.kind) {
    case "call":
      return [action];
    case "request":
    case "step":
      return [];
    case "omit":
    case "abort":
    case "outage":
      return [action.call];
    case "race":
      return [
        ...action.markedWrites.map(({ write }) => write),
        ...new Set(action.markedWrites.map(({ read }) => read)),
      ];
    case "repeat":
      return [action.call, ...action.reads];
    case "delete":
      return [action.call, action.thing.read];
    case "foreign":
      return [...action.lists, action.thing.read, action.call];
  }
}

export function scalarsIn(value: Json): Json[] {
  const scalars: Json[] = [];
  mapScalars(value, (scalar) => scalars.push(scalar));
  return scalars;
}

/** The values that one of the actions has to capture for a later one. */
export function capturesIn(actions: FuzzAction[]): ValueOrigin[] {
  const made = new Set(actions.flatMap((action) => (action.kind === "call" ? action.id : [])));
  const used = actions.flatMap(callsOf).flatMap((call) => {
    const scalars = scalarsIn(call.arguments);
    return call.borrowed.filter(({ value }) => scalars.includes(value));
  });
  return [...new Set(used)].filter(({ call, capture }) => capture !== undefined && made.has(call.id));
}
