"""The installed tree, used from outside the checkout after being moved, and the docs' examples."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, ROOT

CMAKE = os.environ.get("CMAKE_COMMAND", "cmake")
STRICT = ["-Wall", "-Wextra", "-Werror", "-Wno-missing-field-initializers"]


def call(*argv, **options):
    done = subprocess.run(
        argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=600, **options
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    call(CMAKE, "--install", BUILD, "--prefix", folder / "first")
    yield (folder / "first").rename(folder / "moved")
    shutil.rmtree(folder)


def flags_of(package, prefix):
    where = {**os.environ, "PKG_CONFIG_PATH": str(next(prefix.glob("lib*/**/pkgconfig")))}
    folder = call("pkg-config", "--variable=libdir", package, env=where).strip()
    flags = call("pkg-config", "--cflags", "--libs", package, env=where).split()
    return [*flags, f"-Wl,-rpath,{folder}"]


def test_the_installed_program_uses_the_installed_library(ascjit, prefix):
    assert re.search(rf"libascjit\.so\.1 => {prefix}", call("ldd", prefix / "bin/ascjit"))
    assert "LLVM" in (prefix / "share/doc/ascjit/third-party/README.txt").read_text()


def test_the_flags_name_the_installed_headers(ascjit, prefix):
    flags = call(prefix / "bin/ascjit", "flags").splitlines()
    folders = [Path(flag.removeprefix("-isystem")) for flag in flags if flag.startswith("-isystem")]
    assert len(folders) == 2 and all(folder.is_relative_to(prefix) for folder in folders)
    assert "/// dst = a + b" in (folders[0] / "ascjit_device/arithmetic.h").read_text()
    call("clang++-22", *flags, "-fsyntax-only", ROOT / "examples/matmul_relu.cpp")


def test_the_built_in_headers_have_the_same_lines_and_no_doc_comments():
    lines = (ROOT / "intrinsics/include/ascjit_device/system.h").read_text().splitlines()
    number = next(n for n, line in enumerate(lines, 1) if " GetBlockNum()" in line)
    stripped = (BUILD / "stripped/api/ascjit_device/system.h").read_text().splitlines()
    assert stripped[number - 2 : number] == ["", lines[number - 1]]
    assert lines[number - 2].encode() not in (BUILD / "lib/libascjit.so").read_bytes()


def test_a_toolkit_uses_the_tree_that_wrote_it(ascjit, prefix):
    call(prefix / "bin/ascjit", "toolkit", "kit")
    assert Path("kit/libexec/libascjit.so").resolve().is_relative_to(prefix)
    call("kit/bin/bisheng", "-c", ROOT / "examples/add.cpp")
    assert not list(prefix.rglob("*ascendcl*"))


def test_it_compiles_in_a_root_that_holds_nothing_else(ascjit, prefix):
    if subprocess.run(["unshare", "--map-root-user", "true"]).returncode != 0:
        pytest.skip("this system allows no user namespaces")
    shutil.copytree(prefix, "root/opt", symlinks=True, copy_function=os.link)
    for library in re.findall(r"(/\S+) \(0x", call("ldd", prefix / "bin/ascjit")):
        if not library.startswith(str(prefix)):
            Path(f"root{library}").parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, f"root{library}")
    folder = next(Path("root").glob("opt/lib*/**/libascjit.so")).parent.relative_to("root")
    line = "run /opt/share/doc/ascjit/examples/add.cpp --blocks 8 --no-cache --out z=z:f16:16384"
    Path("root/one").write_bytes(b"\x00\x3c" * 16384)
    call(
        *("unshare", "--map-root-user", "--root=root", "/opt/bin/ascjit"),
        *f"{line} --in x=one --in y=one".split(),
        # With no /proc, the dynamic loader cannot expand $ORIGIN.
        env={"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": f"/{folder}"},
    )
    assert Path("root/z").read_bytes() == b"\x00\x40" * 16384

    Path("root/main.cpp").write_text("#include <iostream>\nint main() {}")

    def errors_of_exec():
        done = subprocess.run(
            ["unshare", "--map-root-user", "--root=root", "/opt/bin/ascjit", "exec", "main.cpp"],
            env={"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": f"/{folder}"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 3, done.stderr
        return done.stderr

    assert "this machine has no C++ headers" in errors_of_exec()

    # A GCC under a triple that Clang does not know.
    gcc = Path(f"root/usr/lib/gcc/{platform.machine()}-openEuler-linux/12")
    headers = Path("root/usr/include/c++/12")
    for made in gcc, headers, Path("root/usr/bin"):
        made.mkdir(parents=True, exist_ok=True)
    (gcc / "crtbegin.o").touch()
    (headers / "iostream").write_text("#error the header was found\n")
    assert "the header was found" in errors_of_exec()
    shutil.rmtree("root")


def test_gcc_builds_the_embedding_example_against_the_package(ascjit, prefix):
    shutil.copytree(ROOT / "examples/embed", "embed")
    call(
        CMAKE,
        *("-S", "embed", "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}"),
        *("-DCMAKE_CXX_COMPILER=g++", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror"),
    )
    call(CMAKE, "--build", "out")
    assert call("out/embed") == "1024 of 1024 elements are right\n"


def test_a_project_in_c_alone_uses_the_package(ascjit, prefix):
    Path("CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.16)
        project(app C)
        find_package(ascjit REQUIRED)
        add_executable(app app.c)
        target_link_libraries(app PRIVATE ascjit::ascjit)
        add_custom_command(TARGET app POST_BUILD COMMAND ascjit::cli --version > version)
    """)
    Path("app.c").write_text("""
        #include <ascjit/ascjit_c.h>
        #include <stdio.h>
        int main(void) { printf("ascjit %s\\n", ascjit_version()); }
    """)
    # Found as /usr/lib can be, through a link /lib.
    Path("top").mkdir()
    for folder in prefix.glob("lib*"):
        Path("top", folder.name).symlink_to(folder)
    call(CMAKE, "-B", "out", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={Path.cwd()}/top")
    call(CMAKE, "--build", "out")
    assert call("out/app") == Path("out/version").read_text()


def test_every_acl_name_links_is_served_and_stays_hidden(ascjit, prefix):
    archive = next(prefix.glob("lib*/**/libascjit_acl.a"))
    names = re.findall(r" (acl\w+)$", call("nm", "--defined-only", archive), re.MULTILINE)
    assert {"aclInit", "aclrtCreateBinary", "aclrtcGetBinData"} <= set(names)
    lines = "".join(f'  check("{name}", (void*){name});\n' for name in names)
    Path("all.cpp").write_text(f"""
        #include <acl/acl.h>
        #include <acl/acl_rt_compile.h>
        #include <ascjit/ascjit_c.h>
        static void check(const char* name, void* linked) {{
          ascjit_function served;
          if (!linked || ascjit_acl_function(name, &served)) puts(name);
        }}
        int main() {{ {lines} }}
    """)
    call("g++", "-rdynamic", "all.cpp", *flags_of("ascjit-acl", prefix))
    assert call("./a.out") == ""
    exported = call("nm", "--dynamic", "a.out", archive.with_name("libascjit.so"))
    assert not re.findall(r" acl\w+", exported)


def examples_on(page):
    """A block with a main is a program. The others, in order, are the body of one more."""
    blocks = re.findall(r"^```(c|cpp)\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    programs = [(language, text) for language, text in blocks if "int main(" in text]
    if lines := "".join(text for _, text in blocks if "int main(" not in text).splitlines(True):
        includes = "".join(line for line in lines if line.startswith("#include"))
        body = "".join(line for line in lines if not line.startswith("#include"))
        programs.append(("cpp", f"{includes}int main() {{\n{body}}}\n"))
    assert programs
    return [pytest.param(*each, id=f"{page}-{i}") for i, each in enumerate(programs)]


@pytest.mark.parametrize(
    "language, text", examples_on("docs/reference/cpp.md") + examples_on("docs/reference/c.md")
)
def test_an_example_prints_what_its_comments_say(ascjit, prefix, language, text):
    shutil.copytree(ROOT / "examples", ".", dirs_exist_ok=True)
    Path(f"example.{language}").write_text(text)
    compiler = ["gcc", "-std=c99", "-pedantic"] if language == "c" else ["g++", "-std=c++20"]
    package = "ascjit-acl" if "<acl/" in text else "ascjit"
    call(*compiler, *STRICT, f"example.{language}", *flags_of(package, prefix))
    assert call("./a.out").splitlines() == re.findall(r"// prints: (.*)", text)
