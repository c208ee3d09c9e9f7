name: Files
server:
  command: node ../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js ${workspace}

tests:
  - name: reads back ${file}
    each:
      - { file: plain.txt, content: hello }
      - { file: café menu.txt, content: "crème brûlée\r\nthé" }
    steps:
      - tool: write_file
        arguments: { path: "${workspace}/${file}", content: "${content}" }
      - tool: read_text_file
        arguments: { path: "${workspace}/${file}" }
        expect: { text: "${content}" }

  - name: edits a line, and shows the difference
    steps:
      - tool: edit_file
        arguments:
          path: ${workspace}/plain.txt
          edits: [{ oldText: hello, newText: goodbye }]
        expect:
          text: { $allOf: [{ $contains: "-hello" }, { $contains: "+goodbye" }] }
      - tool: read_text_file
        arguments: { path: "${workspace}/plain.txt" }
        expect: { text: goodbye }

  - name: takes several writes at once
    steps:
      - tool: create_directory
        arguments: { path: "${workspace}/notes" }
      - parallel:
          - { tool: write_file, arguments: { path: "${workspace}/notes/a.md", content: a } }
          - { tool: write_file, arguments: { path: "${workspace}/notes/b.md", content: b } }
      - tool: list_directory
        arguments: { path: "${workspace}/notes" }
        expect: { text: "[FILE] a.md\n[FILE] b.md" }

  - name: marks which tools only read
    list: tools
    expect:
      $[?@.name == 'read_text_file'].annotations.readOnlyHint: [true]
      $[?@.name == 'write_file'].annotations.readOnlyHint: [false]

  - name: stays inside its folder
    tool: list_directory
    arguments: { path: "${workspace}/.." }
    expect: { error: outside allowed directories }
