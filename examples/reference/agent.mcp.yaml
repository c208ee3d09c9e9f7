# A small model answered this, and `npm run demo` replays what it did against the real server, with no model.
# To record it again, run test/model/install.sh, start test/model/serve.sh, and run this suite with --live.
name: A model and the knowledge graph
server:
  command: node ../../node_modules/@modelcontextprotocol/server-memory/dist/index.js
  env:
    MEMORY_FILE_PATH: ${workspace}/memory.jsonl
agent:
  models:
    - model: granite-4.0-350m
      baseUrl: ${env.LLAMA_URL:-http://127.0.0.1:8080}/v1
  runs: 1
  temperature: 0

tests:
  - name: finds a fact with the search tool
    steps:
      - tool: create_entities
        arguments:
          entities: [{ name: Kettle, entityType: appliance, observations: [stands in the pantry] }]
        expect: { data: { entities: [{ name: Kettle }] } }
      - ask: Search the knowledge graph for "Kettle". In which room does it stand?
        expect:
          calls: { $includes: { tool: search_nodes, isError: false } }
          text: { $contains: pantry }
