name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.95"
  # A runner's disk is small.
  CARGO_INCREMENTAL: "0"
  CARGO_PROFILE_DEV_DEBUG: "false"

jobs:
  test:
    name: Lints and every test
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    # As root on Debian, the scripts install the servers and the browser themselves.
    container:
      image: rust:1.95-bookworm
      options: --init --shm-size 1g
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: |
          git config --global --add safe.directory "$PWD"
          apt-get update && apt-get install --yes --no-install-recommends python3-venv
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt --no-self-update
      - uses: Swatinem/rust-cache@v2
      - run: CARGO_TARGET_DIR=$PWD/target bash .ci/run

  drivers:
    name: The driver suite on SQL Server and Oracle
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    services:
      mssql:
        image: mcr.microsoft.com/mssql/server:2022-latest
        env:
          ACCEPT_EULA: "Y"
          MSSQL_SA_PASSWORD: Throwaway_1433
        ports: ["1433:1433"]
        options: >-
          --health-cmd "/opt/mssql-tools18/bin/sqlcmd -C -U sa -P Throwaway_1433 -Q 'SELECT 1'"
          --health-interval 10s --health-timeout 10s --health-retries 30
      oracle:
        image: gvenzl/oracle-free:23-slim
        env:
          ORACLE_RANDOM_PASSWORD: "true"
          APP_USER: tieout
          APP_USER_PASSWORD: Throwaway_1521
        ports: ["1521:1521"]
        options: --health-cmd healthcheck.sh --health-interval 10s --health-timeout 10s --health-retries 30
    env:
      TIEOUT_LIVE_MSSQL: mssql://sa:Throwaway_1433@127.0.0.1/shop?trust_server_certificate=true
      TIEOUT_LIVE_MSSQL_TABLE: dbo.plans
      TIEOUT_LIVE_ORACLE: oracle://tieout:Throwaway_1521@127.0.0.1:1521/FREEPDB1
      TIEOUT_LIVE_ORACLE_TABLE: plans
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Make the one table that the suite reads
        env:
          MSSQL: ${{ job.services.mssql.id }}
          ORACLE: ${{ job.services.oracle.id }}
          TABLE: |
            CREATE TABLE plans (id int PRIMARY KEY, name varchar(20));
            INSERT INTO plans VALUES (1, 'basic');
        run: |
          sqlcmd() { docker exec "$MSSQL" /opt/mssql-tools18/bin/sqlcmd -C -b -U sa -P Throwaway_1433 "$@"; }
          sqlcmd -Q 'CREATE DATABASE shop'
          sqlcmd -Q 'ALTER DATABASE shop SET ALLOW_SNAPSHOT_ISOLATION ON'
          sqlcmd -d shop -Q "$TABLE"
          printf '%s\n' 'WHENEVER SQLERROR EXIT FAILURE' "$TABLE" 'COMMIT;' |
            docker exec --interactive "$ORACLE" sqlplus -L -S tieout/Throwaway_1521@localhost/FREEPDB1
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --workspace --locked --test cli -- --ignored live::mssql live::oracle

  action:
    name: The action on ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - id: example
        uses: ./
        continue-on-error: true
        with:
          a: examples/orders/orders.parquet
          b: examples/orders/export.csv
          key: order_id
      - name: The example's files differ
        env:
          RESULT: ${{ steps.example.outputs.result }}
        run: test "$RESULT" = failed

  image:
    name: The Docker image
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: docker run --rm --interactive hadolint/hadolint:v2.15.1 <Dockerfile
      - run: docker build --tag tieout .
      - name: It compares files, and not as root
        run: |
          docker run --rm --volume "$PWD/examples/orders:/data:ro" tieout diff export.csv export.csv --key order_id
          test "$(docker run --rm --entrypoint id tieout -u)" != 0
