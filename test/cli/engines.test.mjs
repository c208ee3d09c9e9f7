import { readFileSync } from "node:fs";
import { join } from "node:path";
import semver from "semver";
import { expect, test } from "vitest";
import { repository } from "../harness.mjs";

const { "": own, ...locked } = JSON.parse(readFileSync(join(repository, "package-lock.json"), "utf8")).packages;
const oldest = semver.minVersion(own.engines.node).version;

// Vite and other build tools need 22.13 or later within Node 22.
test.for([
  ["an install of the package", [oldest, "21.0.0", "22.0.0", "24.0.0"], ({ dev }) => !dev],
  ["an install in a clone", [oldest, "22.13.0", "24.0.0"], () => true],
])("%s prints no engine warning on Node %j", ([, nodes, isInstalled]) => {
  const limited = Object.entries(locked).filter(([, each]) => isInstalled(each) && each.engines?.node);
  const warnings = limited.flatMap(([path, { engines }]) =>
    nodes.every((node) => semver.satisfies(node, engines.node)) ? [] : `${path} needs Node ${engines.node}`,
  );
  expect(limited.length).toBeGreaterThan(5);
  expect(warnings).toEqual([]);
});
