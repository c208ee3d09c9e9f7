name: add_node
requires: [{ port: "${editorPort}" }]
setup:
  - run: node ${control} open ${scene}
teardown:
  - run: node ${control} close ${scene}

tests:
  - scenario: adds a node at a position
    toolName: add_node
    arguments: { scene: "${scene}", name: Lamp, position: [2, 3] }
    expected: success
    assertions: [{ path: structuredContent.result.position, equals: [2, 3] }]
  - scenario: refuses a name that is taken
    toolName: add_node
    arguments: { scene: "${scene}", name: Lamp }
    expected: error|already exists
  - scenario: refuses a scene that is not open
    toolName: add_node
    arguments: { scene: "${scene}-closed", name: Lamp }
    expected: error|not found
