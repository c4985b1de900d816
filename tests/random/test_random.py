"""std/random against cuRAND, SciPy and Philox's published test vectors."""

import ctypes
import functools
import os

import numpy as np
from harness import SOURCE, Skip, build, edges, faults, random, refused, same
from scipy import special, stats

library = build((SOURCE / "specs/std/random.yaml").read_text(), "-I", str(SOURCE / "specs/std"))
user = build("""
import: [std/random]
kernels:
  directions:
    params: {first: i32, vectors: "out u32[dims, 32]"}
    over: {d: dims}
    body: sobol_directions(first + d, vectors[d]);
  sobol_states:
    params: {offset: u32, gap: u32, built_in: "out u32[dims, n]", copied: "out u32[dims, n]"}
    over: {d: dims}
    body: |
      Sobol state = sobol_start(d, offset), copy = sobol_start_from(state.directions, 0);
      sobol_skip(copy, offset);
      for (i64 j = 0; j < n; j++) {
        built_in[d, j] = sobol_next(state);
        copied[d, j] = sobol_next(copy);
        sobol_skip(copy, gap);
      }
  blocks:
    params: {counters: "in u32x4[n]", keys: "in u32x2[n]", words: "out u32x4[n]"}
    over: {i: n}
    body: words[i] = philox(counters[i], keys[i]);
  philox_states:
    params: {seed: u64, skip: u64, words: "out u32[streams, n]", wide: "out u64[streams]"}
    over: {s: streams}
    body: |
      Philox state = philox_start(seed, s);
      philox_skip(state, skip);
      for (i64 j = 0; j < n; j++) words[s, j] = philox_next(state);
      philox_skip(state, 1);
      wide[s] = philox_next64(state);
  floats:
    types: {Word: [u32, u64, i32, i64, u8]}
    params: {bits: "in Word[n]", singles: "out f32[2, n]", doubles: "out f64[2, n]"}
    over: {i: n}
    body: |
      singles[0, i] = uniform_f32(bits[i]);
      singles[1, i] = normal_f32(bits[i]);
      doubles[0, i] = uniform_f64(bits[i]);
      doubles[1, i] = normal_f64(bits[i]);
""")

# Dimensions, offset and count: past a chunk, across carries, to the very end, and nothing at all.
SOBOL_CASES = [
    (1024, 0, 37),
    (3, 0, 70000),
    (3, 1021, 33001),
    (5, 2**31 - 1501, 3000),
    (2, 2**32 - 2050, 2050),
    (1, 7, 1),
]


def sobol(dimensions, offset, count):
    out = np.zeros((dimensions, count), np.uint32)
    library.sobol32(offset, out)
    return out


@functools.cache
def curand():
    toolkit = os.environ.get("CUDA_PATH", "/usr/local/cuda")
    for name in ("libcurand.so.10", f"{toolkit}/lib64/libcurand.so"):
        try:
            return ctypes.CDLL(name)
        except OSError:
            continue
    raise Skip("there is no libcurand")


def curand_sobol(dimensions, offset, count):
    quasi_sobol32 = 201
    generator, out = ctypes.c_void_p(), np.zeros((dimensions, count), np.uint32)
    assert not curand().curandCreateGeneratorHost(ctypes.byref(generator), quasi_sobol32)
    assert not curand().curandSetQuasiRandomGeneratorDimensions(generator, dimensions)
    assert not curand().curandSetGeneratorOffset(generator, ctypes.c_uint64(offset))
    address = ctypes.c_void_p(out.ctypes.data)
    assert not curand().curandGenerate(generator, address, ctypes.c_size_t(out.size))
    assert not curand().curandDestroyGenerator(generator)
    return out


def curand_directions(dimensions):
    joe_kuo_6, table = 101, ctypes.POINTER(ctypes.c_uint32)()
    assert not curand().curandGetDirectionVectors32(ctypes.byref(table), joe_kuo_6)
    return np.ctypeslib.as_array(table, (dimensions, 32)).copy()


def by_definition(directions, indices):
    indices = np.asarray(indices, np.uint64).astype(np.uint32)
    bits = (indices ^ indices >> 1) >> np.arange(32, dtype=np.uint32)[:, None] & 1
    return np.bitwise_xor.reduce(directions[:, :, None] * bits, axis=1)


def built_in_directions(dimensions):
    vectors = np.zeros((dimensions, 32), np.uint32)
    user.directions(0, vectors)
    return vectors


def test_sobol_equals_curand():
    for case in SOBOL_CASES:
        same(sobol(*case), curand_sobol(*case), case)


def test_every_direction_vector_equals_curands():
    same(built_in_directions(1024), curand_directions(1024))


def test_more_dimensions_from_curands_vectors():
    out = np.zeros((1500, 9), np.uint32)
    library.sobol32_from(curand_directions(1500), 123456, out)
    same(out, curand_sobol(1500, 123456, 9))


def test_sobol_equals_scipy():
    # Its points are skipped one by one. These reach the first vector that each recurrence makes.
    generator = stats.qmc.Sobol(1024, scramble=False, bits=32)
    same(sobol(1024, 0, 64) / 2**32, generator.random(64).T)
    for start in (2**12 - 8, 2**13 - 8):
        while generator.num_generated < start:
            generator.random(min(1024, start - generator.num_generated))
        same(sobol(1024, start, 16) / 2**32, generator.random(16).T)


def test_sobol_from_any_vectors_into_any_view():
    generator = np.random.default_rng(1)
    for dimensions, offset, count in [*SOBOL_CASES[1:], (0, 0, 5), (4, 2**32 - 1, 0)]:
        directions = generator.integers(0, 2**32, (dimensions, 32), np.uint32)
        for margin in (1, 4):
            whole = np.zeros((dimensions, count + 2 * margin), np.uint32)
            library.sobol32_from(directions, offset, whole[:, margin:-margin])
            expected = by_definition(directions, offset + np.arange(count))
            same(whole, np.pad(expected, [(0, 0), (margin, margin)]), (offset, count, margin))


