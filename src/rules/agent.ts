import type { Rule } from "./rule.js";

export const agentThreshold: Rule = {
  id: "agent-threshold",
  severity: "error",
  summary:
    "Too few runs of an agent test passed. You cannot change this rule's severity. Set `agent.threshold` instead.",
  fix: "Read the transcripts in the kept folders. A tool's name, description or result may have misled the model.",
};

export const agentResultChanged: Rule = {
  id: "agent-result-changed",
  severity: "error",
  summary:
    "In a replay, a tool's result differs from the result that the model saw, so the recorded answer proves nothing. You cannot change this rule's severity. Set `agent.ignore` instead.",
  fix: "Fix the server. If the new result is right, record again with --live. If this part changes in every run, add it to `agent.ignore`.",
};

export const answerInPrompt: Rule = {
  id: "answer-in-prompt",
  severity: "warning",
  summary:
    "The prompt of an agent test contains text that the test expects in the answer. A model can pass by repeating the prompt.",
  fix: "Remove the text from the prompt, or expect something that the model can only learn from the server's tools.",
};
