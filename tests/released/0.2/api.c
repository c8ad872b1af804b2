// The C interface of release 0.2. It includes that release's header, so it tests the ABI too.
// Runs in a copy of this folder.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ascjit_c.h"

#define CHECK(condition)                                                                      \
  if (!(condition)) {                                                                         \
    fprintf(stderr, "api.c:%d: failed: %s\n%s\n", __LINE__, #condition, ascjit_last_error()); \
    exit(1);                                                                                  \
  }
#define OK(call) CHECK((call) == ASCJIT_OK)

static void count_overflows(void* user, const ascjit_diagnostic* note) {
  *(int*)user += strcmp(note->check, "overflow") == 0;
}

static void add_ten(void* user) { *(float*)user += 10; }

static void streaming(const ascjit_kernel* kernel, const ascjit_arg* args, size_t count, float* y) {
  ascjit_stream *first, *second;
  ascjit_event *start, *end;
  double seconds = -1;

  OK(ascjit_stream_create(&first));
  OK(ascjit_stream_create(&second));
  OK(ascjit_stream_launch(first, kernel, 1, args, count));
  OK(ascjit_stream_record(first, &start));
  OK(ascjit_stream_wait(second, start));
  OK(ascjit_stream_enqueue(second, add_ten, y));
  OK(ascjit_stream_record(second, &end));
  OK(ascjit_event_elapsed(start, end, &seconds));
  CHECK(seconds >= 0);
  ascjit_event_destroy(start);
  ascjit_event_destroy(end);
  ascjit_stream_destroy(first);
  ascjit_stream_destroy(second);
}

static void binding(void) {
  const ascjit_tiling_member members[] = {{"count", ASCJIT_DTYPE_U32, 0},
                                          {"steps", ASCJIT_DTYPE_F32, 2}};
  const ascjit_compile_options options = {.size = sizeof options,
                                          .flags = ASCJIT_COMPILE_OPERATOR_KERNEL,
                                          .tiling = members,
                                          .tiling_count = 2,
                                          .tiling_name = "Mine"};
  const float x[2] = {2, 4};
  float y[2] = {0, 0};
  ascjit_engine* engine;
  ascjit_module* module;
  ascjit_kernel* kernel;
  ascjit_binder* binder;
  const ascjit_arg* args;
  size_t count;

  OK(ascjit_engine_create(NULL, &engine));
  OK(ascjit_compile_file(engine, "offset/op_kernel/offset.cpp", &options, &module));
  OK(ascjit_module_kernel(module, NULL, &kernel));
  CHECK(ascjit_kernel_parameter(kernel, 3)->bytes == 12);
  CHECK(strcmp(ascjit_kernel_field(kernel, 3, 1)->name, "steps") == 0);
  OK(ascjit_binder_create(kernel, &binder));
  OK(ascjit_binder_set(binder, "x", ascjit_const_buffer(x, sizeof x)));
  OK(ascjit_binder_set(binder, "y", ascjit_buffer(y, sizeof y)));
  CHECK(ascjit_binder_args(binder, &args, &count) == ASCJIT_ARGUMENT_ERROR);
  OK(ascjit_binder_set(binder, "workspace", ascjit_buffer(NULL, 0)));
  OK(ascjit_binder_set(binder, "tiling.count", ascjit_uint(2)));
  OK(ascjit_binder_set(binder, "tiling.steps[1]", ascjit_float(0.5)));
  OK(ascjit_binder_args(binder, &args, &count));
  streaming(kernel, args, count, y);
  CHECK(count == 4 && y[0] == 12 && y[1] == 4.5F);
  ascjit_binder_destroy(binder);
  ascjit_kernel_destroy(kernel);
  ascjit_module_destroy(module);
  ascjit_engine_destroy(engine);
}

static void checking(void) {
  const char* allow[] = {"overflow:plain.cpp:38"};
  int overflows = 0;
  const ascjit_engine_options options = {
      .size = sizeof options,
      .user = &overflows,
      .flags = ASCJIT_ENGINE_CHECK | ASCJIT_ENGINE_AS_DEVICE | ASCJIT_ENGINE_NO_AUTO_SPECIALIZE,
      .padding_bytes = -1,
      .allow = allow,
      .allow_count = 1,
      .on_note = count_overflows};
  const struct {
    uint32_t count;
    float terms[2];
  } line = {16, {3, 1}};
  const float x[16] = {0};
  float y[8];
  int32_t out;
  const ascjit_arg largest[] = {ascjit_buffer(&out, sizeof out), ascjit_int(INT32_MAX)};
  const ascjit_arg overrun[] = {ascjit_const_buffer(x, sizeof x), ascjit_buffer(y, sizeof y),
                                ascjit_struct(&line, sizeof line)};
  ascjit_engine* engine;
  ascjit_module *module, *refused;
  ascjit_kernel *successor, *affine;

  OK(ascjit_engine_create(&options, &engine));
  OK(ascjit_compile_file(engine, "kernels/plain.cpp", NULL, &module));
  OK(ascjit_module_kernel(module, "successor", &successor));
  OK(ascjit_module_kernel(module, "affine", &affine));
  OK(ascjit_launch(successor, 1, largest, 2));
  CHECK(overflows == 1);
  CHECK(ascjit_launch(affine, 1, overrun, 3) == ASCJIT_KERNEL_FAULT);
  CHECK(ascjit_last_diagnostic(0)->line == 31 &&
        ascjit_last_diagnostic(0)->severity == ASCJIT_SEVERITY_ERROR);
  CHECK(ascjit_compile(
            engine, "__global__ __aicore__ void k(__gm__ float* p, unsigned n) { *p = float(n); }",
            NULL, &refused) == ASCJIT_COMPILE_ERROR);
  ascjit_kernel_destroy(successor);
  ascjit_kernel_destroy(affine);
  ascjit_module_destroy(module);
  ascjit_engine_destroy(engine);
}

int main(void) {
  binding();
  checking();
  return 0;
}
