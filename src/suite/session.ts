import type { Offer } from "../connection/offer.js";
import type { JsonObject } from "../core/json.js";
import type { Stage } from "../runner/stage.js";
import { offerOf } from "./answers.js";
import type { HeadStart } from "./head-start.js";
import type { Project } from "./project.js";
import { type Opening, Server } from "./server.js";
import type { Settings } from "./settings.js";
import { Site } from "./site.js";

/** What the tests of one workspace share. */
export interface Session {
  stage: Stage;
  site: Site;
  server: Server;
  /** When the last request ended, for `delay`. */
  lastRequestAt?: number;
}

/** A server that a command tests without a suite. */
export interface ServerPlan {
  project: Project;
  settings: Settings;
  strict: boolean;
  rerun(revision?: string): string;
  headStart?: HeadStart;
}

export interface SessionPlan {
  project: Project;
  settings: Settings;
  /** Of the test, or of the suite where tests share the server. */
  name: string;
  opening: Opening;
  /** The fields of all steps that will use the server, from which follows what we offer it. */
  steps: JsonObject[];
  /** What to offer beyond that. */
  offer?: Offer;
  headStart?: HeadStart;
}

export async function openSession(stage: Stage, plan: SessionPlan): Promise<Session> {
  const { project, settings, name, opening, steps } = plan;
  const { site = new Site(project, settings, name), child } = plan.headStart?.take() ?? {};
  const server = new Server(
    stage,
    site,
    opening,
    () => ({ ...offerOf(settings, steps, site.scope), ...plan.offer }),
    child,
  );
  stage.workspace = site.workspace;
  stage.defer(() => site.close());
  stage.defer(() => server.stop());
  await site.open();
  return { stage, site, server };
}
