server:
  command: [node, "${root}/server.mjs"]
  env: { SHELVES: "${workspace}/shelves" }
  startTimeout: 1m
workspace: template
protocol: 2025-11-25
timeout: 1m
vars: { favourite: café }
env: { GREETING: welcome }
secrets: [open sesame]
needs: [elicitation]
rules: { no-exit: note }
limits: { pages: 50 }
agent: { models: [scripted], runs: 2, threshold: 0.5 }
globalSetup:
  - run: [node, -p, "'Ada'"]
    capture: { customer: { text: '\w+' } }
