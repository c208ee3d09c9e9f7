import type { Redactor } from "./core/redactor.js";
import { type Features, loadProject, type Project, type ProjectOptions } from "./suite/project.js";

/** What suites can use of the layers above them. Each is loaded only if a test needs it. */
const FEATURES: Features = {
  agents: () => import("./agent/agent-test.js"),
  oauth: () => import("./auth/sign-in.js"),
};

export function openProject(cwd: string, options: ProjectOptions, redactor?: Redactor): Promise<Project> {
  return loadProject(cwd, options, FEATURES, redactor);
}
