import re
import shutil
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples/scale_add"
PROJECT = ROOT / "tests/operator/project"
PROBE = f"op {PROJECT} --operator Probe --zeros x=f16:4 --attr count=3"

CALLER = """
#include <cstdio>
#include "acl/acl.h"
#include "aclnn_scale_add.h"

int main() {
  aclrtSetDevice(0);
  const int64_t shape[] = {2, 2}, backwards[] = {-2, 1};
  float values[] = {1, 2, 3, 4};
  void *x, *z, *workspace;
  aclrtMalloc(&x, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc(&z, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(x, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE);
  const auto tensor = [&](void* data, aclDataType type, const int64_t* strides = nullptr) {
    return aclCreateTensor(shape, 2, type, strides, 0, ACL_FORMAT_ND, shape, 2, data);
  };
  uint64_t bytes = 0;
  aclOpExecutor* executor = nullptr;
  for (aclTensor* input : {(aclTensor*)nullptr, tensor(x, ACL_INT32),
                           tensor(x, ACL_FLOAT, backwards), tensor(x, ACL_FLOAT)}) {
    aclTensor* output = tensor(z, ACL_FLOAT);
    printf("%d ", aclnnScaleAddGetWorkspaceSize(input, nullptr, 1.5, output, &bytes, &executor));
    aclDestroyTensor(input);
    aclDestroyTensor(output);
  }
  aclrtMalloc(&workspace, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  for (void* given : {(void*)nullptr, workspace, workspace}) {
    printf("%d ", aclnnScaleAdd(given, bytes, executor, nullptr));
  }
  aclrtSynchronizeStream(nullptr);
  aclrtMemcpy(values, sizeof values, z, sizeof values, ACL_MEMCPY_DEVICE_TO_HOST);
  for (float value : values) printf("%g ", value);
}
"""

BARE = """
#include "kernel_operator.h"
struct First { int16_t a; };
struct Second { float b; };

extern "C" __global__ __aicore__ void bare(GM_ADDR tiling) {
#ifdef STRUCTS
  if (TILING_KEY_IS(0)) {
    GET_TILING_DATA_WITH_STRUCT(First, t, tiling);
    AscendC::printf("%d", t.a);
  } else {
    GET_TILING_DATA_WITH_STRUCT(Second, t, tiling);
    AscendC::printf("%g", t.b);
  }
#else
  GET_TILING_DATA(t, tiling);
  AscendC::printf("%u %d %g %d %d", t.n, t.list[1], t.scale, t.small, (int)sizeof t.small);
#endif
}
"""


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_the_example_matches_numpy(ascjit, dtype):
    x, y = np.random.default_rng(1).uniform(-1, 1, (2, 100, 999)).astype(dtype)
    np.save("x.npy", x)
    np.save("y.npy", y)
    ascjit(f"op {EXAMPLE} --in x=x.npy --in y=y.npy --attr alpha=0.5 --out z=z.npy")
    np.testing.assert_array_equal(np.load("z.npy"), dtype(0.5) * x + y, strict=True)


def test_run_takes_a_project_too(ascjit):
    np.save("x.npy", np.float32([1, 2]))
    ascjit(f"run {EXAMPLE} --in x=x.npy --attr alpha=3 --out z=z.npy")
    assert list(np.load("z.npy")) == [3, 6]


def test_a_new_shape_in_a_new_process_compiles_nothing(ascjit):
    ascjit(f"op {EXAMPLE} --random x=f32:8")
    entries = ascjit.json("cache info")["cache"]["entries"]
    document = ascjit.json(f"op {EXAMPLE} --random x=f32:3x8192")
    assert (document["origin"], document["launch"]["blocks"]) == ("disk_cache", 3)
    assert document["tiling"] == {"key": 0, "bytes": 16, "workspace_bytes": 16 << 20}
    assert ascjit.json("cache info")["cache"]["entries"] == entries


def test_attributes_are_read_by_their_types_and_the_chip_is_modelled(ascjit):
    ascjit(
        f"{PROBE} --attr sizes=[1,-2,3] --attr fancy=true --attr scale=1.5 --soc Ascend910B3"
        " --out seen=seen.npy"
    )
    assert list(np.load("seen.npy")[:8]) == [3, 1, 1, 1, -2, 3, 15, 40]


def test_out_or_expect_gives_a_shape_that_is_not_inferred(ascjit):
    np.save("a.npy", np.float32([1, 2]))
    np.float32([26, 28]).tofile("sum.bin")
    line = f"op {PROJECT} --operator ListSum --in terms=a.npy --in terms=a.npy"
    assert "--out sum=FILE:f32:SHAPE" in ascjit.refusal(line + " --out sum=s.npy")
    ascjit(line + " --out sum=s.npy:f32:2")
    assert list(np.load("s.npy")) == [26, 28]
    assert ascjit.json(line + " --expect sum=sum.bin")["comparisons"][0]["elements"] == 2


