name: One source file
workspace: templates/minimal
setup:
  - run: cmake -B build
tests:
  - name: finds ${symbol} on line ${line}
    each:
      - { symbol: answer, line: 1 }
      - { symbol: main, line: 3 }
    steps:
      - tool: search_symbols
        arguments: { query: "${symbol}" }
        expect:
          $.symbols: [{ name: "${symbol}", location: { $contains: "${workspace}/main.cpp:${line}:" } }]
      - log: MCP_LOG_FILE
        expect: { data: { errors: 0 } }

  - name: refuses an unknown symbol
    tool: analyze_symbol_context
    arguments: { symbol: question }
    expect: { error: No symbols found for 'question' }
