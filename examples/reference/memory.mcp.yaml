name: Knowledge graph
server:
  command: node ../../node_modules/@modelcontextprotocol/server-memory/dist/index.js
  env:
    MEMORY_FILE_PATH: ${workspace}/memory.jsonl

tests:
  - name: finds what it stored
    steps:
      - tool: create_entities
        arguments:
          entities:
            - { name: Kettle, entityType: appliance, observations: [boils 1.7 litres] }
            - { name: Kitchen, entityType: room, observations: [] }
        capture: { thing: "$.entities[0].name" }
      - tool: search_nodes
        arguments: { query: "${thing}" }
        expect:
          data:
            entities: [{ name: Kettle, entityType: appliance, observations: [boils 1.7 litres] }]
          structuredTextParity: true

  - name: links two entities
    steps:
      - tool: create_relations
        arguments:
          relations: [{ from: Kettle, to: Kitchen, relationType: stands in }]
      - tool: open_nodes
        arguments: { names: [Kettle, Kitchen] }
        expect:
          $.entities[*].name: [Kettle, Kitchen]
          $.relations: { $includes: { from: Kettle, to: Kitchen, relationType: stands in } }

  - name: remembers the graph after a restart
    steps:
      - restart: true
      - tool: read_graph
        expect: { snapshot: true }

  - name: drops the relations of a deleted entity
    steps:
      - tool: delete_entities
        arguments: { entityNames: [Kitchen] }
      - tool: read_graph
        expect:
          data: { entities: [{ name: Kettle }], relations: [] }

  - name: refuses an unknown entity
    tool: add_observations
    arguments:
      observations: [{ entityName: Toaster, contents: [has two slots] }]
    expect: { error: Toaster not found }
