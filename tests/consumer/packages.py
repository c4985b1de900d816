"""The installed tree and the packages, each used from somewhere other than where it was made."""

import os
import re
import shutil
from pathlib import Path

from user import (
    BUILD,
    CMAKE,
    FLAGS,
    PREFIX,
    SOURCE,
    Project,
    copy_example,
    edit,
    expect,
    expect_example_works,
    expect_words,
    main,
    need,
    run,
    skip,
)

LAYOUT = [
    "bin/kiln",
    "include/kiln.h",
    "lib/libkiln.a",
    "libexec/kiln/libkiln_python.so",
    "lib/cmake/Kiln/KilnConfig.cmake",
    "lib/pkgconfig/kiln.pc",
    "share/bash-completion/completions/kiln",
    "share/doc/kiln/LICENSE",
    "share/kiln/std",
    "share/man/man1/kiln.1",
]


def expect_layout(prefix):
    expect([name for name in LAYOUT if not (prefix / name).exists()], [])


def test_install(scratch):
    """The other tests use the tree that this one leaves."""
    run(CMAKE, "--install", BUILD, "--prefix", scratch / "first place")
    shutil.rmtree(PREFIX, ignore_errors=True)
    shutil.move(scratch / "first place", PREFIX)
    expect_layout(PREFIX)
    for path in [*PREFIX.rglob("*.cmake"), *PREFIX.rglob("*.pc")]:
        for folder in (SOURCE, BUILD, scratch):
            assert f"{folder}/" not in path.read_text(), f"{path} names {folder}"


def test_pkg_config(scratch):
    need("make", "pkg-config")

    def make(folder, *options, succeeds=True):
        variables = [f"CFLAGS={FLAGS}", f"KILNFLAGS=--arch {os.environ['KILN_ARCH']}"]
        search = str(PREFIX / "lib/pkgconfig")
        run("make", *variables, *options, cwd=folder, succeeds=succeeds, PKG_CONFIG_PATH=search)

    here = copy_example(scratch)
    (here / "an import.yaml").write_text("constants: {UNUSED: 1}\n")
    edit(here / "blas.yaml", "kernels:", "import: [an import.yaml]\nkernels:")
    there = shutil.copytree(here, scratch / "somewhere/else")
    make(here)
    expect_example_works(here / "build/saxpy")
    make(here, "--question")
    edit(here / "an import.yaml", "1", "2")
    make(here, "--question", succeeds=False)
    edit(here / "an import.yaml", "2", "1")
    make(here)
    make(here, "--question")

    make(there)
    for name in ("build/blas.o", "build/blas.h"):
        assert (here / name).read_bytes() == (there / name).read_bytes(), f"{name} differs"


def pack(scratch, generator, pattern):
    if os.environ["KILN_STATIC_LLVM"] != "1":
        skip("packages are made with KILN_STATIC_LLVM=ON")
    cpack = Path(CMAKE).with_name("cpack")
    quick = ["-D", "CPACK_DEBIAN_COMPRESSION_TYPE=none"]
    run(cpack, "-G", generator, *quick, "--config", BUILD / "CPackConfig.cmake", "-B", scratch)
    [package] = scratch.glob(pattern)
    return package


def use_package(scratch, prefix):
    expect_layout(prefix)
    libraries = run("ldd", prefix / "bin/kiln")
    assert not re.search("LLVM|libz3|libxml2|libyaml|not found", libraries), libraries
    project = Project(copy_example(scratch))
    project.configure(CMAKE_PREFIX_PATH=prefix, KILN_ARCHS=os.environ["KILN_ARCH"])
    project.build()
    expect_example_works(project.folder / "saxpy")


def test_tarball(scratch):
    tarball = pack(scratch, "TGZ", "kiln-*.tar.gz")
    run("tar", "xf", tarball, cwd=scratch)
    use_package(scratch, scratch / tarball.name.removesuffix(".tar.gz"))


def test_deb(scratch):
    need("dpkg-deb", "dpkg-shlibdeps", "file")
    deb = pack(scratch, "DEB", "kiln_*.deb")
    depends = run("dpkg-deb", "--field", deb, "Depends")
    expect_words(depends, "libc6")
    assert "llvm" not in depends, depends
    run("dpkg-deb", "--extract", deb, scratch / "root")
    use_package(scratch, scratch / "root/usr")


main(globals())