@pytest.mark.parametrize(
    "more, words",
    [
        ("--zeros w=f16:4", "has no input or output 'w'"),
        ("--attr cont=1", "has no attribute 'cont'"),
        ("--attr scale=big", "--attr scale=big"),
        ("--attr action=fail", "tiling function returned GRAPH_FAILED"),
        ("--attr action=fail", "probe:1: error: told to fail"),
        ("--blocks 2", "--blocks is not for operator projects"),
        (f"--in extra={__file__}", "needs the type of the raw file for 'extra'"),
    ],
)
def test_wrong_usage_is_named(ascjit, more, words):
    assert words in ascjit.refusal(f"{PROBE} {more}")


@pytest.mark.parametrize("action, words", [("crash", "Probe crashed"), ("throw", "out_of_range")])
def test_a_tiling_function_that_dies_is_a_fault(ascjit, action, words):
    assert words in ascjit(f"{PROBE} --attr action={action}", status=4).err


def test_assert_is_checked_only_in_a_debug_build(ascjit):
    ascjit(PROBE)
    assert "GetBlockNum() == 2" in ascjit(PROBE + " -DASCENDC_CPU_DEBUG", status=4).err


def test_a_tree_of_projects_shares_its_kernel_headers(ascjit):
    shutil.copytree(EXAMPLE, "tree/scale")
    Path("tree/common/op_kernel").mkdir(parents=True)
    Path("tree/scale/op_kernel/scale_add.cpp").rename("tree/common/op_kernel/body.h")
    Path("tree/scale/op_kernel/scale_add.cpp").write_text('#include "body.h"')
    assert ascjit.json("op tree --random x=f32:8")["launch"]["kernel"] == "scale_add"


def test_bench_and_compile_take_a_project(ascjit):
    document = ascjit.json(f"bench {EXAMPLE} --random x=f32:16384 --seconds 0.01 --quick")
    case = document["bench"]["cases"][0]
    assert (case["blocks"], case["bytes"]) == (2, 2 * 4 * 16384)
    assert "operator ScaleAdd(x: f16|f32, y?: f16|f32" in ascjit(f"compile {EXAMPLE}").out


def test_a_program_calls_an_operator_through_aclnn(ascjit):
    Path("main.cpp").write_text("#include <initializer_list>" + CALLER)
    done = ascjit(f"exec main.cpp --op {EXAMPLE}")
    assert done.out == "161001 161002 161002 0 161002 0 161002 1.5 3 4.5 6 "
    assert "does not take i32 for input 'x'" in done.err


def test_set_makes_up_a_tiling_struct(ascjit):
    Path("bare.cpp").write_text(BARE)
    fields = ["n=7", "list=1,-2", "scale=0.5", "small=3:u8"]
    done = ascjit("run bare.cpp " + " ".join(f"--set tiling.{field}" for field in fields))
    assert done.out == "7 -2 0.5 3 1"
    assert "has no tiling struct" in ascjit("compile bare.cpp", status=3).err


def test_set_fills_the_struct_that_the_key_reads(ascjit):
    Path("bare.cpp").write_text(BARE)
    assert ascjit("run bare.cpp -DSTRUCTS --set tiling.a=-4").out == "-4"
    assert ascjit("run bare.cpp -DSTRUCTS --tiling-key 1 --set tiling.b=2").out == "2"


@pytest.mark.parametrize(
    "text",
    [
        '#include "bare.h"',
        "// GET_TILING_DATA(name, pointer) needs no REGISTER_TILING_DEFAULT(type) here.\n" + BARE,
        '#include "helper.h"\n__global__ __aicore__ void k(GM_ADDR tiling) { Op().Init(tiling); }',
    ],
)
def test_set_finds_the_tiling_data_wherever_it_is_read(ascjit, text):
    Path("bare.h").write_text(BARE)
    Path("helper.h").write_text("""
        #include "kernel_operator.h"
        struct Op {
          void Init(GM_ADDR raw) { GET_TILING_DATA(data, raw); Show(data); }
          void Show(const TilingData& t) {
            AscendC::printf("%u %d %g %d 1", t.n, t.list[1], t.scale, t.small);
          }
        };""")
    Path("k.cpp").write_text(text)
    fields = "--set tiling.list=1,-2 --set tiling.scale=0.5 --set tiling.small=3:u8"
    assert ascjit(f"run k.cpp --set tiling.n=5 {fields}").out == "5 -2 0.5 3 1"
    again = ascjit.json(f"run k.cpp --set tiling.n=6 {fields}")
    assert (again["printed"], again["origin"]) == ("6 -2 0.5 3 1", "disk_cache")


