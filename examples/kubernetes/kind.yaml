vars:
  cache: ${env.WIRETRIAL_CACHE:-${env.HOME}/.cache/wiretrial}
  bin: ${cache}/kubernetes/bin
  program: ${cache}/mcp-server-kubernetes/node_modules/.bin/mcp-server-kubernetes
  kind: ${env.KIND_BIN:-kind}
  kubectl: ${env.KUBECTL_BIN:-${bin}/kubectl}
  cluster: ${env.CLUSTER_NAME:-wiretrial-${unique}}
  phase: Running
requires: ["${program}", "${kind}", "${kubectl}"]
env: { KUBECACHEDIR: "${global}/kubectl-cache" }

server:
  command: ["${program}"]
  inheritEnv: false
  env:
    KUBECONFIG_YAML: ${kubeconfig} # wins over every other way in which the server finds a cluster
    ENABLE_TELEMETRY: "false"
    PATH: ${bin}:${env.PATH} # it runs kubectl
    HOME: ${workspace}
    TMPDIR: ${workspace}

globalSetup:
  - shell: | # teardown runs even after a failure, so it must know that the cluster is ours
      "$kind" get clusters > clusters
      if grep -qxF -e "$cluster" clusters; then echo "a cluster named $cluster exists already" >&2; exit 1; fi
      touch ours
  - run: ${kind} create cluster --name ${cluster} --kubeconfig kubeconfig --wait 2m
    timeout: 10m
  - run: ${kubectl} --kubeconfig kubeconfig apply -f ${root}/workload.yaml
    poll: 30s # a controller races us to create the service account
  - run: ${kubectl} --kubeconfig kubeconfig wait pods --all --namespace shop --for condition=Ready --timeout 3m
  - file: kubeconfig
    capture: { kubeconfig: { text: "[^]+" } }

globalTeardown:
  - shell: if [ -f ours ]; then "$kind" delete cluster --name "$cluster" --kubeconfig kubeconfig; fi
