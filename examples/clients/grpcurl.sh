#!/bin/sh
# Creates a table and submits rows to it with grpcurl, which learns the contract from the server:
#
#   examples/clients/grpcurl.sh 127.0.0.1:7070
set -eu
server=${1:?give the address of the server, such as 127.0.0.1:7070}

grpcurl -plaintext -d @ "$server" weir.v1.WeirService/Execute <<'END'
{"sql": "CREATE TABLE IF NOT EXISTS grpcurl_clicks (page VARCHAR, ms BIGINT) WITH ('connector' = 'grpc', 'key' = 'page')"}
END

# The answer, {"stored": "2"}, comes once the rows are durable.
grpcurl -plaintext -d '{"table": "grpcurl_clicks", "text": "{\"page\": \"/home\", \"ms\": 12}\n{\"page\": \"/cart\", \"ms\": 48}"}' "$server" weir.v1.WeirService/Submit
