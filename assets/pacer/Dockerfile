# From the top of the repository: docker build -f assets/pacer/Dockerfile -t IMAGE .
FROM rust:1-alpine AS build
RUN apk add --no-cache musl-dev
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY src src
COPY tests tests
COPY benches benches
RUN cargo build --locked --release

FROM scratch
COPY --from=build /source/target/release/rollout-top /rollout-top
USER 65532:65532
ENTRYPOINT ["/rollout-top"]
