import { fixturePath } from "../harness.mjs";

/** The files of a project whose server has these views. A view is its HTML, or `{ html, ui, listedUi, blob }`. */
export const withViews = (views) => ({
  "views.json": Object.fromEntries(
    Object.entries(views).map(([name, view]) => [name, typeof view === "string" ? { html: view } : view]),
  ),
  "server.js": `import(${JSON.stringify(fixturePath("views.mjs"))});`,
  "wiretrial.yaml": "server: { command: node server.js }",
});

/** What was found in each view, by its name. */
export function findingsByView({ findings }) {
  const found = {};
  for (const { subject, severity, rule, message } of findings) {
    if (!["app-view", "view-unchecked"].includes(rule)) continue;
    const name = subject.replace("ui://", "");
    found[name] = [...(found[name] ?? []), `${severity}: ${message}`];
  }
  return found;
}

export const verdictOfApps = ({ hosts }) => hosts.find(({ host }) => host === "apps").verdict;
