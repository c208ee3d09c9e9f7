import type { Layer } from "../config/settings.js";
import { NoVerdict } from "../core/errors.js";
import type { Json } from "../core/json.js";
import { CallSanitizer } from "../init/call-sanitizer.js";
import { expectedOf, type FinishedCall, requestKeysOf, whyUnwritable, writtenStep } from "../init/call-step.js";
import { SavedTest } from "../init/saved-test.js";
import type { SuiteFile } from "../init/suite-file.js";
import type { TestEnvironment } from "../server/test-environment.js";

const VERBS = { tool: "calls", resource: "reads", prompt: "gets the prompt" };

/** Adds a call to a suite as a test, and returns the test's name. `typed` are the settings of the command line. */
export function saveCall(call: FinishedCall, file: SuiteFile, typed: Layer[], environment: TestEnvironment): string {
  const { project, settings } = environment;
  const sanitizer = new CallSanitizer(environment);
  const request = { ...requestKeysOf(call, (value: Json) => sanitizer.sent(value)), as: settings.defaultCaller };
  const obstacle = whyUnwritable(request, project.limits);
  if (obstacle) throw new NoVerdict(`the call was not saved, since ${obstacle}`);
  const expected = expectedOf(call, (value) => sanitizer.template(value), sanitizer);
  const name = `${VERBS[call.kind]} ${sanitizer.template(call.name)}`;
  const head = { name, protocol: [typed.at(-1)?.values.protocol ?? []].flat()[0] };
  return new SavedTest(file, typed, project).save({ head, sole: writtenStep(request, expected) });
}
