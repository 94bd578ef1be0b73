# docker build --build-arg VERSION="$(git describe --tags --always)" -t groundwall .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=unknown
RUN go build -trimpath -ldflags="-s -w -X github.com/groundwall/groundwall/plugin/cli.release=${VERSION}" \
    -o /out/groundwall ./cmd/groundwall

FROM debian:bookworm-slim
# Z3 is for contracts with proofs. Debian's versions of both follow its security updates.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates z3 \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 65532 -g 65532 -m 700 /state
COPY --from=build /out/groundwall /usr/local/bin/groundwall
USER 65532:65532
ENV GROUNDWALL_STATE=/state/groundwall GROUNDWALL_CACHE=/state/cache
VOLUME /state
ENTRYPOINT ["groundwall"]
CMD ["--help"]
