# Everything is the user's own. Here it is what a release named weir has made, so this one joins that.
image: weir:local
logFormat: text
store: {existingClaim: weir-store}
tokenSecret: weir-tokens
tls: {secret: weir-tls}
node: {replicas: 1, args: [--move-rate=64MiB]}
router: {replicas: 1}
etcd:
  tlsSecret: weir-etcd-tls
  external:
    endpoints:
      - https://weir-etcd-0.weir-etcd.streams.svc:2379
      - https://weir-etcd-1.weir-etcd.streams.svc:2379
      - https://weir-etcd-2.weir-etcd.streams.svc:2379
    userSecret: etcd-user
