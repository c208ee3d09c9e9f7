tests:
  - name: a model finds the stock
    ask: How much tea is left?
    output: { type: object, required: [left] }
    expect:
      calls: [{ tool: stock, arguments: { item: tea }, isError: false }]
      data: { left: 5 }
      judge: The answer gives a number.
