// A stand-in for a desktop scene editor. A connection carries one JSON request, and then one JSON reply.
import { createServer } from "node:net";
import { text } from "node:stream/consumers";
import { port } from "./link.mjs";

const scenes = new Map();

function find(map, kind, name) {
  if (!map.has(name)) throw new Error(`${kind} ${name} not found`);
  return map.get(name);
}

const commands = {
  open({ scene }) {
    scenes.set(scene, new Map());
    return { scene };
  },
  close: ({ scene }) => ({ closed: scenes.delete(scene) }),
  list: ({ scene }) => ({ nodes: [...find(scenes, "scene", scene).values()] }),
  add({ scene, name, position = [0, 0] }) {
    const nodes = find(scenes, "scene", scene);
    if (nodes.has(name)) throw new Error(`node ${name} already exists`);
    nodes.set(name, { name, position });
    return nodes.get(name);
  },
  move({ scene, name, by }) {
    const node = find(find(scenes, "scene", scene), "node", name);
    node.position = node.position.map((value, axis) => value + by[axis]);
    return node;
  },
  remove({ scene, name }) {
    const nodes = find(scenes, "scene", scene);
    find(nodes, "node", name);
    nodes.delete(name);
    return { remaining: [...nodes.keys()] };
  },
};

createServer({ allowHalfOpen: true }, async (socket) => {
  socket.on("error", () => {}); // a client may leave without its reply
  try {
    const { command, ...parameters } = JSON.parse(await text(socket.iterator({ destroyOnReturn: false })));
    socket.end(JSON.stringify({ success: true, result: commands[command](parameters) }));
  } catch ({ message }) {
    socket.end(JSON.stringify({ success: false, error: message }));
  }
}).listen(port, "127.0.0.1", () => console.log(`listening on 127.0.0.1:${port}`));
