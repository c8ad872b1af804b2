import json
from pathlib import Path

PROGRAM = """
#include <cstdio>
#include <cstdlib>
#include "kernel_operator.h"
#include "acl/acl.h"

__global__ __aicore__ void check(int count) { assert(count > 1); }

int main(int argc, char** argv) {
  aclrtSetDevice(0);
  check<<<1, nullptr, nullptr>>>(argc);
  for (int i = 1; i < argc; ++i) printf("%s|", argv[i]);
  printf("%s", SOC_VERSION);
  if (argc == 1) return 0;
  if (*argv[1] == 'a') abort();
  if (*argv[1] == 'c') *(volatile int*)8 = 1;
  return atoi(argv[1]);
}
"""


def program():
    Path("main.asc").write_text(PROGRAM)
    return "main.asc"


def test_the_example_checks_its_result(ascjit):
    folder = ascjit.root / "examples/host"
    done = ascjit(f"exec {folder}/main.asc {folder}/square.asc --soc Ascend910B3 -- 0.5")
    assert (done.out, done.err) == ("32768 of 32768 results are right on Ascend910B3\n", "")


def test_arguments_and_the_exit_status_are_passed_on(ascjit):
    done = ascjit(f"exec {program()} -- 7 --json -- 'a b'", status=7)
    assert done.out == "7|--json|--|a b|Ascend910B1"


def test_json_holds_the_programs_output(ascjit):
    document = json.loads(ascjit(f"exec {program()} --json -- 7", status=7).out)
    assert (document["status"], document["exit_status"]) == ("program_failed", 7)
    assert document["printed"] == "7|Ascend910B1"


def test_a_fault_that_the_program_never_asks_about_is_reported_once(ascjit):
    err = ascjit(f"exec {program()}", status=4).err
    assert err.startswith("main.asc:7: error:")
    assert err.count("error:") == 1


def test_an_abort_and_a_crash_have_their_own_statuses(ascjit):
    assert "called abort" in ascjit(f"exec {program()} -- abort", status=134).err
    document = json.loads(ascjit(f"exec {program()} --json -- crash", status=4).out)
    assert "SIGSEGV" in document["error"]


def test_a_missing_or_repeated_file_is_refused(ascjit):
    assert "cannot read none.cpp" in ascjit.refusal("exec none.cpp")
    assert "given twice" in ascjit.refusal(f"exec {program()} ./main.asc")
