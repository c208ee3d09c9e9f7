name: A library and its program
workspace: templates/full
tests:
  - name: sees only the code of a ${type} build
    each:
      - { type: Debug, line: 11 }
      - { type: Release, line: 9 }
    setup:
      - run: cmake -B build -DCMAKE_BUILD_TYPE=${type}
    steps:
      - tool: get_project_details
        expect:
          $.components: [{ provider_type: cmake, build_type: "${type}", build_dir_path: "${workspace}/build" }]
      - tool: search_symbols
        arguments: { query: buildIs }
        expect:
          $.symbols: [{ name: "buildIs${type}", location: { $contains: "${workspace}/src/shapes.cpp:${line}:" } }]
      - log: MCP_LOG_FILE
        expect: { data: { errors: 0 } }

  - name: follows symbols across files
    setup:
      - run: cmake -B build
    steps:
      - tool: analyze_symbol_context
        arguments: { symbol: Shape }
        expect:
          $.definitions: ["${workspace}/include/shapes.hpp:3:8-13"]
          $.type_hierarchy.subtypes: [Square]
      - tool: analyze_symbol_context
        arguments: { symbol: totalArea }
        expect:
          $.symbol.location: ${workspace}/src/shapes.cpp:5:8-17
          $.examples: ["${workspace}/src/main.cpp:3:21-30"]
      - log: MCP_LOG_FILE
        expect: { data: { errors: 0 } }
