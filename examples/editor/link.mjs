import { connect } from "node:net";
import { json } from "node:stream/consumers";

export const port = Number(process.env.EDITOR_PORT || 8091);

/** Sends one request to the editor, and gives its reply. */
export const send = (request) => json(connect(port, "127.0.0.1").end(JSON.stringify(request)));
