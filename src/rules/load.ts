import type { Rule } from "./rule.js";

export const memoryLeak: Rule = {
  id: "memory-leak",
  severity: "error",
  summary: "Under `load`, the server's memory keeps growing with its requests, or with sessions that were closed.",
  fix: "Compare two heap snapshots that are a few thousand requests apart. Look for a map, a list of listeners or a task that only grows.",
};

export const handleLeak: Rule = {
  id: "handle-leak",
  severity: "error",
  summary:
    "Under `load`, the server's open files, sockets or child processes keep growing with its requests, or with sessions that were closed.",
  fix: "Close each file and socket, and wait for each child process, also when the call fails.",
};

export const abandonedSession: Rule = {
  id: "abandoned-session",
  severity: "warning",
  summary:
    "Under `load`, sessions keep their memory, files or processes after their clients have gone without closing them. The server may expire them later.",
  fix: "Hosts often quit without closing their session. End sessions that have been idle for some minutes.",
};

export const replicaState: Rule = {
  id: "replica-state",
  severity: "error",
  summary: "Under `--replicas`, a test that passes on one copy of the server fails on several.",
  fix: "One copy has state that the others lack. Keep it in storage that all copies share, or have the client send it with each request.",
};

export const latencyThreshold: Rule = {
  id: "latency-threshold",
  severity: "error",
  summary:
    "Under `load`, a tool's 95th percentile is above the limit. Its severity cannot be changed: set `--max-p95`.",
  fix: "Compare with `--clients 1`. If the tool is quick there, its calls wait for each other: for a lock, a pool or the processor.",
};

export const unrepeatableTest: Rule = {
  id: "unrepeatable-test",
  severity: "warning",
  summary: "Under `load`, a test passes once and fails when the next client runs it, so it is left out of the load.",
  fix: "Put ${unique} in the names of what the test creates, and expect nothing about other clients' data. If clients must not see each other's data, the server is at fault.",
};

export const LOAD_RULES = [memoryLeak, handleLeak, abandonedSession, replicaState, latencyThreshold, unrepeatableTest];
