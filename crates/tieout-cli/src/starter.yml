# A tieout suite. `tieout validate` checks this file, and `tieout run` runs it.
version: 1
name: My migration

# `source` and `target` serve every table that names no connection. `tieout drivers` lists the drivers.
# ${NAME} comes from the environment, and ${NAME:-text} falls back to the text.
connections:
  source:
    driver: postgres
    host: ${SOURCE_HOST:-localhost}
    database: shop
    user: reader
    password: ${SOURCE_PASSWORD:-}
  target:
    driver: mysql
    host: ${TARGET_HOST:-localhost}
    database: warehouse
    user: reader
    password: ${TARGET_PASSWORD:-}

# For every pair. A pair or a discovery rule may override each key.
defaults:
  exclude_columns: [loaded_at]
  qualitative:
    enabled: true # compare row with row, besides counts and totals
  tolerance:
    row_count_abs: 0
    aggregate_abs: 0
    min_match_rate: 100

pairs:
  - source: public.orders
    target: orders
    keys: [order_id] # the default is the primary key
    # filter: order_date >= '2024-01-01'
    # column_tolerances: {amount: 0.005}
    quantitative:
      aggregates:
        - {column: amount, functions: [sum, min, max]}

  # A query or a file can stand in for a table.
  # - name: open invoices
  #   source_query: SELECT id, total FROM invoices WHERE paid_at IS NULL
  #   target: {path: exports/open_invoices.parquet}

# Pair every table of a schema by name. A table with no counterpart fails.
# discovery:
#   - source_schema: public
#     exclude: ["tmp_*"]
#     target_table_template: "{table}"

report:
  formats: [html, json] # also markdown, csv and junit
  keep_runs: 50
  show_values: true # false keeps cells, keys and totals out of reports and messages

# notifications:
#   - type: slack
#     webhook_url: ${SLACK_WEBHOOK_URL}
#     on: [failure, error]
