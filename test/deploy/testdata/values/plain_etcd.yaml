image: weir:local
store: {s3: "s3://bucket/weir"}
etcd:
  external: {endpoints: ["http://etcd:2379"]}
