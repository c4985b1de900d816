"""kiln_add_library, in each way that a CMake project can get Kiln."""

import os
import re
import shutil
import struct

from user import (
    BUILD,
    CMAKE,
    FLAGS,
    HERE,
    MAKE,
    NINJA,
    PREFIX,
    SOURCE,
    Project,
    copy_projects,
    edit,
    expect,
    expect_words,
    main,
    need,
    run,
    skip,
)

KILN = os.environ["KILN"]
CUDA_MACHINE = 190


def copy_kiln(scratch):
    """Without tests/, so that a subproject that reached for them would fail."""
    copy = scratch / "kiln source"
    for name in ("compiler", "docs", "runtime", "specs", "tools"):
        shutil.copytree(SOURCE / name, copy / name)
    for name in ("CMakeLists.txt", "LICENSE"):
        shutil.copy(SOURCE / name, copy)
    return copy


def build_and_edit(scratch, generator, **variables):
    project = Project(copy_projects(scratch), generator)
    project.configure(**variables)
    expect(project.modules_built(), ["first", "later"])
    expect(run(project.folder / "app"), "446\n")
    project.expect_nothing_to_do()

    edit(project.source / "imports/start.yaml", "10", "20")
    expect(project.modules_built(), ["first"])
    expect(run(project.folder / "app"), "486\n")
    project.expect_nothing_to_do()
    return project


def drop_import_and_rename(project):
    edit(project.source / "first.yaml", "import: [start.yaml]", "constants: {START: 0}")
    (project.source / "imports/start.yaml").unlink()
    expect(project.modules_built(), ["first"])
    expect(run(project.folder / "app"), "406\n")

    edit(project.source / "second.yaml", "module: later", "module: 'renamed'  # a comment")
    edit(project.source / "app.c", "later", "renamed")
    expect_words(project.build(succeeds=False), "was renamed from later to renamed. Build again")
    assert "renamed" in project.modules_built()
    expect(run(project.folder / "app"), "406\n")
    project.expect_nothing_to_do()


def test_find_package_ninja(scratch):
    drop_import_and_rename(build_and_edit(scratch, NINJA))


def test_find_package_make(scratch):
    drop_import_and_rename(build_and_edit(scratch, MAKE))


def test_subdirectory_ninja(scratch):
    """The one test that builds the compiler again, under settings meant for the parent."""
    settings = {
        "CMAKE_BUILD_TYPE": "Debug",
        "CMAKE_C_FLAGS": "",
        "CMAKE_C_FLAGS_DEBUG": "",
        "CMAKE_C_STANDARD": "17",
        "CMAKE_C_EXTENSIONS": "OFF",
        "CMAKE_C_VISIBILITY_PRESET": "hidden",
        "CMAKE_UNITY_BUILD": "ON",
        "CMAKE_DEBUG_POSTFIX": "d",
        "CMAKE_ARCHIVE_OUTPUT_DIRECTORY_DEBUG": scratch / "archives",
        "BUILD_SHARED_LIBS": "ON",
    }
    location = copy_kiln(scratch)
    project = build_and_edit(scratch, NINJA, HOW="subdirectory", KILN_LOCATION=location, **settings)
    kiln = project.folder / "kiln/bin/kiln"
    run(kiln, "doctor")
    expect_words(run(kiln, "run", project.source / "second.yaml", "advance", "x=[1]"), "[2]")


def test_fetch_content_make(scratch):
    need("git")
    repository = copy_kiln(scratch)
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    run("git", "init", "-q", "-b", "main", cwd=repository)
    run("git", "add", ".", cwd=repository)
    run("git", *identity, "-c", "commit.gpgsign=false", "commit", "-qm", "Add Kiln", cwd=repository)
    url = repository.as_uri()
    build_and_edit(
        scratch, MAKE, HOW="fetch", KILN_LOCATION=url, KILN_COMPILER=KILN, CMAKE_C_FLAGS=""
    )


def test_exported_and_shared(scratch):
    copy_projects(scratch)
    library = Project(scratch / "library")
    library.configure()
    library.build()
    run(CMAKE, "--install", library.folder, "--prefix", scratch / "installed")
    shutil.rmtree(library.folder)

    downstream = Project(scratch / "downstream")
    downstream.configure(CMAKE_PREFIX_PATH=f"{PREFIX};{scratch / 'installed'}")
    downstream.build()
    expect(run(downstream.folder / "app"), "-10 -11\n50\n")


