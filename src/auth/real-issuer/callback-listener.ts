import { html, page } from "../html-page.js";
import { serveAnswers } from "../http-responses.js";

const PATH = "/callback";
const FOOTER = "This page is served by wiretrial auth login.";

/** Listens on loopback for the browser. Only a request with our `state` counts, so no other page can end the wait. */
export async function listenForCallback(state: string, port: number | undefined) {
  let receive: (query: URLSearchParams) => void = () => {};
  const received = new Promise<URLSearchParams>((resolve) => {
    receive = resolve;
  });
  const { url, close } = await serveAnswers((request, path, query) => {
    if (path !== PATH || query.get("state") !== state)
      return page(
        400,
        "Not this sign-in",
        html`<p>This address is not the answer that wiretrial is waiting for.</p>`,
        FOOTER,
      );
    // The listener may be closed as soon as the query is known, so the page must have been sent by then.
    request.once("close", () => receive(query));
    const title = query.has("code") ? "Almost done" : "Not signed in";
    return page(200, title, html`<p>Close this tab. Your terminal shows the result.</p>`, FOOTER);
  }, port);
  return { redirectUri: url + PATH, received, close };
}
