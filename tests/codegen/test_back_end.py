"""The traps of LLVM's back end for PTX are all avoided."""

import re

from harness import SOURCE
from listing import Listing

traps = Listing("""
structs:
  Settings: {weights: "f32[8]", count: i32, scale: f64}
constants:
  TABLE: {type: "i32[4]", value: [1, 5, 7, 9]}
kernels:
  across_barriers:
    params: {p: "inout i32[64]", o: "out i32[64]"}
    grid: [1]
    block: [64]
    body: |
      i32 t = get_local_id(0);
      p[t] = 7; barrier(); p[t ^ 1] += 1; barrier(); o[t] = p[t];
  fused:
    <<: &floats {params: {x: "inout f32[3]"}, threads: 1}
    body: x[0] = x[0] * x[1] + x[2];
  unfused:
    <<: *floats
    body: x[0] = (f32)(x[0] * x[1]) + x[2];
  roots:
    <<: *floats
    body: x[0] = sqrt(x[0]); x[1] = hypot(x[1], x[2]);
  library:
    <<: *floats
    body: x[0] = sin(x[0]) + exp(x[1]) + fmod(x[1], x[2]);
  narrow:
    params: {x: "in f64[]", y: "out bf16[]", z: "out f16[]"}
    threads: 1
    body: y = (bf16)x; z = (f16)x;
  shift:
    params: {x: "inout i64[2]"}
    threads: 1
    body: x[0] <<= x[1];
  spin:
    params: {flag: "inout i32[]"}
    threads: 1
    body: while (atomic_add(flag, 0) == 0) {}
  reads_struct:
    params: {s: Settings, x: "inout f32[n]"}
    over: {i: n}
    body: x[i] *= s.weights[i & 7] + TABLE[i & 3];
  writes_struct:
    params: {s: Settings, x: "inout f32[n]"}
    over: {i: n}
    body: |
      s.count += 1;
      s.weights[2] = x[i];
      x[i] = (f32)(s.weights[2] * s.weights[3] * s.count * s.scale);
  copies_struct:
    params: {s: Settings, x: "inout f32[n]"}
    over: {i: n}
    body: |
      Settings copy = s;
      x[i] *= copy.weights[i & 7];
""")

SMALL = """
kernels:
  WARP_SZ:  # naïve
    doc: größer
    params: {_: "inout i32[function_name]"}
    over: {i: function_name}
    body: _[i] /= _[i] + 1;  // «ü»
"""
versions = Listing(SMALL, "-g", architectures="sm_75,sm_80,sm_90", file="spéc.yaml")


def test_a_barrier_orders_accesses_to_a_written_buffer():
    stretches = traps.entry("across_barriers").split("bar.sync")
    assert len(stretches) == 3 and "ld.global" in stretches[2]
    assert not re.search(r"define .*noalias", traps.text(".sm_90.ll"))


def test_only_what_the_language_fuses_is_fused():
    assert traps.count("fused", r"fma\.rn\.f32") == 1
    assert traps.count("unfused", r"(mul|add)\.rn\.f32") == 2 and not traps.count("unfused", "fma")
    assert not re.search("fmuladd|contract", traps.text(".sm_90.ll"))


def test_the_host_needs_no_conversions_from_libgcc():
    assert not re.search(rb"__(trunc|extend)\w*[bh]f", (traps.outputs / "m.o").read_bytes())


def test_square_roots_are_exact_in_libdevice_too():
    assert traps.count("roots", r"sqrt\.rn") == 2 and not traps.count("roots", r"sqrt\.approx")


def test_math_goes_to_libdevice():
    assert not re.search(r"llvm\.(sin|exp)\.|\bfrem\b", traps.text(".sm_90.ll"))
    assert traps.count("library", "fma") > 5


def test_no_intrinsic_has_become_an_external_call():
    assert not re.search(r"\.extern \.func", traps.text())


def test_a_shift_tests_all_64_bits_of_its_count():
    assert traps.count("shift", r"setp\.\w+\.u64")


def test_a_spin_loop_watches_for_faults():
    assert traps.count("spin", r"ld\.(relaxed|volatile)")


def test_entries_are_convergent_kernels():
    code = traps.text(".sm_90.ll")
    group = re.search(r"define ptx_kernel void @kiln_m_across_barriers_fast.* (#\d+)", code)[1]
    assert re.search(rf"attributes {group} = .*\bconvergent\b", code)
    assert 'target triple = "nvptx64-nvidia-cuda"' in code


def test_a_struct_passed_by_value_needs_no_stack():
    for kernel in ("reads_struct", "writes_struct", "copies_struct"):
        for variant in ("fast", "general"):
            explained = traps.explained(kernel, variant)
            assert ", 0 bytes of stack" in explained, f"{kernel}\n{explained}"


def test_every_access_names_its_address_space():
    accesses = re.findall(r"(?m)^\t((?:ld|st|atom)\.\S+)", traps.text())
    assert accesses and all(re.search("global|shared|param|local", each) for each in accesses)


def test_checks_add_little_to_a_guarded_tile():
    spec = (SOURCE / "tools/bench/kernels/matmul.yaml").read_text().replace("module: matmul", "")
    checked, unchecked = (Listing(spec, *flags).count("run", "") for flags in ([], ["--unchecked"]))
    assert checked <= 1.15 * unchecked, (checked, unchecked)


def test_names_and_debug_text_suit_ptxas():
    assert versions.entry("WARP_SZ") and versions.text().isascii()


def test_the_lowest_version_of_ptx_that_serves():
    for architecture, version in (("sm_75", "6.5"), ("sm_80", "7.0"), ("sm_90", "7.8")):
        assert f".version {version}\n.target {architecture}" in versions.text(
            f".{architecture}.ptx"
        )


def test_only_a_gpu_that_can_convert_fp8_is_asked_to():
    spec = """
        kernels:
          k:
            params: {x: "in f8e4m3[n]", y: "out f8e5m2[n]"}
            over: {i: n}
            body: y[i] = (f8e5m2)(x[i] * 2);
        """
    listing = Listing(spec, architectures="sm_86,sm_89")
    assert "e5m2x2" in listing.text(".sm_89.ptx") and "e5m2x2" not in listing.text(".sm_86.ptx")


def test_embedded_ptx_ends_with_a_nul():
    assert versions.text().encode() + b"\0" in (versions.outputs / "m.o").read_bytes()


def test_what_the_stub_works_out_fits_in_a_launch():
    """The arguments are as large as they may be, and each divisor has a reciprocal to pass."""
    quotients = " + ".join(f"x[i] / (d + {k})" for k in range(70))
    crowded = Listing(f"""
    structs:
      Large: {{values: "u64[444]"}}
    kernels:
      k:
        params: {{large: Large, d: u64, x: "inout u64[n]"}}
        threads: 1
        body: i64 i = get_global_id(0); x[i] = large.values[x[i] % 444] + {quotients};
    """)
    sizes = [int(size) for size in re.findall(r"\.param .* \w+\[(\d+)\]", crowded.text())]
    assert min(sizes) > 3584 and max(sizes) <= 4096, sizes


def test_explain_says_when_inlining_ran_out():
    chain = Listing(
        f"""
    kernels:
      k:
        params: {{x: "inout f64[n]"}}
        threads: 1
        body: i64 i = get_global_id(0); f64 t = x[i]; {"t = atan(t); " * 131} x[i] = t;
    """,
        "--untuned",
    )
    assert "inlining ran out of room, so 3 calls" in chain.explained("k", "general")
