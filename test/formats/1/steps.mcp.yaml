name: Shop
requires: [node]
backends:
  supplier:
    - when: { method: GET, path: /prices }
      reply: { status: 200, json: { tea: 3 } }
setup:
  - file: note.json
    write: { for: "${customer}" }
teardown:
  - file: note.json
tests:
  - name: has ${left} of ${item}
    tags: [stock]
    each:
      - { item: tea, left: 5 }
      - { item: café, left: 2 }
    tool: stock
    arguments: { item: "${item}" }
    expect: { data: { left: "${left}" }, structuredTextParity: true, snapshot: true }
  - name: takes an order from the stock
    steps:
      - tool: order
        arguments: { item: "${favourite}", count: 1 }
        capture: { ordered: $.order.item }
      - tool: stock
        arguments: { item: "${ordered}" }
        poll: 10s
        expect: { $.left: { $gt: 0, $lt: 2 } }
      - tool: order
        arguments: { item: tea, count: 99 }
        expect: { error: out of stock }
      - log: stderr
        poll: 10s
        expect: { data: { errors: 1 } }
  - name: offers more than tools
    steps:
      - list: templates
        expect: { data: { $includes: { name: order } } }
      - resource: shop://hours
        expect: { snapshot: true }
      - prompt: thanks
        arguments: { to: "${customer}" }
        expect: { text: Thank Ada. }
  - name: has its surroundings
    steps:
      - file: note.json
        expect: { data: { for: Ada } }
      - run: [node, -e, "fetch(process.argv[1]).then((r) => r.text()).then(console.log)", "${backend.supplier}/prices"]
        expect: { data: { tea: 3 } }
      - backend: supplier
        expect: { data: [{ path: /prices }] }
      - run: [node, -p, process.env.GREETING]
        expect: { text: { $contains: welcome } }
  - name: delivers
    skip: there is no van yet
    tool: deliver
