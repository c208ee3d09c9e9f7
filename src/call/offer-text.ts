import type { Handshake } from "../connection/handshake.js";
import { at, type Json, type JsonObject, listAt, partsOf, textAt } from "../core/json.js";
import { clip, show } from "../core/text.js";
import { isReadOnly, keyOfItem, type Lists } from "../protocol/contract.js";
import { LIST_NAMES, type ListName } from "../protocol/messages.js";
import { schemasAt } from "../protocol/unknown-arguments.js";
import { inert, type Paint } from "../report/paint.js";
import { describeType, typeAt } from "./argument-types.js";

const HEADINGS: Record<ListName, string> = {
  tools: "Tools",
  resources: "Resources (--resource URI)",
  templates: "Resource templates (--resource URI)",
  prompts: "Prompts (--prompt NAME)",
};
const LONGEST_DESCRIPTION = 160;
const WIDEST_COLUMN = 28;

interface Argument {
  name: string;
  type: string;
  required: boolean;
  description?: string;
}

/** All that a server offers, with the arguments of each tool and prompt. */
export function formatOffer(
  lists: Lists,
  { serverInfo, revision }: Pick<Handshake, "serverInfo" | "revision">,
  paint: Paint,
): string {
  const title = `${paint("bold", inert(textAt(serverInfo, "name") ?? "The server"))} ${paint("dim", inert(`${textAt(serverInfo, "version") ?? ""} in ${revision}`.trim()))}`;
  const sections = LIST_NAMES.filter((list) => lists[list].length > 0).map((list) =>
    [paint("bold", HEADINGS[list]), ...lists[list].flatMap((item) => itemLines(list, item, paint))].join("\n"),
  );
  return `${[title, ...(sections.length > 0 ? sections : ["It offers no tool, resource or prompt."])].join("\n\n")}\n`;
}

function itemLines(list: ListName, item: JsonObject, paint: Paint): string[] {
  const head = [
    paint("cyan", inert(keyOfItem(list, item) ?? "(no name)")),
    isReadOnly(item) && paint("dim", "(read-only)"),
    summaryOf(textAt(item, "description")),
  ];
  const args = list === "tools" ? argumentsOfTool(item.inputSchema) : argumentsOfPrompt(item);
  const rows = args.map(
    ({ name, type, required, description }) =>
      [inert(name), inert(required ? `${type}, required` : type), summaryOf(description)] as const,
  );
  const widthOf = (column: 0 | 1) =>
    Math.min(
      WIDEST_COLUMN,
      rows.reduce((widest, row) => Math.max(widest, row[column].length), 0),
    );
  const [nameWidth, typeWidth] = [widthOf(0), widthOf(1)];
  return [
    `  ${head.filter(Boolean).join("  ")}`,
    ...rows.map(([name, type, summary]) =>
      `      ${name.padEnd(nameWidth)}  ${paint("dim", summary ? type.padEnd(typeWidth) : type)}  ${summary}`.trimEnd(),
    ),
  ];
}

function argumentsOfTool(schema: Json | undefined): Argument[] {
  const names = new Set(schemasAt(schema, []).flatMap((each) => partsOf(each.properties).map(([name]) => `${name}`)));
  return [...names].map((name) => {
    const { schemas } = typeAt(schema, [name]);
    const first = (key: string) => schemas.find((each) => each[key] !== undefined)?.[key];
    const usual = first("default");
    return {
      name,
      type: describeType(schema, [name]) + (usual === undefined ? "" : `, default ${show(usual, 30)}`),
      required: listAt(schema, "required").includes(name),
      description: textAt(first("description")),
    };
  });
}

function argumentsOfPrompt(prompt: JsonObject): Argument[] {
  return listAt(prompt, "arguments").map((each) => ({
    name: `${at(each, "name")}`,
    type: "string",
    required: at(each, "required") === true,
    description: textAt(each, "description"),
  }));
}

/** The first paragraph, on one line. */
function summaryOf(description = ""): string {
  const [paragraph = ""] = description
    .trim()
    .slice(0, 10 * LONGEST_DESCRIPTION)
    .split(/\n\s*\n/);
  return inert(clip(paragraph.replace(/\s+/g, " "), LONGEST_DESCRIPTION));
}
