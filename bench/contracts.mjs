/** A contract in which every tool differs from its other version: one in ten by its name, the rest deep in a schema. */
export function contractOf(count, newer) {
  const tool = (n) => ({
    name: newer && n % 10 === 0 ? `fetch_thing_${n}` : `get_thing_${n}`,
    description: `Gives the thing number ${n}${newer && n % 2 ? ", if there is one" : ""}.`,
    inputSchema: {
      type: "object",
      properties: {
        [`id${n}`]: { type: "string" },
        filters: { type: "array", items: { $ref: "#/$defs/filter" } },
      },
      required: [`id${n}`],
      $defs: { filter: { type: "object", properties: { limit: { type: "integer", maximum: newer ? n : n + 1 } } } },
    },
  });
  const tools = Array.from({ length: count }, (_, n) => tool(n));
  return { formatVersion: 1, revisions: [], capabilities: {}, tools, resources: [], templates: [], prompts: [] };
}
