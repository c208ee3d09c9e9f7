import { formatDuration } from "../core/duration.js";
import type { HostVerdict, ServerFacts } from "../core/events.js";
import { groupBy } from "../core/group-by.js";
import type { Report, ReportedFinding } from "../core/report-builder.js";
import { clip, count, shortList } from "../core/text.js";
import { describeCosts } from "../core/token-costs.js";
import { formatFindings, HEADS } from "./failures.js";
import { inert, inertLines, type Paint, type Style } from "./paint.js";
import { paragraphs, rows } from "./text-blocks.js";

const MAX_FAULTS = 6;
const MAX_EXAMPLES = 2;
const TRANSPORTS = { stdio: "stdio", http: "Streamable HTTP", sse: "HTTP+SSE", memory: "memory" };
const VERDICTS: Record<HostVerdict["verdict"], Style> = {
  compatible: "green",
  degraded: "yellow",
  unknown: "magenta",
  incompatible: "red",
};

/** The verdict of `check`: what the server is, its faults by severity and rule, its hosts, and what was not probed. */
export function formatVerdict(report: Report, paint: Paint): string[] {
  const { server, findings, hosts = [] } = report;
  const entries = groupBy(findings, ({ severity, rule }) => [severity, rule]).map((group) =>
    formatRule(group, report, paint),
  );
  const all = [
    server && formatServer(server, paint),
    ...entries,
    hosts.length > 0 && formatHosts(hosts, paint),
    ...hosts.map((host) => formatManualCriteria(host, paint)),
    server && formatSkips(report, paint),
  ];
  return all.filter((block) => typeof block === "string" && block !== "") as string[];
}

/** The result of `hosts`. Each fault is shown, since it is one host's, and a test's own failure is shown as in `run`. */
export function formatHostRuns(report: Report, paint: Paint): string[] {
  const { findings, hosts = [] } = report;
  const isOwn = ({ rule }: ReportedFinding) => rule.startsWith("host-");
  const entries = groupBy(findings.filter(isOwn), ({ severity, message }) => [severity, message]).map((group) =>
    formatRule(group, report, paint),
  );
  return [
    ...formatFindings(
      findings.filter((each) => !isOwn(each)),
      report,
      paint,
    ),
    ...entries,
    ...(hosts.length > 0 ? [formatHosts(hosts, paint)] : []),
  ];
}

function formatServer(server: ServerFacts, paint: Paint): string {
  const { name, version, revisions, transport, startMs, tools, resources, templates, prompts, tokens } = server;
  const offers = [
    count(tools, "tool"),
    count(resources, "resource"),
    count(templates, "template"),
    count(prompts, "prompt"),
  ];
  const facts = {
    speaks: `${revisions.join(", ")} over ${TRANSPORTS[transport]}`,
    opens: `in ${formatDuration(startMs)}`,
    offers: offers.join(", "),
    costs: `${count(tokens, "token")} of a model's context`,
    largest: inert(describeCosts(server.costliest ?? [])),
  };
  return paragraphs([paint("bold", inert(clip(`${name} ${version}`.trim(), 200))), ...rows(facts, paint)]);
}

/** Tools with the same fault share one entry. */
function formatRule(findings: [ReportedFinding, ...ReportedFinding[]], { tests }: Report, paint: Paint): string {
  const [{ severity, rule, tests: hit }] = findings;
  const [word, style] = HEADS[severity] ?? ["", "red"];
  const faults = groupBy(findings, ({ message }) => message);
  const lines = faults.slice(0, MAX_FAULTS).flatMap((same) => {
    const subjects = [...new Set(same.map(({ subject }) => clip(subject, 80)))];
    const examples = same.filter(({ evidence }) => evidence).slice(0, severity === "note" ? 0 : MAX_EXAMPLES);
    const seen = examples.flatMap(({ subject, evidence = "" }) =>
      inertLines(subjects.length > 1 ? `${clip(subject, 80)}: ${evidence}` : evidence),
    );
    return [
      `  ${paint(style, inert(same[0].message))}`,
      ...rows({ in: inert(shortList(subjects, 6)), seen: seen.join("\n") }, paint),
    ];
  });
  const more =
    faults.length > MAX_FAULTS ? [`  and ${faults.length - MAX_FAULTS} more; --reporter json has them all`] : [];
  const distinct = (pick: (finding: ReportedFinding) => string | undefined) =>
    [...new Set(findings.flatMap((each) => pick(each)?.split("\n") ?? []))].join("\n");
  const kept = severity === "error" ? tests.find(({ id }) => hit.includes(id))?.kept : undefined;
  const footer = rows({ fix: distinct(({ fix }) => fix), source: distinct(({ source }) => source), kept }, paint);
  return paragraphs([`${paint(style, paint("bold", word))}  ${paint("bold", rule)}`, ...lines, ...more, ...footer]);
}

function formatHosts(hosts: HostVerdict[], paint: Paint): string {
  const titleOf = ({ host, version }: HostVerdict) => inert(version ? `${host} ${version}` : host);
  const width = Math.max(...hosts.map((each) => titleOf(each).length));
  const lines = hosts.flatMap((each) => {
    const { verdict, reasons } = each;
    // One rule has all of a directory's criteria, so its name would say nothing.
    const named = each.manual ? reasons.map((reason) => ({ ...reason, rule: undefined })) : reasons;
    const whys = groupBy(named, ({ rule, message }) => rule ?? message).map((same) => {
      const { rule, message, date } = same[0];
      const subjects = [...new Set(same.flatMap((each) => each.subjects ?? []).map((subject) => clip(subject, 80)))];
      const what = subjects.length > 2 ? count(subjects.length, "tool") : subjects.join(", ");
      return inert(
        rule
          ? `${rule}: ${what}${date ? ` (as reported in ${date})` : ""}`
          : [what, message].filter(Boolean).join(": "),
      );
    });
    const [first = "", ...rest] = whys;
    const head = `  ${titleOf(each).padEnd(width)}  ${paint(VERDICTS[verdict], verdict.padEnd("incompatible".length))}  ${first}`;
    return [head.trimEnd(), ...rest.map((why) => " ".repeat(width + 18) + why)];
  });
  return paragraphs([paint("bold", "Hosts"), ...lines]);
}

function formatManualCriteria({ host, manual }: HostVerdict, paint: Paint): string {
  if (!manual) return "";
  return paragraphs([
    paint("bold", `Check these yourself for ${inert(host)}`),
    ...manual.map((line) => `  - ${inert(line)}`),
  ]);
}

function formatSkips({ tests }: Report, paint: Paint): string {
  const ran = new Set(tests.filter(({ status }) => status !== "skipped").map(({ name }) => name));
  const skipped = tests.filter(({ name }) => !ran.has(name));
  const lines = groupBy(skipped, ({ reason }) => reason).map(
    (same) => `  ${inert(`${[...new Set(same.map(({ name }) => name))].join(", ")}: ${same[0].reason}`)}`,
  );
  return lines.length > 0 ? paragraphs([paint("bold", "Skipped"), ...lines.map((line) => paint("dim", line))]) : "";
}
