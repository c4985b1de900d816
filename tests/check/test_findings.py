"""What the check device counts as ordered and as written, and how it names what it finds."""

import ctypes
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

import numpy as np
from harness import build, faults, same, unwaited
from harness.device import check, queue, runtime
from seeded import unwritten

kernels = build("""
structs:
  Pair: {low: u8, high: f64}
functions:
  put:
    params: {cell: "out i32", value: i32}
    body: cell = value;
kernels:
  # Thread `writer` of block 0 hands a value to thread `reader` of the last block. Thread 0 signals.
  hand_over:
    params:
      writer: i32
      reader: i32
      early: i32
      late: i32
      data: inout i32[2]
      flags: out zeroed i32[blocks]
    grid: [blocks]
    block: [64]
    body: |
      i32 t = get_local_id(0), block = get_group_id(0);
      if (block == 0 && t == writer) data[0] = 7;
      if (early == 1) barrier();
      if (early == 2) sub_group_barrier();
      if (t == 0) {
        while (block > 0 && atomic_load(flags[block - 1]) == 0) {}
        mem_fence();
        atomic_store(flags[block], 1);
      }
      if (late == 1) barrier();
      if (late == 2) sub_group_barrier();
      if (block == blocks - 1 && t == reader) data[1] = data[0];
  fence_apart:
    params:
      data: inout i32[2, 64]
      flag: out zeroed i32[]
    grid: [2]
    block: [64]
    body: |
      i32 t = get_local_id(0), block = get_group_id(0);
      if (block == 0) data[0, t] = t;
      if (block == 0) mem_fence();
      barrier();
      if (t == 0 && block == 0) atomic_store(flag, 1);
      while (t == 0 && atomic_load(flag) == 0) {}
      barrier();
      if (block == 1) mem_fence();
      if (block == 1) data[1, t] = data[0, 63 - t];
  after_the_fence:
    params:
      data: inout i32[2]
      flag: out zeroed i32[]
    grid: [2]
    block: [1]
    body: |
      mem_fence();
      if (get_group_id(0) == 0) data[0] = 1;
      atomic_add(flag, 1);
      mem_fence();
      if (get_group_id(0) == 1) data[1] = data[0] + 1;
  shuffled:
    params:
      writes_first: bool
      y: out i32[32]
    grid: [1]
    block: [32]
    body: |
      shared i32 cells[32];
      i32 t = get_local_id(0);
      cells[t] = t;
      if (!writes_first) barrier();
      i32 mine = cells[t];
      i32 sum = warp_sum(mine);
      if (writes_first) y[t] = cells[t ^ 1];
      else cells[t ^ 1] = y[t] = sum;
  one_of_many_readers:
    params:
      writer: i32
      y: out i32[96]
    grid: [1]
    block: [96]
    body: |
      shared i32 common[1];
      i32 t = get_local_id(0);
      if (t == 0) common[0] = 1;
      barrier();
      if (t < 64) y[t] = common[0];
      sub_group_barrier();
      if (t == writer) common[0] = 2;
  cleared_late:
    params: {count: "inout i32[]"}
    grid: [2]
    block: [32]
    body: |
      if (get_global_id(0) == 0) count = 0;
      barrier();
      atomic_add(count, 1);
  counted_then_read:
    params: {count: "inout i32[]", y: "out i32[64]"}
    grid: [2]
    block: [32]
    body: |
      if (get_group_id(0) == 0) atomic_add(count, 1);
      barrier();
      y[get_global_id(0)] = count;
  through_a_call:
    params: {y: "out strided i32[a, b]"}
    over: {i: 2}
    body: put(y[1, 2], i32(i));
  fields:
    params:
      apart: bool
      pairs: out Pair[3]
    over: {i: 2}
    body: |
      if (i == 0 || !apart) pairs[1].high = 1;
      else pairs[1].low = 1;
  same_view:
    params:
      x: in i32[n]
      y: out i32[n]
    overlap: [[x, y]]
    over: {i: n}
    body: y[i] = x[n - 1 - i];
  sized:
    params:
      k: i32
      y: out i32[1]
    grid: [2, 2]
    block: [1]
    body: |
      shared u8 first[k];
      shared i32 second[k][k + 1];
      first[k - 1] = 1;
      if (get_group_id(1) == 0) second[2][3] = first[k - 1];
      if (get_group_id(0) == 1 && get_group_id(1) == 1) y[0] = second[2][3];
  copy:
    params:
      x: in u8[n]
      y: out u8[n]
    over: {i: n}
    body: y[i] = x[i];
  unchecked:
    params:
      at: i32
      y: out i32[4]
    checks: off
    over: {i: 1}
    body: y[at] = 1;
  leaves:
    params:
      lies: bool
      y: out i32[64]
    grid: [1]
    block: [64]
    body: |
      i32 t = get_local_id(0);
      if (t >= 40) return;
      for (i32 round = 0; round < uniform(lies ? t : 3); round++)
        barrier(); // in the loop
      y[t] = warp_sum(1);
  two_shuffles:
    params: {y: "out i32[32]"}
    grid: [1]
    block: [32]
    body: |
      i32 t = get_local_id(0);
      if (t < 16) y[t] = warp_shuffle_xor(t, 1);
      else y[t] = warp_shuffle_xor(t, 2);
  all_blocks_meet:
    params: {arrived: "out zeroed i32[]"}
    grid: [2]
    block: [2]
    body: |
      atomic_add(arrived, 1);
      while (atomic_load(arrived) < 4) {}
  long_wait:
    params: {count: "out zeroed i32[]"}
    grid: [1]
    block: [2]
    body: |
      while (atomic_add(count, get_local_id(0)) < 20000) {}
""")
at = kernels.place_of


