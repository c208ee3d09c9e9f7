// The rules on what a server answers when its prompts and resources are asked for.

import { describeFailure, type Reply } from "../connection/reply.js";
import { TestSkipped } from "../core/errors.js";
import { listAt, textAt } from "../core/json.js";
import { clip, fromNear, show } from "../core/text.js";
import { showsException } from "../core/unhandled-exception.js";
import { matchesTemplate } from "../core/uri-template.js";
import { ERROR_CODES, textsOf } from "../protocol/messages.js";
import { has, specPage } from "../protocol/revisions.js";
import type { Fault, FindingDetails } from "../rules/rule.js";
import { INVENTED_URI, type Inventory, lacksMethod } from "./inventory.js";
import type { Answer, PromptSample } from "./samples.js";

/** What JavaScript and Go write into a text in place of a missing value. */
const MISSING_VALUE = /\bundefined\b|<nil>/;

const isException = ({ error }: Reply) => showsException(textAt(error, "message") ?? "");

const describeAnswer = (answer: Answer) => (answer.timedOut ? "no answer in time" : describeFailure(answer));

/** A refusal for want of credentials, or a rate limit, says nothing about what was asked for. */
const isTurnedAway = ({ http }: Reply) => [401, 403, 429].includes(http?.status ?? 0);

export function omittedArguments({ samples }: Inventory): FindingDetails[] {
  if (samples.prompts.size === 0) throw new TestSkipped("the server has no prompts");
  const source = specPage("2026-07-28", "server/prompts#getting-a-prompt");
  return [...samples.prompts].flatMap(([subject, sample]) =>
    [withoutArguments(sample), withoutOptional(sample)].flatMap((fault) =>
      fault ? { subject, source, ...fault } : [],
    ),
  );
}

function withoutArguments({ minimal, bare }: PromptSample): Fault | undefined {
  if (!minimal.result || !bare || bare.result || isTurnedAway(bare)) return undefined;
  return {
    message: "the prompt works with {}, but fails when `arguments` is left out",
    evidence: describeAnswer(bare),
  };
}

function withoutOptional({ required, minimal, full }: PromptSample): Fault | undefined {
  if (!full?.result || isTurnedAway(minimal)) return undefined;
  const fix = "Give each optional argument a default, or list it with `required: true`.";
  if (!minimal.result) {
    return {
      severity: isException(minimal) ? "error" : "warning",
      message: "the prompt works with all its arguments, but fails with only the required ones",
      evidence: `${show(required)} gives ${describeFailure(minimal)}`,
      fix,
    };
  }
  const text = textsOf(minimal.result).join(" ");
  const hole = MISSING_VALUE.exec(text);
  if (!hole || textsOf(full.result).some((each) => each.includes(hole[0]))) return undefined;
  return {
    message: `without its optional arguments, the prompt's text says "${hole[0]}"`,
    evidence: `${show(required)} gives ${show(clip(fromNear(text, hole.index, 60), 120))}`,
    fix,
  };
}

export function unreadableItem({ samples: { prompts, resources } }: Inventory): FindingDetails[] {
  if (prompts.size + resources.size === 0) throw new TestSkipped("the server lists no prompts or resources");
  // A server may rightly refuse values that we made up, and `omitted-arguments` covers a prompt that works with more.
  const judged = [...prompts].filter(
    ([, { required, minimal, full }]) =>
      !full?.result && (Object.keys(required).length === 0 || minimal.timedOut || isException(minimal)),
  );
  return [
    ...judged.flatMap(([name, { minimal }]) => failureOf(name, "prompt", "prompts/get", minimal)),
    ...[...resources].flatMap(([uri, reply]) => failureOf(uri, "resource", "resources/read", reply)),
  ];
}

function failureOf(subject: string, kind: string, method: string, reply: Answer): FindingDetails[] {
  if (reply.timedOut) return [{ subject, message: `${method} of a listed ${kind} got no answer in time` }];
  if (reply.result || isTurnedAway(reply) || lacksMethod(method, reply)) return [];
  return [{ subject, message: `${method} of a listed ${kind} returns an error`, evidence: describeFailure(reply) }];
}

export function missingResource({ advertised, contract, handshake: { revision } }: Inventory): FindingDetails[] {
  const subject = "resources/read";
  if (!advertised.has(subject)) throw new TestSkipped("the server does not declare resources");
  const reply = advertised.get(subject);
  const mayExist = contract.templates.some(({ uriTemplate }) => matchesTemplate(`${uriTemplate}`, INVENTED_URI));
  if (!reply || mayExist || isTurnedAway(reply) || lacksMethod(subject, reply)) return [];
  const stateless = has(revision, "stateless");
  if (reply.result) {
    const what = listAt(reply.result, "contents").length === 0 ? "empty contents" : "contents";
    const message = `a resource that does not exist is answered with ${what}, not with an error`;
    const evidence = `${INVENTED_URI} gives ${show(reply.result, 300)}`;
    return [{ subject, severity: stateless ? "error" : "warning", message, evidence }];
  }
  // `invalid-message` reports the older code as retired.
  const known: unknown[] = [ERROR_CODES.invalidParams, ERROR_CODES.resourceNotFound];
  if (!stateless || known.includes(reply.error?.code)) return [];
  const message = "a resource that does not exist gets an error other than -32602";
  return [{ subject, severity: "warning", message, evidence: describeFailure(reply) }];
}