def test_standard_library(scratch):
    source = copy_projects(scratch)
    edit(source / "CMakeLists.txt", "first.yaml", "first.yaml std/random")
    project = Project(source)
    project.configure()
    expect(project.modules_built(), ["first", "later", "random"])
    project.expect_nothing_to_do()


def test_mistakes(scratch):
    source = copy_projects(scratch)
    for mistake, words in [
        ("SPECS absent.yaml", "there is no spec absent.yaml"),
        ("SPECS first.yaml ./first.yaml", "are both module first"),
        ("first.yaml", "takes SPECS and at least one spec"),
    ]:
        edit(source / "CMakeLists.txt", "SPECS first.yaml second.yaml", mistake)
        expect_words(Project(source).configure(succeeds=False), words)
        edit(source / "CMakeLists.txt", mistake, "SPECS first.yaml second.yaml")
    project = Project(source)
    project.configure()
    project.build()
    edit(source / "CMakeLists.txt", "STEP=100", "STEP=100 STOP=1")
    expect_words(project.build(succeeds=False), "none of the specs has a constant `STOP`")
    edit(source / "CMakeLists.txt", " STOP=1", "")
    project.build()
    edit(source / "second.yaml", "STEP", "STRIDE")
    for _ in range(2):
        expect_words(project.build(succeeds=False), "none of the specs has a constant `STEP`")


def test_generator_expressions(scratch):
    source = copy_projects(scratch)
    edit(source / "CMakeLists.txt", "${EXTRA_OPTIONS}", '"$<$<CONFIG:Debug>:-g;--emit;json>"')
    edit(source / "CMakeLists.txt", "STEP=100", '"$<$<CONFIG:Debug>:STEP=100;START=20>"')
    project = Project(source)
    for configuration, printed in (("Release", "50\n"), ("Debug", "486\n")):
        project.configure(CMAKE_BUILD_TYPE=configuration)
        project.build()
        expect(run(project.folder / "app"), printed)
        expect((project.folder / "kernels.kiln/first.json").exists(), configuration == "Debug")


def test_module_names(scratch):
    """CMake must foresee the name that the compiler gives the outputs."""
    rest = "constants: {A: 1}\n"
    kernel = '"k": {"params": {"module": "i32"}, "threads": 1, "body": "{ \'}\'; } // \\"{"}'
    specs = {
        "2 é.b.yaml": rest.encode(),
        "bom.yaml": f"module: a\r\n{rest}".encode("utf-8-sig"),
        "wide.yaml": f"module: b\n{rest}".encode("utf-16"),
        "flow.yaml": b"{constants: {module: 1},  # it's here\n module: c}",
        "indented.yaml": f"# é; [\n---\n\n  {rest}  'module':  # below\n    d".encode(),
        "comment.yaml": f'# {{"module": "no"}}\n{rest}'.encode(),
        "inner.json": f'{{"kernels": {{{kernel}}}}}'.encode(),
        "last.json": f'{{"kernels": {{{kernel}}},"module":"e"}}'.encode(),
    }
    source = copy_projects(scratch)
    for name, content in specs.items():
        (source / name).write_bytes(content)
    quoted = " ".join(f'"{name}"' for name in specs)
    edit(source / "CMakeLists.txt", "first.yaml", f"first.yaml {quoted}")
    project = Project(source)
    project.configure()
    names = ["_2____b", "a", "b", "c", "comment", "d", "e", "first", "inner", "later"]
    expect(project.modules_built(), names)
    project.expect_nothing_to_do()


def test_through_a_linked_lib(scratch):
    """As on Debian, where /lib is a link to /usr/lib and there is no /include."""
    (scratch / "lib").symlink_to(PREFIX / "lib")
    project = Project(copy_projects(scratch))
    project.configure(CMAKE_PREFIX_PATH=scratch)
    expect(project.modules_built(), ["first", "later"])


def machine_code(cubin):
    """Its sections of instructions. The object has a cubin for each kernel, so only those match."""
    executable = 4
    table, size, count = struct.unpack_from("<Q10xHH", cubin, 40)
    sections = (struct.unpack_from("<8xQ8xQQ", cubin, table + i * size) for i in range(count))
    return [
        cubin[start : start + length] for flags, start, length in sections if flags & executable
    ]