def ints(*shape):
    return np.zeros(shape, np.int32)


NOTHING, BARRIER, WARP_BARRIER = range(3)


def test_barriers_extend_what_fences_order():
    for blocks in (2, 3000):
        for arguments in (
            (0, 0, NOTHING, NOTHING),
            (40, 40, BARRIER, BARRIER),
            (5, 5, WARP_BARRIER, WARP_BARRIER),
        ):
            kernels.hand_over(*arguments, data := ints(2), ints(blocks))
            same(data, [7, 7])
    for writer, reader, early, late in (
        (5, 0, NOTHING, BARRIER),
        (40, 0, WARP_BARRIER, BARRIER),
        (0, 5, BARRIER, NOTHING),
        (0, 40, BARRIER, WARP_BARRIER),
    ):
        with faults(
            f"thread ({reader}, 0, 0) of block (9, 0, 0) reads",
            f"write by thread ({writer}, 0, 0) of block (0, 0, 0)",
        ):
            kernels.hand_over(writer, reader, early, late, ints(2), ints(10))


def test_the_fence_may_be_another_thread_s():
    kernels.fence_apart(data := ints(2, 64), ints())
    same(data[1], np.arange(64)[::-1])


def test_a_fence_releases_only_what_came_before():
    with faults(at("data[0] + 1"), at("data[0] = 1"), "`data[0]`", "mem_fence()"):
        kernels.after_the_fence(ints(2), ints())


def test_a_shuffle_orders_reads_but_not_writes():
    kernels.shuffled(False, y := ints(32))
    same(y, 496)
    with faults(at("y[t] = cells"), at("cells[t] = t"), "sub_group_barrier()"):
        kernels.shuffled(True, y)


def test_any_of_many_readers_counts():
    for writer in (0, 31, 32, 63, 95):
        with faults(at("common[0] = 2"), at("y[t] = common"), f"thread ({writer}, 0, 0)"):
            kernels.one_of_many_readers(writer, ints(96))


