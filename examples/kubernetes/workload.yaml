# Bare pods have fixed names, and need no controller.
apiVersion: v1
kind: List
items:
  - { apiVersion: v1, kind: Namespace, metadata: { name: shop } }
  # A pod is refused until its namespace has this account.
  - { apiVersion: v1, kind: ServiceAccount, metadata: { name: default, namespace: shop } }
  - apiVersion: v1
    kind: Pod
    metadata: { name: db-0, namespace: shop, labels: { app: db } }
    spec: &idle
      containers: [{ name: main, image: "busybox:1.36", command: [sleep, "3600"] }]
  - apiVersion: v1
    kind: Pod
    metadata: { name: web-0, namespace: shop, labels: { app: web } }
    spec: *idle
  - apiVersion: v1
    kind: Pod
    metadata: { name: web-1, namespace: shop, labels: { app: web } }
    spec: *idle
