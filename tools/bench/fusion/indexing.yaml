# An embedding's rows, and the gradient that goes back to them.
pipelines:
  gather_rows:
    types: {T: [f32, bf16]}
    params: {table: "in T[v, d]", ids: "in i64[n]", rows: "out T[n, d]"}
    body: rows = table[ids];
  add_rows:
    types: {T: [f32, bf16]}
    params: {ids: "in i64[n]", rows: "in T[n, d]", table: "inout T[v, d]"}
    body: add_at(table, ids, rows);
