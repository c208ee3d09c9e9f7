name: Wishful
tests:
  - name: orders more than there is
    tool: order
    arguments: { item: café, count: 3, password: open sesame }
