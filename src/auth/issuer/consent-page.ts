import type { Answer } from "../answers.js";
import { html, page } from "../page.js";
import type { Grant } from "./ledger.js";
import type { OAuthClient } from "./types.js";

/** The form has no action, so it is posted to the authorization URL itself, and the server keeps nothing meanwhile. */
export function consentPage(client: OAuthClient, { subject, scopes, resources }: Grant, redirectUri: string): Answer {
  const row = (term: string, values: string[]) =>
    html`<dt>${term}</dt>${(values.length > 0 ? values : ["(none)"]).map((value) => html`<dd>${value}</dd>`)}`;
  return page(
    200,
    `${client.client_name || client.client_id} asks for access`,
    html`<dl>
  ${row("Scopes", scopes)}
  ${row("Resources", resources)}
  ${row("You will be sent to", [new URL(redirectUri).host])}
</dl>
<form method="post">
  <label>Sign in as <input name="subject" value="${subject}"></label>
  <button name="decision" value="allow">Allow</button>
  <button name="decision" value="deny">Deny</button>
</form>`,
  );
}
