# From the checkout:
#   docker build -f deploy/Dockerfile -t weir:local .
# With nothing pulled, from a directory that has a static weir and ca-certificates.crt:
#   docker build -f deploy/Dockerfile -t weir:local --target prebuilt DIR

# With no shell to make directories, they are copies of this one.
FROM scratch AS empty
WORKDIR /empty

FROM scratch AS base
# A new volume takes its owner from the directory that it is mounted on.
COPY --from=empty --chown=65532:65532 /empty /etc/weir
COPY --from=empty --chown=65532:65532 /empty /store
COPY --from=empty --chown=65532:65532 /empty /tmp
COPY --from=empty --chown=65532:65532 /empty /var/lib/weir
ENV PATH=/usr/local/bin HOME=/tmp WEIR_DATA_DIR=/var/lib/weir
ENV WEIR_LISTEN=:7070 WEIR_HTTP=:7071 WEIR_PG=:7072 WEIR_GOSSIP=:7073
USER 65532:65532
EXPOSE 7070 7071 7072 7073 7073/udp
ENTRYPOINT ["weir"]

FROM base AS prebuilt
# The mode is also that of the directories which a COPY makes.
COPY --chmod=755 ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --chmod=755 weir /usr/local/bin/weir

FROM --platform=$BUILDPLATFORM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags=-s -o /weir ./cmd/weir

FROM base
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=build /weir /usr/local/bin/weir
