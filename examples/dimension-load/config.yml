infiles: [dimension.csv, extract.csv]
delimiter: ','
quoting: quote_minimal
has_header: true
out_header: true

key_cols: [customer_id]
# The warehouse's own columns. The extract has them too, empty.
ignore_cols: [row_id, batch_id, valid_from, valid_to, deleted]

assignments:
  # A new customer, or a customer's new version, gets the next row id and opens now.
  - {dest_file: insert, dest_field: row_id, src_type: sequence, src_file: old, src_field: row_id}
  - {dest_file: insert, dest_field: batch_id, src_type: special, src_val: batch}
  - {dest_file: insert, dest_field: valid_from, src_type: special, src_val: run_timestamp}
  - {dest_file: insert, dest_field: deleted, src_type: literal, src_val: n}
  - {dest_file: chgnew, dest_field: row_id, src_type: sequence, src_file: old, src_field: row_id}
  - {dest_file: chgnew, dest_field: batch_id, src_type: special, src_val: batch}
  - {dest_file: chgnew, dest_field: valid_from, src_type: special, src_val: run_timestamp}
  - {dest_file: chgnew, dest_field: deleted, src_type: literal, src_val: n}

  # The version that it replaces closes at the same moment. So does a customer who is gone.
  - {dest_file: chgold, dest_field: valid_to, src_type: special, src_val: run_timestamp}
  - {dest_file: delete, dest_field: valid_to, src_type: special, src_val: run_timestamp}
  - {dest_file: delete, dest_field: deleted, src_type: literal, src_val: y}
