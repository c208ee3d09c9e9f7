import type { Event } from "../../core/events.js";
import { toolCalled } from "./calls.js";

/**
 * Which test an event belongs to. The log says so, but for `fuzz`: it has a test for each tool, and calls them all in
 * turn on one connection. There, what happens from a call until the next belongs to the test of its tool.
 */
export class Owners {
  private fuzzing = false;
  private readonly ofTool = new Map<string, string>();
  private readonly ofConnection = new Map<number | undefined, string | undefined>();

  of(event: Event): string | undefined {
    if (event.type === "run-start") this.fuzzing = event.command === "fuzz";
    if (this.fuzzing && event.type === "test-start") this.ofTool.set(event.name, event.id);
    if (!this.fuzzing || event.test !== undefined) return event.test;
    const tool = toolCalled(event);
    if (tool !== undefined) this.ofConnection.set(event.connection, this.ofTool.get(tool));
    if (event.type === "stop") this.ofConnection.delete(event.connection);
    return this.ofConnection.get(event.connection);
  }
}