def test_cuda_architectures(scratch):
    if os.environ["KILN_ARCH"] == "none":
        skip("there is no CUDA toolkit")
    project = Project(copy_projects(scratch))
    asked = "52;75-real;80;86-virtual;87;89;90a;100f;120"
    project.configure(KILN_ARCHS="", CMAKE_CUDA_ARCHITECTURES=asked, EXTRA_OPTIONS="--emit;cubin")
    project.build()
    outputs = project.folder / "kernels.kiln"
    cubins = {
        int(path.stem.split("_")[-1]): path.read_bytes() for path in outputs.glob("later.*.cubin")
    }
    expect(sorted(cubins), [75, 80, 86, 87, 89, 90, 100, 120])
    embedded = (outputs / "later.o").read_bytes()
    for capability, cubin in cubins.items():
        expect(struct.unpack_from("<H", cubin, 18)[0], CUDA_MACHINE)
        # The ELF flags hold the capability, in a byte that depends on the toolkit's version.
        assert capability in cubin[48:50], f"sm_{capability}'s cubin is for another GPU"
        code = machine_code(cubin)
        assert code and all(part in embedded for part in code), f"no code for sm_{capability}"
    expect(run(project.folder / "app"), "446\n")


def test_all_major_architectures(scratch):
    need("nvcc")
    known = {int(name[3:]) for name in run("nvcc", "--list-gpu-code").split()}
    project = Project(copy_projects(scratch))
    project.configure(KILN_ARCHS="all-major", EXTRA_OPTIONS="--emit;cubin")
    project.build()
    cubins = (project.folder / "kernels.kiln").glob("later.*.cubin")
    built = {int(path.stem.split("_")[-1]) for path in cubins}
    expect(built, {75} | {number for number in known if number > 75 and number % 10 == 0})


def test_cuda_language_alone(scratch):
    nvcc = shutil.which("nvcc")
    if not nvcc or os.environ["KILN_ARCH"] == "none":
        skip("nvcc is not on the PATH")
    source = copy_projects(scratch)
    (source / "app.c").rename(source / "app.cu")
    edit(source / "CMakeLists.txt", "Consumer C", "Consumer CUDA")
    edit(source / "CMakeLists.txt", "app.c", "app.cu")
    project = Project(source)
    project.configure(CMAKE_CUDA_COMPILER=nvcc, CMAKE_EXE_LINKER_FLAGS=FLAGS)
    project.build()
    expect(run(project.folder / "app"), "446\n")


def test_aarch64(scratch):
    need("aarch64-linux-gnu-gcc", "qemu-aarch64")
    project = Project(copy_projects(scratch))
    project.configure(
        HOW="subdirectory",
        KILN_LOCATION=SOURCE,
        KILN_COMPILER=KILN,
        KILN_ARCHS=os.environ["KILN_ARCH"],
        KILN_WERROR="ON",
        CMAKE_SYSTEM_NAME="Linux",
        CMAKE_SYSTEM_PROCESSOR="aarch64",
        CMAKE_C_COMPILER="aarch64-linux-gnu-gcc",
        CMAKE_C_FLAGS="",
    )
    project.build()
    emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
    expect(run(*emulator, project.folder / "app"), "446\n")

    # Every type of argument, faults, atomics and shared memory, with no CMake.
    api, built = SOURCE / "tests/api", project.folder / "kiln"
    run(KILN, "build", api / "api.yaml", "--host", "aarch64", "--arch", "none", cwd=scratch)
    flags = ["-I.", f"-I{built}/include", f"-L{built}/lib", "-lkiln", "-lm", "-lpthread", "-ldl"]
    run("aarch64-linux-gnu-gcc", api / "stubs.c", "api.o", *flags, "-o", "stubs", cwd=scratch)
    run(*emulator, scratch / "stubs")

    # Kiln's own linker, which `kiln run` and Python have on such a host.
    loader = [HERE / "load.c", f"-I{SOURCE}/compiler", "-rdynamic", "-o", "load"]
    run("aarch64-linux-gnu-gcc", *loader, *flags, cwd=scratch)
    spec = HERE / "linked.yaml"
    for options in ([], ["-g"]):
        run(KILN, "build", spec, "--host=aarch64", "--arch=none", *options, cwd=scratch)
        run(BUILD / "tests/consumer/consumer_link", "linked.o", "linked.so", cwd=scratch)
        symbol = re.search(r"kiln\d+_linked_all_\w+", (scratch / "linked.h").read_text())[0]
        load = [*emulator, scratch / "load", scratch / "linked.so", symbol]
        expect(run(*load, 2), run(KILN, "run", spec, "all", "k=2"))
        expect_words(run(*load, 3), "index 3 is out of range for `BYTES`")


main(globals())