def test_atomics_race_with_plain_accesses():
    with faults("atomically writes it", at("count = 0"), "of block (1, 0, 0)"):
        kernels.cleared_late(ints())
    with faults("reads it, in no order with the atomic write", at("== 0) atomic_add(count")):
        kernels.counted_then_read(ints(), ints(64))


def test_elements_are_named_in_any_view():
    whole = ints(6, 8)
    for view in (whole, whole.T, whole[::2, 1::2], whole[::-1, ::-2]):
        with faults(at("cell = value"), "`y[1, 2]`", at("put(y"), "`put` is called here"):
            kernels.through_a_call(view)


def test_fields_are_apart():
    pairs = np.zeros(3, kernels.dtype("Pair"))
    kernels.fields(True, pairs)
    with faults("`pairs[1]`, at byte 8: index i = 1 writes", "write by index i = 0"):
        kernels.fields(False, pairs)


def test_one_view_passed_twice():
    x = ints(4)
    kernels.same_view(x, ints(4))
    with faults("`x[1]`: index i = 2 reads", "write by index i = 1"):
        kernels.same_view(x, x)


def test_shared_memory_is_new_in_each_block():
    with faults("of block (1, 1, 0) reads shared `second[2, 3]`", at("y[0] = second")):
        kernels.sized(5, ints(1))


def test_launches_and_transfers_mark_what_they_write():
    def call(name, *arguments):
        check(getattr(runtime(), f"kiln_untyped_{name}")(queue(), *arguments))

    # 0xa5 is what unwritten memory holds.
    source, y = np.full(8, 0xA5, np.uint8), np.zeros(8, np.uint8)
    for prepare, first_unwritten in (("launch", 3), ("fill", 5), ("copy", 6)):
        with faults(f"reads `x[{first_unwritten}]`"), unwaited() as batch:
            x, other = unwritten(batch, 8, dtype=np.uint8), unwritten(batch, 8, dtype=np.uint8)
            view = lambda array, batch=batch: ctypes.byref(batch.buffer(array, 1, 1))  # noqa: E731
            if prepare == "launch":
                kernels.copy(source[:3], x[:3])
            elif prepare == "fill":
                call("fill", view(x[:5]), 1, 1, b"\xa5")
            else:
                kernels.copy(source, x)
                kernels.copy(x, y)
                kernels.copy(source[:6], other[:6])
                call("copy", view(x), view(other), 1, 1)
            kernels.copy(x, y)


def test_the_host_may_write_through_the_address():
    with unwaited() as batch:
        x, y = unwritten(batch, 8, dtype=np.uint8), np.zeros(8, np.uint8)
        ctypes.memset(batch.buffer(x, 1, 1).address, 3, 8)
        kernels.copy(x, y)
    same(y, 3)


def test_indices_are_checked_even_where_that_is_off():
    with faults("index 4 is out of range"):
        kernels.unchecked(4, ints(4))


def test_only_threads_that_return_are_excused():
    kernels.leaves(False, y := ints(64))
    same(y, [32] * 32 + [8] * 8 + [0] * 24)
    with faults("not every", at("y[t] = warp_sum(1)"), at("in the loop")):
        kernels.leaves(True, y)
    kernels.two_shuffles(y := ints(32))
    same(y, [t ^ (1 if t < 16 else 2) for t in range(32)])


def test_a_wait_for_a_later_block_is_reported():
    with faults(at("atomic_load(arrived)"), "endless wait", "of block (0, 0, 0)"):
        kernels.all_blocks_meet(ints())
    kernels.long_wait(count := ints())
    assert count >= 20000


def test_each_specialisation_of_a_kernel_runs_its_own_code():
    module = build("""
    kernels:
      put:
        params: {high: bool, y: "out i32[n]"}
        over: {i: n}
        body: |
          y[i] = high ? 2 : 1;
    pipelines:
      both:
        params: {x: "out i32[n]", y: "out i32[n]"}
        body: put(false, x); put(true, y);
    """)
    module.both(x := ints(3), y := ints(3))
    same([x, y], [[1] * 3, [2] * 3])