def test_set_tells_tiling_data_from_other_structs(ascjit):
    Path("k.cpp").write_text("""
        #include "kernel_operator.h"
        struct Own { int n; };
        __global__ __aicore__ void k(Own a, GM_ADDR b) {
          GET_TILING_DATA(t, b);
          AscendC::printf("%d %g", a.n, t.n);
        }""")
    for _ in ("compiled", "cached"):
        assert ascjit("run k.cpp --set a.n=1 --set b.n=2.5").out == "1 2.5"
    assert "no parameter 'c'" in ascjit.refusal("run k.cpp --set c.n=2.5")
    assert "no member named 'n'" in ascjit("run k.cpp --set b.m=1", status=3).err
    assert "a plain name" in ascjit.refusal("run k.cpp --set b.n[0]=1")


@pytest.mark.parametrize("other", ["p.a[0]=1", "p.a=1,2"])
def test_set_reports_the_fault_of_the_tiling_data(ascjit, other):
    Path("k.cpp").write_text("""
        #include "kernel_operator.h"
        struct P { int a[2]; };
        __global__ __aicore__ void k(P p, GM_ADDR t) {
          GET_TILING_DATA(d, t);
          AscendC::printf("%d", p.a[0] + d.n + d.m);
        }""")
    message = ascjit(f"run k.cpp --set {other} --set t.n=1", status=3).err
    assert "no member named 'm'" in message and "no member named 'n'" not in message
    assert "t.m[0]=1" in ascjit.refusal(f"run k.cpp --set {other} --set t.n=1 --set t.m[0]=1")


def test_set_makes_up_a_struct_beside_a_kernel_that_names_its_own(ascjit):
    Path("k.cpp").write_text("""
        #include "kernel_operator.h"
        struct Own { int q; };
        __global__ __aicore__ void own(GM_ADDR p) {
          REGISTER_TILING_DEFAULT(Own);
          GET_TILING_DATA(t, p);
        }
        __global__ __aicore__ void k(GM_ADDR p) {
          GET_TILING_DATA(t, p);
          AscendC::printf("%d", t.n);
        }""")
    assert ascjit("run k.cpp --kernel k --set p.n=5").out == "5"


def test_what_host_code_prints_goes_into_the_json(ascjit):
    shutil.copytree(EXAMPLE, "op")
    host = Path("op/op_host/scale_add.cpp")
    text, count = re.subn(
        r"TilingContext\* \w+\) \{", r'\g<0> std::cout << "tiling";', host.read_text()
    )
    assert count == 1
    host.write_text(f'#include <iostream>\n#include <cstdio>\nint loud = printf("load ");\n{text}')
    assert ascjit.json("op op --zeros x=f32:8")["printed"] == "load tiling"
    assert ascjit.json("compile op")["printed"] == "load "
    Path("main.cpp").write_text("int main() {}")
    assert ascjit.json("exec main.cpp --op op")["printed"] == "load "


def test_set_fills_the_tiling_data_of_a_saved_operator(ascjit):
    ascjit(f"compile {EXAMPLE} -o op.ascjit")
    np.save("x.npy", np.float16([1, 2]))
    ascjit(
        "run op.ascjit --in x=x.npy --set y=null --out z=z.npy:f16:2 --set workspace=null"
        " --set tiling.length=2 --set tiling.tile=16 --set tiling.alpha=3"
    )
    assert list(np.load("z.npy")) == [3, 6]


def test_operators_are_listed_from_tokens_and_not_from_text(ascjit):
    shutil.copytree(EXAMPLE, "op")
    with Path("op/op_host/scale_add.cpp").open("a") as file:
        file.write('auto a = R"(\nOP_ADD(Raw))";\nauto b = "\\" OP_ADD(Quoted)";\n')
    assert ascjit.json("op op --zeros x=f32:8")["operator"]["name"] == "ScaleAdd"


def test_op_says_what_the_tiling_function_chose(ascjit):
    line = f"op {EXAMPLE} --random x=f32:3x8192 --random y=f32:3x8192 --attr alpha=0.1"
    done = ascjit(line)
    assert done.out == ""
    assert done.err.splitlines() == [
        "tiling: 3 blocks, key 1, 16777216 bytes of workspace",
        "  length = 24576",
        "  tile = 8192",
        "  alpha = 0.1",
    ]
    fields = {"length": 24576, "tile": 8192, "alpha": float(np.float32(0.1))}
    assert ascjit.json(line)["tiling_fields"] == fields
