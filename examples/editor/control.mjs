// `node control.mjs COMMAND SCENE [NODE]` drives the editor without the server, for set-up and to see what really changed.
import { send } from "./link.mjs";

const [command, scene, name] = process.argv.slice(2);
const reply = await send({ command, scene, name });
console.log(JSON.stringify(reply.success ? reply.result : reply));
process.exitCode = reply.success ? 0 : 1;
