apiVersion: v2
name: weir
description: Streaming SQL over partitioned state, exactly once
version: 0.1.0
# For the sleep before a router stops.
kubeVersion: ">=1.30.0-0"
