import fc from "fast-check";
import { expect, test } from "vitest";
import { growthOf } from "../../src/load/growth.js";
import { Latencies } from "../../src/load/latencies.js";
import { project } from "../harness.mjs";
import { doubles, overStdio } from "./crowded.mjs";

const MB = 1e6;
const REQUESTS = 50_000;

/** 200 readings of a server whose memory is a function of its requests so far. */
function stateOf(memoryAfter, { program = "python", more = () => ({}), requests: total = REQUESTS } = {}) {
  const readings = Array.from({ length: 200 }, (_, index) => {
    const requests = (index * total) / 200;
    return {
      requests,
      writes: 0,
      writtenBytes: 0,
      clients: 10,
      memory: 80 * MB + memoryAfter(requests),
      ...more(requests),
    };
  });
  return growthOf(readings, "memory", "requests", [program]).state;
}

/** Garbage that builds up to some size and is then collected. */
const garbage = fc
  .record({ size: fc.integer({ min: 0, max: 150 }), period: fc.integer({ min: 300, max: 8000 }), phase: fc.nat(8000) })
  .map(
    ({ size, period, phase }) =>
      (requests) =>
        (size * MB * ((requests + phase) % period)) / period,
  );

test("a leak shows through any garbage", () => {
  fc.assert(
    fc.property(garbage, (heap) =>
      ["growing", "leak"].includes(stateOf((requests) => heap(requests) + 20_000 * requests, { program: "node" })),
    ),
    { seed: 1 },
  );
});

test("garbage and a cache that fills before the last quarter are never a leak", () => {
  fc.assert(
    fc.property(garbage, fc.integer({ min: 0, max: 0.6 * REQUESTS }), (heap, entries) =>
      ["level", "unclear"].includes(stateOf((requests) => heap(requests) + 20_000 * Math.min(requests, entries))),
    ),
    { seed: 1 },
  );
});

test.for([
  ["memory that stays flat", "level", () => 0],
  ["memory that stays flat over very few requests", "unclear", () => 0, { requests: 100 }],
  ["one step", "level", (requests) => (requests > 15_000 ? 500 * MB : 0)],
  ["one late step", "unclear", (requests) => (requests > 35_000 ? 500 * MB : 0)],
  ["growth that slows down", "unclear", (requests) => 100 * MB * Math.log1p(requests / 1000)],
  ["3 kB a request in Python", "growing", (requests) => 3000 * requests],
  ["3 kB a request in Node, whose heap fills like that", "unclear", (requests) => 3000 * requests, { program: "node" }],
  [
    "what the calls sent",
    "level",
    (requests) => 20_000 * requests,
    { more: (n) => ({ writes: n, writtenBytes: 10_000 * n }) },
  ],
  [
    "far more than the calls sent",
    "leak",
    (requests) => 40_000 * requests,
    { more: (n) => ({ writes: n, writtenBytes: 20 * n }) },
  ],
  [
    "the cost of more and more waiting clients",
    "level",
    (requests) => 20_000 * requests,
    { more: (n) => ({ clients: n / 50 }) },
  ],
])("%s is %s", ([, state, memoryAfter, options]) => {
  expect(stateOf(memoryAfter, options)).toBe(state);
});

test("histograms that are stored and added give the percentiles of all their values", () => {
  const parts = [new Latencies(), new Latencies()];
  for (let ms = 1; ms <= 1000; ms++) parts[ms <= 900 ? 0 : 1].record(ms);
  const whole = new Latencies();
  for (const part of parts) whole.add(Latencies.decode(part.encode()));
  expect([whole.count, ...[50, 95, 99].map((percent) => whole.percentile(percent))]).toEqual([1000, 500, 950, 990]);
});

test.for([
  [["load", "--url", "https://mcp.example.com/mcp"], "mcp.example.com is not on this machine"],
  [["load", "--duration", "20"], "a duration with its unit"],
  [["load", "--rate", "0"], "tests a second"],
  [["load", "--clients", "1001"], "from 1 to 1000"],
  [["load", "--replicas", "2"], "--replicas needs an HTTP server that wiretrial starts"],
  [["run", "--replicas", "2"], "--replicas needs an HTTP server that wiretrial starts"],
  [
    ["run", "--replicas", "2", "--url", "http://127.0.0.1:1/mcp", "--", "node", "server.js"],
    "on a port that wiretrial chooses",
  ],
])("%j is refused before anything starts", async ([args, message]) => {
  for (const files of [{ "a.mcp.json": { tests: [doubles] } }, ...(args[0] === "load" ? [{}] : [])]) {
    const folder = project({ "wiretrial.yaml": { server: overStdio() }, ...files });
    expect(await folder.run(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    expect(folder.list(".")).not.toContain("server.log");
  }
});
