import type { Finding } from "../core/finding.js";
import { isOrigin } from "../core/origin.js";
import { shortList } from "../core/text.js";
import { probedRule } from "../rules/probed.js";
import { type Fault, findingOf } from "../rules/rule.js";
import { viewUnchecked } from "../rules/view-unchecked.js";
import type { ViewContent } from "./page-scripts.js";
import type { PageWatcher } from "./page-watcher.js";
import type { ViewBridge } from "./view-bridge.js";

/** All that was seen of a view in the browser. */
export interface ViewFacts
  extends Pick<PageWatcher, "exceptions" | "loadFaults" | "unreached" | "consoleErrors">,
    Pick<ViewBridge, "handshake" | "refusal"> {
  hiddenTools: ReadonlySet<string>;
  /** Absent if the view's page hangs or has crashed. */
  content?: ViewContent;
  /** It has just got a result that is no error, so it should show something. */
  mustShow: boolean;
}

export interface ViewVerdict {
  findings: Finding[];
  /** The origins of code or data that the view asked for and did not get. */
  lacks: string[];
  /** The view does not work, but what it lacks may be the cause. */
  undecided: boolean;
}

export const isError = ({ severity = "error" }: Fault) => severity === "error";

export const viewFinding = (uri: string, fault: Fault) => findingOf(probedRule("app-view"), { subject: uri, ...fault });

export function adviceToStub(origins: string[]): string {
  const named = origins.filter(isOrigin);
  if (named.length === 0)
    return "Backends do not support WebSockets. For tests, let the view use a service on loopback.";
  return `Name ${shortList(named)} under \`backends\`, with stubs, \`recorded\` or \`passthrough\`.`;
}

export function judgeView(uri: string, facts: ViewFacts): ViewVerdict {
  const hidden = [...facts.hiddenTools].map((name) => ({
    message: `the view calls the tool ${name}, which hosts hide from views`,
    fix: 'Add "app" to `_meta.ui.visibility` of that tool.',
  }));
  const certain = [...facts.loadFaults.values(), ...hidden];
  // A view that cannot load its script also fails to start, which is not a second fault.
  const symptoms = certain.some(isError) ? [] : symptomsOf(facts);
  const lacks = [...facts.unreached].flatMap(([origin, essential]) => (essential ? origin : []));
  const undecided = symptoms.length > 0 && lacks.length > 0;
  const findings = [...certain, ...(undecided ? [] : symptoms)].map((fault) => viewFinding(uri, fault));
  const origins = [...facts.unreached.keys()].sort();
  if (origins.length === 0) return { findings, lacks, undecided };
  const unchecked = findingOf(viewUnchecked, {
    subject: uri,
    message: `the view was rendered without what it requests from ${shortList(origins)}`,
    evidence: undecided ? `perhaps for that reason, ${symptoms[0]?.message}` : undefined,
    fix: adviceToStub(origins),
  });
  return { findings: [...findings, unchecked], lacks, undecided };
}

function symptomsOf(facts: ViewFacts): Fault[] {
  if (facts.exceptions.size > 0) {
    return [...facts.exceptions].map(([text, place]) => ({
      message: `the view throws ${text}`,
      evidence: place || undefined,
      fix: "Fix the view's script. It runs in a sandboxed frame, under its CSP, and starts before it has a result.",
    }));
  }
  const fault = standstillOf(facts);
  const logged = [...facts.consoleErrors].slice(0, 5).map((line) => `its console: ${line}`);
  return fault ? [{ ...fault, evidence: [fault.evidence ?? [], logged].flat().join("\n") || undefined }] : [];
}

function standstillOf({ content, refusal, handshake, mustShow }: ViewFacts): Fault | undefined {
  if (!content) return { message: "the view hangs or crashes its page", fix: "Look for a loop that never ends." };
  if (refusal) {
    const fix = "Send `protocolVersion`, `appInfo` and `appCapabilities`, as the `App` of the official SDK does.";
    return { message: "the official bridge refuses the view's ui/initialize", evidence: refusal, fix };
  }
  if (handshake !== "complete") {
    return {
      message: `the view never sends ${handshake === "none" ? "ui/initialize" : "ui/notifications/initialized"}`,
      fix: "Call `connect()` on the view's `App`. A host sends no result to a view before that handshake.",
    };
  }
  if (!mustShow || !content.blank) return undefined;
  return {
    message: "the view shows nothing of the tool's result",
    fix: "Set the view's `ontoolresult` before it connects, and check the names of the fields that it reads.",
  };
}