def test_sobol_limits():
    with refused("dims <= SOBOL_DIMENSIONS", "1025"):
        sobol(1025, 0, 1)
    with refused("offset + n <= 0x100000000"):
        sobol(1, 2**32 - 1, 2)
    with faults("1024", "SOBOL_JOE_KUO"):
        user.directions(1024, np.zeros((1, 32), np.uint32))


def test_sobol_states():
    directions = built_in_directions(40)
    for offset, gap in [(0, 0), (1000, 12345), (2**32 - 20, 2**30)]:
        built_in, copied = np.zeros((2, 40, 50), np.uint32)
        user.sobol_states(offset, gap, built_in, copied)
        same(built_in, by_definition(directions, offset + np.arange(50)))
        same(copied, by_definition(directions, offset + np.arange(50) * (gap + 1)))


def test_only_a_module_that_uses_the_table_holds_it():
    spec = "import: [std/random]\nkernels: {k: {params: {x: 'inout u32[]'}, body: 'x = %s;'}}"
    for body, uses in [("philox_block(1, 2, x).x", False), ("sobol_start(x, 1).point", True)]:
        code = build(spec % body, "--emit", "ll").output(f".{os.uname().machine}.ll")
        assert (f"[{1024 * 12} x i8]" in code) == uses, body


def philox_blocks(counters, keys):
    words = np.zeros((len(counters), 4), np.uint32)
    user.blocks(np.array(counters, np.uint32), np.array(keys, np.uint32), words)
    return words


def test_philox_known_answers():
    # From the kat_vectors file of D. E. Shaw Research's Random123: counter, key and result.
    rows = [
        "00000000 00000000 00000000 00000000 00000000 00000000 6627e8d5 e169c58d bc57ac4c 9b00dbd8",
        "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 408f276d 41c83b0e a20bc7c6 6d5451fd",
        "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1",
    ]
    table = np.array([[int(word, 16) for word in row.split()] for row in rows], np.uint32)
    same(philox_blocks(table[:, :4], table[:, 4:6]), table[:, 6:])


def stream_words(seed, stream, first, count):
    numbers = range(first // 4, (first + count) // 4 + 1)
    counters = [[n % 2**32, n >> 32, stream % 2**32, stream >> 32] for n in numbers]
    blocks = philox_blocks(counters, [[seed % 2**32, seed >> 32]] * len(counters))
    return blocks.ravel()[first % 4 :][:count].copy()


def test_philox_streams():
    seed, stream = 0x0123456789ABCDEF, 2**63 + 5
    for count in (0, 1, 3, 4, 1027):
        out = np.zeros(count + 1, np.uint32)
        library.philox32(seed, stream, out[:count])
        same(out, np.append(stream_words(seed, stream, 0, count), 0))
    for skip in (0, 1, 2, 3, 2**34 - 6):
        words, wide = np.zeros((3, 10), np.uint32), np.zeros(3, np.uint64)
        user.philox_states(seed, skip, words, wide)
        for s in range(3):
            expected = stream_words(seed, s, skip, 13)
            same(words[s], expected[:10])
            same(wide[s : s + 1].view(np.uint32), expected[11:])


def floats(bits):
    singles, doubles = np.zeros((2, len(bits)), np.float32), np.zeros((2, len(bits)))
    user.floats(bits, singles, doubles)
    return singles, doubles


def test_uniform_and_normal_values():
    generator = np.random.default_rng(2)
    for word, width in [(np.uint32, 32), (np.uint64, 64)]:
        half = word(2 ** (width - 1) - 1)
        small = generator.integers(0, half, 50000, word)
        small = np.append(small >> generator.integers(0, width, len(small), word), word(0))
        lower = np.append(small, half - small)
        singles, doubles = floats(np.append(lower, ~lower))

        p = (lower + 0.5) / 2.0**width
        inside = (half - lower + 0.5) / 2.0 ** (width - 1)
        normal = np.where(p < 0.25, special.ndtri(p), -np.sqrt(2) * special.erfinv(inside))
        for (uniforms, normals), step, error in [(singles, 2**-23, 6e-7), (doubles, 2**-52, 2e-15)]:
            assert uniforms.min() > 0 and uniforms.max() < 1
            assert np.abs(uniforms - np.append(p, 1 - p)).max() <= step
            worst = np.abs(normals / np.append(normal, -normal) - 1).max()
            assert worst < error, (width, worst)


def test_signed_and_narrow_words():
    for unsigned, signed in [("u4", "i4"), ("u8", "i8")]:
        bits = np.append(edges(unsigned), random(1000, unsigned))
        for found, expected in zip(floats(bits.view(signed)), floats(bits), strict=True):
            same(found, expected)
    p = (np.arange(256) + 0.5) / 256
    for values in floats(np.arange(256, dtype=np.uint8)):
        np.testing.assert_allclose(values, [p, special.ndtri(p)], 6e-7)


def test_filled_buffers():
    words = stream_words(7, 8, 0, 40002)
    for kind, bits, which in [(np.float32, words[:20001], 0), (np.float64, words.view("u8"), 1)]:
        uniforms, normals = np.zeros((2, 20001), kind)
        library.fill_uniform(7, 8, uniforms)
        library.fill_normal(7, 8, normals)
        same(np.array([uniforms, normals]), floats(bits)[which])
        assert stats.kstest(uniforms, "uniform").pvalue > 0.01
        assert stats.kstest(normals, "norm").pvalue > 0.01
