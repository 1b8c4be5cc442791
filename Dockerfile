# The compiler runs on the builder's own platform, so `--platform linux/arm64` needs no emulation.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags='-s -w' -o /out/admissiond ./cmd/admissiond \
 && mkdir /out/state

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /out/state /var/lib/admissiond
COPY --from=build /out/admissiond /usr/local/bin/admissiond
USER 65532:65532
ENV ADMISSIOND_LISTEN=:4656 \
    ADMISSIOND_ADMIN_LISTEN=:4657 \
    ADMISSIOND_BUNDLE_CACHE_DIR=/var/lib/admissiond
EXPOSE 4656 4657
ENTRYPOINT ["/usr/local/bin/admissiond"]
CMD ["serve"]
