name: Notes
vars:
  writer: { subject: writer, scopes: [notes:read, notes:write] }
tests:
  - name: shows a note to its writer alone
    steps:
      - tool: add_note
        as: ${writer}
        arguments: { note: descale the kettle }
      - tool: list_notes
        as: ${writer}
        expect: { data: [descale the kettle] }
      - tool: list_notes
        as: { subject: neighbour }
        expect: { data: [] }

  - name: lets no reader write
    tool: add_note
    arguments: { note: x }
    expect: { error: "notes:write" }

  - name: refuses a token that lacks the scope to read
    tool: list_notes
    as: { scopes: [] }
    expect: { error: { status: 403 } }

  - name: refuses a caller with no token
    tool: list_notes
    as: anonymous
    expect: { error: { status: 401 } }
