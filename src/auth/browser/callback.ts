import type { Listener } from "../../environment/loopback.js";
import { serveAnswers } from "../answers.js";
import type { CallbackParameters } from "../issuer/types.js";
import { html, page } from "../page.js";
import type { Callback } from "./types.js";

const PATH = "/callback";

/** Its page shows no parameter, so no code gets into a screenshot. */
export async function catchCallbacks(): Promise<Callback & Listener> {
  const received: CallbackParameters[] = [];
  const { url, close } = await serveAnswers((_, path, query) => {
    if (path !== PATH) return { status: 404 };
    received.push(Object.fromEntries(query));
    return page(200, "Callback received", html`<p>The authorization server has answered.</p>`);
  });
  return { url: url + PATH, received, close };
}
