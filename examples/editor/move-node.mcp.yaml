name: move_node
requires: [{ port: "${editorPort}" }]
setup:
  - run: node ${control} open ${scene}
  - run: node ${control} add ${scene} Camera
teardown:
  - run: node ${control} close ${scene}

tests:
  - name: adds up two moves, in the editor itself
    steps:
      - tool: move_node
        arguments: { scene: "${scene}", name: Camera, by: [4, 1] }
        expect: { $.result.position: [4, 1] }
      - tool: move_node
        arguments: { scene: "${scene}", name: Camera, by: [-1, 5] }
      - run: node ${control} list ${scene}
        expect: { $.nodes: [{ name: Camera, position: [3, 6] }] }
  - scenario: refuses an unknown node
    toolName: move_node
    arguments: { scene: "${scene}", name: Ghost, by: [1, 1] }
    expected: error|not found
