name: An agent at the cluster
agent:
  driver: claude-agent-sdk
  models: ["${env.CLAUDE_INT_MODEL:-claude-sonnet-5-5}"]
  runs: 1
  ignore: ["$..createdAt", "$..creationTimestamp", "$..uid", "$..resourceVersion"] # new with each control plane
tests:
  - name: lists the pods as JSON
    skip: it has no recording yet. Delete this line, and run it with --live
    ask: Which pods are in the namespace shop? Sort them by name.
    output:
      type: object
      required: [pods]
      properties:
        pods: { type: array, items: { type: string } }
    expect:
      calls: { $includes: { tool: kubectl_get, isError: false } }
      data: { pods: [db-0, web-0, web-1] }
