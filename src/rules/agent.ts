import type { Rule } from "./rule.js";

export const agentThreshold: Rule = {
  id: "agent-threshold",
  severity: "error",
  summary: "Too few runs of an agent test passed. Its severity cannot be changed: set `agent.threshold`.",
  fix: "Read the transcripts in the kept folders. A tool's name, description or result may have misled the model.",
};

export const agentResultChanged: Rule = {
  id: "agent-result-changed",
  severity: "error",
  summary:
    "In a replay, a tool's result differs from the one that the model saw, so the recorded answer proves nothing. Its severity cannot be changed: set `agent.ignore`.",
  fix: "Mend the server. If the new result is right, record again with --live. If this part changes in every run, name it in `agent.ignore`.",
};

export const answerInPrompt: Rule = {
  id: "answer-in-prompt",
  severity: "warning",
  summary: "The prompt of an agent test holds text that the test expects in the answer, which a model can just repeat.",
  fix: "Take it out of the prompt, or expect something that only the server's tools can tell.",
};
