import type { Connection } from "../connection/connection.js";
import { describeFailure, type Reply } from "../connection/reply.js";
import type { CallOptions } from "../connection/requester.js";
import { at, isObject, type Json, type JsonObject, listAt, textAt } from "../core/json.js";
import { show } from "../core/text.js";
import { APPS } from "../protocol/messages.js";
import type { Fault } from "../rules/rule.js";

/** An MCP Apps view, as a host gets it from `resources/read`. */
export interface ViewResource {
  uri: string;
  html: string;
  /** Its `_meta.ui`, with the `csp` and `permissions` that it declares. */
  ui: JsonObject;
}

export const isViewUri = (uri: string) => uri.startsWith("ui://");

export const notViewUri = (uri: string): Fault => ({ message: `the view ${show(uri)} does not start with ui://` });

export async function readView(uri: string, connection: Connection, call: CallOptions): Promise<ViewResource | Fault> {
  if (!isViewUri(uri)) return notViewUri(uri);
  const reply = await connection.request("resources/read", { uri }, call);
  return viewIn(reply, uri, (await connection.listed("resources", call)).get(uri));
}

/** The view in a reply, or why there is none. `listed` is its entry in `resources/list`, whose `_meta.ui` is the default. */
export function viewIn(reply: Reply, uri: string, listed: Json | undefined): ViewResource | Fault {
  if (!reply.result) return { message: `the view ${uri} cannot be read`, evidence: describeFailure(reply) };
  const contents = listAt(reply.result, "contents");
  const types = contents.map((content) => textAt(content, "mimeType") ?? "none");
  const content = contents[types.findIndex((type) => type.replaceAll(" ", "") === APPS.mimeType)];
  if (!content) {
    const evidence = `its contents have the types ${show(types)}`;
    return { message: `the view ${uri} is not of the type ${APPS.mimeType}`, evidence };
  }
  const html = textAt(content, "text") ?? Buffer.from(textAt(content, "blob") ?? "", "base64").toString();
  const ui = [content, listed].map((each) => at(each, "_meta", "ui")).find(isObject) ?? {};
  return { uri, html, ui };
}
