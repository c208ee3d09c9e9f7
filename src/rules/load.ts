import type { Rule } from "./rule.js";

export const memoryLeak: Rule = {
  id: "memory-leak",
  severity: "error",
  summary:
    "Under `load`, the server's memory keeps growing with the number of requests, or with the number of closed sessions.",
  fix: "Compare two heap snapshots that are a few thousand requests apart. Look for a map, a list of listeners or a task that only grows.",
};

export const handleLeak: Rule = {
  id: "handle-leak",
  severity: "error",
  summary:
    "Under `load`, the server's count of open files, sockets or child processes keeps growing with the number of requests, or with the number of closed sessions.",
  fix: "Close each file and socket, and wait for each child process, also when the call fails.",
};

export const abandonedSession: Rule = {
  id: "abandoned-session",
  severity: "warning",
  summary:
    "Under `load`, sessions keep their memory, files or processes after their clients disconnect without closing them. The server may still expire these sessions later.",
  fix: "Hosts often quit without closing their session. End sessions that have been idle for some minutes.",
};

export const replicaState: Rule = {
  id: "replica-state",
  severity: "error",
  summary: "Under `--replicas`, a test that passes on one copy of the server fails on several.",
  fix: "One copy has state that the other copies do not have. Keep the state in storage that all copies share, or make the client send it with each request.",
};

export const latencyThreshold: Rule = {
  id: "latency-threshold",
  severity: "error",
  summary:
    "Under `load`, the 95th percentile of a tool's latency is above the limit. You cannot change this rule's severity. Set `--max-p95` instead.",
  fix: "Compare with `--clients 1`. If the tool is fast with one client, its calls compete for a lock, a pool or the CPU.",
};

export const unrepeatableTest: Rule = {
  id: "unrepeatable-test",
  severity: "warning",
  summary: "Under `load`, a test passes once but fails when the next client runs it. The test is left out of the load.",
  fix: "Put ${unique} in the names of what the test creates, and expect nothing about other clients' data. If clients must not see each other's data, the server is at fault.",
};

export const LOAD_RULES = [memoryLeak, handleLeak, abandonedSession, replicaState, latencyThreshold, unrepeatableTest];
