name: Pods
tests:
  - name: lists the pods of a namespace
    tool: kubectl_get
    arguments: { resourceType: pods, namespace: shop }
    expect:
      $.items[*].name: [db-0, web-0, web-1]
      $.items: { $each: { kind: Pod, namespace: shop, status: "${phase}" } }

  - name: selects pods by label
    tool: kubectl_get
    arguments: { resourceType: pods, namespace: shop, labelSelector: app=web }
    expect:
      $.items[*].name: [web-0, web-1]

  - name: reads one pod
    tool: kubectl_get
    arguments: { resourceType: pods, namespace: shop, name: db-0 }
    expect:
      data:
        metadata: { name: db-0, labels: { app: db } }
        spec: { containers: [{ image: "busybox:1.36" }] }

  - name: writes to the cluster
    steps:
      - tool: kubectl_create
        arguments: { resourceType: configmap, namespace: shop, name: prices, fromLiteral: [kettle=25] }
        expect: { text: { $contains: "name: prices" } }
      - run: ${kubectl} --kubeconfig ${global}/kubeconfig get configmap prices --namespace shop --output json
        expect: { $.data: { $equals: { kettle: "25" } } }

  - name: reports a missing pod
    tool: kubectl_get
    arguments: { resourceType: pods, namespace: shop, name: web-2 }
    expect: { error: pods/web-2 not found }

  - name: knows no other cluster
    tool: kubectl_context
    arguments: { operation: list }
    expect:
      $.contexts: { $length: 1 }
