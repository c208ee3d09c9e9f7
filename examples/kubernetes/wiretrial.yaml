vars:
  cache: ${env.WIRETRIAL_CACHE:-${env.HOME}/.cache/wiretrial}
  bin: ${cache}/kubernetes/bin
  program: ${cache}/mcp-server-kubernetes/node_modules/.bin/mcp-server-kubernetes
  kubectl: ${bin}/kubectl
  phase: Pending # no kubelet runs the pods
requires: ["${program}", "${bin}/etcd", "${bin}/kube-apiserver", "${kubectl}", openssl]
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
  - shell: |
      openssl req -x509 -newkey rsa:2048 -nodes -days 1 -keyout key.pem -out cert.pem \
        -subj /CN=wiretrial -addext subjectAltName=IP:127.0.0.1
      token=$(openssl rand -hex 16)
      echo "$token,admin,admin,system:masters" > tokens.csv
      config() { "$kubectl" --kubeconfig kubeconfig config "$@"; }
      config set-cluster test --server "https://127.0.0.1:$port_api" --certificate-authority cert.pem --embed-certs
      config set-credentials admin --token "$token"
      config set-context test --cluster test --user admin
      config use-context test
  - start: >-
      ${bin}/etcd --data-dir etcd
      --listen-client-urls http://127.0.0.1:${port.etcd} --advertise-client-urls http://127.0.0.1:${port.etcd}
      --listen-peer-urls http://127.0.0.1:${port.peer}
    ready: { url: "http://127.0.0.1:${port.etcd}/health" }
  - start: >-
      ${bin}/kube-apiserver --etcd-servers http://127.0.0.1:${port.etcd}
      --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port ${port.api} --endpoint-reconciler-type=none
      --tls-cert-file cert.pem --tls-private-key-file key.pem --token-auth-file tokens.csv --authorization-mode RBAC
      --service-account-key-file key.pem --service-account-signing-key-file key.pem --service-account-issuer wiretrial
      --service-cluster-ip-range 10.0.0.0/24
    ready: { port: "${port.api}" }
  - run: ${kubectl} --kubeconfig kubeconfig get --raw /readyz
    poll: 60s
  - run: ${kubectl} --kubeconfig kubeconfig apply -f ${root}/workload.yaml
  - file: kubeconfig
    capture: { kubeconfig: { text: "[^]+" } }

globalTeardown: # after it, wiretrial stops the two services and removes their folder
  - run: ${kubectl} --kubeconfig kubeconfig delete pods --all --namespace shop
