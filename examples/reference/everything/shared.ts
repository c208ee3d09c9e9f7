export const program = "../../../node_modules/@modelcontextprotocol/server-everything/dist/index.js";

const document = "demo://resource/static/document/features.md";

/** The same tests run over each of the three transports. */
export const tests = [
  {
    name: "adds two numbers",
    tool: "get-sum",
    arguments: { a: 19, b: 23 },
    expect: { text: "The sum of 19 and 23 is 42." },
  },
  {
    name: "refuses text for a number",
    tool: "get-sum",
    arguments: { a: "nineteen", b: 23 },
    expect: { error: "expected number" },
  },
  {
    name: "gives structured weather",
    tool: "get-structured-content",
    arguments: { location: "Chicago" },
    expect: {
      data: { temperature: { $type: "number" }, humidity: { $gte: 0, $lte: 100 } },
      structuredTextParity: true,
    },
  },
  {
    name: "reports progress",
    steps: [
      {
        tool: "trigger-long-running-operation",
        arguments: { duration: 0.1, steps: 2 },
        expect: { text: "Long running operation completed. Duration: 0.1 seconds, Steps: 2." },
      },
      { wait: "notifications/progress", expect: { data: { progress: 1, total: 2 } } },
    ],
  },
  {
    name: "reads a resource that it lists",
    steps: [
      { list: "resources", capture: { uri: "$[?@.name == 'features.md'].uri" } },
      { resource: "${uri}", expect: { text: { $matches: "^# Everything Server - Features" } } },
    ],
  },
  {
    name: "fills in a prompt",
    prompt: "args-prompt",
    arguments: { city: "Lyon" },
    expect: { text: "What's weather in Lyon?" },
  },
  {
    name: "completes an argument",
    complete: { prompt: "completable-prompt", argument: "department", value: "Eng" },
    expect: { data: { values: ["Engineering"] } },
  },
  {
    name: "tells a subscriber of an update",
    steps: [
      { subscribe: document },
      { tool: "toggle-subscriber-updates", expect: { text: { $matches: "^Started" } } },
      { wait: "notifications/resources/updated", expect: { data: { uri: document } } },
      { tool: "toggle-subscriber-updates", expect: { text: { $matches: "^Stopped" } } },
      { unsubscribe: document },
    ],
  },
  {
    name: "asks the user",
    tool: "trigger-elicitation-request",
    answer: [{ elicitation: { action: "accept", content: { name: "Test user" } } }],
    expect: { text: { $contains: "Name: Test user" } },
  },
  {
    name: "asks a model",
    tool: "trigger-sampling-request",
    arguments: { prompt: "Name a colour" },
    answer: [{ when: "Name a colour", sampling: "Ochre" }],
    expect: { text: { $contains: "Ochre" } },
  },
  {
    // Over stdio, the server no longer exits once a task has run. That is a real fault, and shows as a warning.
    name: "runs a task that asks a question",
    tool: "simulate-research-query",
    arguments: { topic: "python", ambiguous: true },
    task: true,
    answer: [
      { when: "multiple interpretations", elicitation: { action: "accept", content: { interpretation: "snake" } } },
    ],
    expect: { text: { $contains: "Research Report: python (snake)" } },
  },
];
