FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY crates crates
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo install --locked --path crates/tieout-cli --root /installed

# Not a bare image, since CI systems start a shell in it.
FROM debian:bookworm-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /installed/bin/tieout /usr/local/bin/
COPY LICENSE-APACHE LICENSE-MIT /usr/share/doc/tieout/
RUN useradd --create-home --uid 10001 tieout && install -d -o tieout /data
USER 10001
WORKDIR /data
EXPOSE 8765
ENTRYPOINT ["tieout"]
CMD ["--help"]
