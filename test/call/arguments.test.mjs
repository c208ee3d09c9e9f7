import { expect, test } from "vitest";
import { argumentsFor, parseArguments } from "../../src/call/typed-arguments.js";

const schema = {
  type: "object",
  properties: {
    text: { type: "string" },
    limit: { type: "integer" },
    on: { type: "boolean" },
    maybe: { anyOf: [{ type: "number" }, { type: "null" }] },
    level: { enum: [1, "2"] },
    ids: { type: "array", items: { type: "integer" } },
    item: { $ref: "#/$defs/item" },
    "a.b": { type: "number" },
    any: {},
  },
  $defs: { item: { type: "object", properties: { zip: { type: "string" }, size: { type: "number" } } } },
};
const read = (line) => argumentsFor(parseArguments(line.split(" ")), schema);

test.for([
  ["text=007 limit=3 on=false", { text: "007", limit: 3, on: false }],
  ["text=a:=b=c maybe=null", { text: "a:=b=c", maybe: null }],
  ["text= maybe=1.5 level=2", { text: "", maybe: 1.5, level: "2" }],
  ["ids=1 ids=[2,3] level=1", { ids: [1, 2, 3], level: 1 }],
  ["item.zip=123 item.size=4 a.b=5", { item: { zip: "123", size: 4 }, "a.b": 5 }],
  ['item={"size":1} limit:="many" any=true', { item: { size: 1 }, limit: "many", any: true }],
  ["any=12345678901234567890", { any: "12345678901234567890" }],
  ["__proto__.a=1", JSON.parse('{"__proto__":{"a":1}}')],
])("%s takes its types from the schema", ([line, args]) => {
  expect(JSON.stringify(read(line))).toBe(JSON.stringify(args));
});

test.for([
  ["limit=1.5", 'limit takes integer, but got "1.5"'],
  ["limit=", "limit takes integer"],
  ["ids=x", "ids takes integer[]"],
  ["ids=[1,", "ids is broken JSON"],
  ["item:={size:1}", "item is broken JSON"],
  ["limit=12345678901234567890", "too large to keep exactly"],
  ["any:=[1e999]", "too large to keep exactly"],
  ["text=a text=b", "text is given twice"],
  ["item:=1 item.size=2", "item.size is given twice"],
  ["kettle", "has no name"],
])("%s is refused", ([line, words]) => {
  expect(() => read(line)).toThrow(words);
});
