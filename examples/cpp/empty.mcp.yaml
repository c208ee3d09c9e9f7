name: A folder with no project
workspace: templates/empty
tests:
  - name: finds no build
    tool: get_project_details
    expect:
      data: { project_root_path: "${workspace}", components: [] }

  - name: says why it cannot search
    tool: search_symbols
    arguments: { query: main }
    expect: { error: No build directories found }
