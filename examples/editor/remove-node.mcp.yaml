name: remove_node
requires: [{ port: "${editorPort}" }]
setup:
  - run: node ${control} open ${scene}
  - run: node ${control} add ${scene} Crate
  - run: node ${control} add ${scene} Floor
teardown:
  - run: node ${control} close ${scene}

tests:
  - scenario: removes one node and spares the other
    toolName: remove_node
    arguments: { scene: "${scene}", name: Crate }
    expected: success
    assertions: [{ path: structuredContent.result.remaining, equals: [Floor] }]
  - scenario: clears a node that is there
    toolName: remove_node
    arguments: { scene: "${scene}", name: Floor }
    expected: success
    assertions: [{ path: structuredContent.result.remaining, equals: [] }]
  # Either outcome will do here. Any other error fails, and so does a reply without `success: true`.
  - scenario: clears a node that is gone
    toolName: remove_node
    arguments: { scene: "${scene}", name: Crate }
    expected: success|not found
