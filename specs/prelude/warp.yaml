# Votes and reductions within a warp. Lanes are combined as a balanced tree: neighbours first, then
# neighbouring pairs, and so on. A lane that has returned is a missing leaf of that same tree.
constants:
  EVERY_LANE: 0xffffffff
  # What `combine` does. Calls are inlined, so the choice costs nothing.
  BY_SUM: 0
  BY_MIN: 1
  BY_MAX: 2

functions:
  warp_any_any:
    <<: &vote {params: {condition: bool}, returns: bool}
    body: return warp_ballot(condition) != 0;
  warp_all_any: {<<: *vote, body: return warp_ballot(!condition) == 0;}

  activemask_any: {returns: u32, body: return warp_ballot(true);}

  ballot_sync_any:
    <<: &masked_vote {params: {mask: u32, condition: bool}, returns: bool}
    returns: u32
    body: return warp_ballot(condition) & mask;
  any_sync_any: {<<: *masked_vote, body: return (warp_ballot(condition) & mask) != 0;}
  all_sync_any: {<<: *masked_vote, body: return (warp_ballot(!condition) & mask) == 0;}

  warp_sum_any:
    <<: &one {types: [T], params: {x: T}, returns: T}
    body: return reduce_lanes(x, BY_SUM, warp_ballot(true));
  warp_min_any:
    <<: *one
    body: return reduce_lanes(x, BY_MIN, warp_ballot(true));
  warp_max_any:
    <<: *one
    body: return reduce_lanes(x, BY_MAX, warp_ballot(true));

  combine:
    types: [T]
    params: {x: T, y: T, how: i32}
    returns: T
    body: |
      if (is_complex(T)) return x + y;
      return how == BY_SUM ? x + y : how == BY_MIN ? min(x, y) : max(x, y);

  thread_in_block:
    returns: i32
    body: |
      return get_local_id(0) +
             get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));

  # The lane that each of CUDA's shuffles reads, when the warp is cut into segments of `width`.
  shfl_sync_source:
    <<: &source {params: {step: i32, width: i32}, returns: i32}
    body: return (thread_in_block() & (32 - width)) | (step & (width - 1));
  shfl_up_sync_source:
    <<: *source
    body: |
      i32 lane = thread_in_block() & 31, other = lane - (step & 31);
      return other >= (lane & -width) ? other : lane;
  shfl_down_sync_source:
    <<: *source
    body: |
      i32 lane = thread_in_block() & 31, other = lane + (step & 31);
      return other <= (lane | (width - 1)) ? other : lane;
  # An earlier segment may be read, but not a later one.
  shfl_xor_sync_source:
    <<: *source
    body: |
      i32 lane = thread_in_block() & 31, other = lane ^ (step & 31);
      return other <= (lane | (width - 1)) ? other : lane;

  # The running lanes of the subtree, `span` lanes wide, that is next to this lane's own.
  sibling_lanes:
    params: {running: u32, span: i32}
    returns: u32
    body: |
      i32 first = (thread_in_block() ^ span) & (32 - span);
      return running & (((u32)1 << span) - 1) << first;

  # `combine` commutes, so the two sides of each exchange get the same bits.
  reduce_lanes:
    types: [T]
    params: {x: T, how: i32, running: u32}
    returns: T
    body: |
      if (running == EVERY_LANE) {
        #pragma unroll
        for (i32 level = 0; level < 5; level++) x = combine(x, warp_shuffle_xor(x, 1 << level), how);
        return x;
      }
      #pragma unroll 1
      for (i32 span = 1; span < 32; span *= 2) {
        u32 siblings = sibling_lanes(running, span);
        T other = warp_shuffle(x, siblings != 0 ? ctz(siblings) : thread_in_block());
        if (siblings != 0) x = combine(x, other, how);
      }
      return x;

  # Each right subtree adds the total of the left one, which that one's last lane holds. So the
  # warp's last lane ends with the very bits of warp_sum.
  scan_lanes:
    types: [T]
    params: {x: T, running: u32}
    returns: T
    body: |
      i32 lane = thread_in_block() & 31;
      if (running == EVERY_LANE) {
        #pragma unroll
        for (i32 level = 0; level < 5; level++) {
          T left = warp_shuffle(x, (lane >> level << level) - 1);
          if ((lane >> level & 1) != 0) x = left + x;
        }
        return x;
      }
      #pragma unroll 1
      for (i32 span = 1; span < 32; span *= 2) {
        u32 siblings = (lane & span) != 0 ? sibling_lanes(running, span) : 0;
        T left = warp_shuffle(x, siblings != 0 ? 31 - clz(siblings) : lane);
        if (siblings != 0) x = left + x;
      }
      return x;
