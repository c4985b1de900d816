# What the parts of std/linalg share.
#
# Small matrices are worked on in shared memory, several to a block, each by a team of threads. The
# block's first axis picks the team and the others a lane of it. The team is the last index of every
# shared array, so a warp does one step on many matrices, in distinct banks and without diverging.
# A CPU runs a block's threads one after another, so there a block is as small as it can be.
import: [../detail/exponents.yaml]

constants:
  LINALG_SMALL: 32 # the order up to which a matrix gets a team, and the width of a panel beyond it
  LINALG_TEAM_BYTES: 32768 # of shared memory for the teams of one block

functions:
  count_teams:
    doc: How many teams of this size, each with this much shared memory, make a block.
    params: {lanes: i64, bytes: i64}
    returns: i32
    body: |
      i64 most = min(min(256 / max(lanes, 1), LINALG_TEAM_BYTES / max(bytes, 1)), 32);
      return 1 << (31 - clz((i32)max(most, 1)));

  team_matrix:
    doc: The matrix of this thread's team. In the last block it may lie past the end of the batch.
    returns: i64
    body: return (i64)get_group_id(0) * get_local_size(0) + get_local_id(0);

  copying_role:
    doc: Regroups the block so that neighbouring threads copy neighbouring elements of one matrix.
    params: {team: out i32, lane: out i32, lanes: out i32}
    body: |
      lanes = get_local_size(1) * get_local_size(2);
      i32 thread = get_local_id(0) +
                   get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
      team = min(thread / lanes, get_local_size(0) - 1);
      lane = thread % lanes;

  load_teams:
    doc: Fetches the block's matrices. Teams past the end of the batch get the last one again.
    types: [T]
    params:
      a: in T[batch, m, n]
      w: out T[m, n, teams]
    body: |
      i32 team, lane, lanes;
      copying_role(team, lane, lanes);
      auto matrix = a[min(get_group_id(0) * teams + team, batch - 1)];
      for (i64 j = lane; j < n; j += lanes)
        for (i64 i = 0; i < m; i++) w[i, j, team] = matrix[i, j];

  store_teams:
    types: [T]
    params:
      w: in T[m, n, teams]
      a: out T[batch, m, n]
    body: |
      i32 team, lane, lanes;
      copying_role(team, lane, lanes);
      i64 matrix = get_group_id(0) * teams + team;
      if (matrix >= batch) return;
      for (i64 j = lane; j < n; j += lanes)
        for (i64 i = 0; i < m; i++) a[matrix, i, j] = w[i, j, team];

  # A routine that several threads may share takes one of these, to call between its phases.
  wait_for_block: {body: barrier();}
  wait_for_nobody: {body: return;}

  exchange_values:
    types: [T]
    params: {x: inout T, y: inout T}
    body: |
      T old = x;
      x = y;
      y = old;

  magnitude_or_infinity:
    doc: abs(x), except that a NaN gives infinity, so that `max` does not lose it.
    types: [T]
    params: {x: T}
    returns: T
    body: |
      return isnan(x) ? INFINITY : abs(x);

kernels:
  transpose_matrices:
    types: [T]
    params:
      a: in T[batch, m, n]
      transposed: out T[batch, n, m]
    over: {item: batch, j: n, i: m}
    body: transposed[item, j, i] = a[item, i, j];

  set_to_identity:
    types: [T]
    params:
      a: out T[batch, m, n]
    over: {item: batch, i: m, j: n}
    body: |
      a[item, i, j] = i == j ? 1 : 0;
