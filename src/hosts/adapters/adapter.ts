import type { JsonObject } from "../../core/json.js";
import type { ModelApi, SeenResult, SeenTool } from "../apis/model-api.js";
import type { ScriptedModel } from "../scripted-model.js";

/** The name under which each host is given the server. Hosts put it in front of every tool's name. */
export const SERVER_NAME = "server";
export const DUMMY_KEY = "dummy";
export const PROMPT = "Use the tools of the server.";

/** How a host reaches the server. */
export type ServerAddress = { command: string; args: string[] } | { url: string; transport: "http" | "sse" };

export interface HostSetup {
  /** An empty folder, which is the host's home. */
  home: string;
  modelUrl: string;
  server: ServerAddress;
}

/** What is particular to one host. It changes as few of the host's defaults as it can, since users meet those. */
export interface HostAdapter {
  id: string;
  program: string;
  /** The npm package that has the program. */
  package: string;
  api: ModelApi;
  /** What the host puts in front of a tool's name. */
  prefix: string;
  /** `files` are relative to the home folder. Those that are not text are written as JSON. */
  launch(setup: HostSetup): { args: string[]; env: Record<string, string>; files: Record<string, string | JsonObject> };
  /** For a host that hides tools until the model asks for them. */
  revealTools?(model: ScriptedModel): Promise<SeenTool[]>;
  /** For a host whose model does not call tools directly. */
  callTool?(model: ScriptedModel, name: string, args: JsonObject): Promise<SeenResult>;
}
