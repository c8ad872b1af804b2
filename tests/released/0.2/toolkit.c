// Makes the calls of a program that was built with the toolkit of release 0.2. It includes none of
// ascjit's headers. Runs in a copy of this folder.
//
// Arguments: a toolkit's libascendcl.so, and the library of toolkit/package.c.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition)                                                 \
  if (!(condition)) {                                                    \
    fprintf(stderr, "toolkit.c:%d: failed: %s\n", __LINE__, #condition); \
    exit(1);                                                             \
  }
#define CALL(result, name, ...) ((result (*)(__VA_ARGS__))find(ascendcl, #name))

enum { host_to_device = 1, device_to_host = 2, acl_float = 0, format_nd = 2 };
enum { count = 8, bytes = count * sizeof(float) };

static void* ascendcl;

static void* find(void* library, const char* name) {
  void* found = dlsym(library, name);
  if (found == NULL) fprintf(stderr, "%s\n", dlerror());
  CHECK(found != NULL);
  return found;
}

static void* on_device(const float* values) {
  void* memory;
  CHECK(CALL(int, aclrtMalloc, void**, size_t, int)(&memory, bytes, 0) == 0);
  CHECK(CALL(int, aclrtMemcpy, void*, size_t, const void*, size_t, int)(
            memory, bytes, values, bytes, host_to_device) == 0);
  return memory;
}

static void fetch(float* values, const void* memory) {
  CHECK(CALL(int, aclrtSynchronizeDevice, void)() == 0);
  CHECK(CALL(int, aclrtMemcpy, void*, size_t, const void*, size_t, int)(
            values, bytes, memory, bytes, device_to_host) == 0);
}

// Only their addresses matter.
static const char affine, successor;
static const void* const stubs[] = {&affine, &successor};

static void add_image(void) {
  static char image[1 << 16];
  FILE* file = fopen("saved/plain.ascjit", "rb");
  size_t size;
  CHECK(file != NULL);
  size = fread(image, 1, sizeof image, file);
  fclose(file);
  CALL(void, __ascjit_host_add_image, const void* const*, const char*, const char*, uint64_t,
       const char*)(stubs, "affine\nsuccessor\n", image, size, "Ascend910B1");
}

static void launch_kernel(void* x, void* y) {
  struct {
    uint32_t count;
    float terms[2];
  } line = {count, {3, 1}};
  const void* const args[] = {&x, &y, &line, NULL};
  float result[count];

  // As aclrtlaunch_affine does.
  CHECK(CALL(uint32_t, __ascjit_host_launch, const void*, const void* const*, uint32_t, void*)(
            &affine, args, 1, NULL) == 0);
  fetch(result, y);
  for (int i = 0; i < count; ++i) CHECK(result[i] == 3 * i + 1);

  // As affine<<<1, nullptr, nullptr>>> does.
  line.terms[0] = 5;
  CALL(void, __ascjit_host_call, const void*, const void* const*)(&affine, args);
  CALL(void, __ascjit_host_submit, uint32_t, const void*, const void*)(1, NULL, NULL);
  fetch(result, y);
  for (int i = 0; i < count; ++i) CHECK(result[i] == 5 * i + 1);
}

static void* tensor_of(void* memory) {
  const int64_t length = count;
  return CALL(void*, aclCreateTensor, const int64_t*, uint64_t, int, const int64_t*, int64_t, int,
              const int64_t*, uint64_t,
              void*)(&length, 1, acl_float, NULL, 0, format_nd, &length, 1, memory);
}

// As aclnnOffsetGetWorkspaceSize and aclnnOffset do.
static void run_operator(const char* name, void* x, void* y) {
  const double step = 0.5;
  const void* const args[] = {tensor_of(x), &step, tensor_of(y), NULL};
  uint64_t workspace_bytes = 1;
  void* executor;
  float result[count];

  CHECK(CALL(int32_t, __ascjit_host_aclnn_plan, const char*, const void* const*, uint64_t*, void**)(
            name, args, &workspace_bytes, &executor) == 0);
  CHECK(workspace_bytes == 0);
  CHECK(CALL(int32_t, __ascjit_host_aclnn_launch, const char*, void*, uint64_t, void*, void*)(
            name, NULL, 0, executor, NULL) == 0);
  fetch(result, y);
  for (int i = 0; i < count; ++i) CHECK(result[i] == (i % 2 == 0 ? i + step : i - step));
  CHECK(CALL(int32_t, aclDestroyTensor, const void*)(args[0]) == 0);
  CHECK(CALL(int32_t, aclDestroyTensor, const void*)(args[2]) == 0);
}

int main(int argc, char** argv) {
  const float values[count] = {0, 1, 2, 3, 4, 5, 6, 7};
  void *package, *x, *y;

  CHECK(argc == 3);
  ascendcl = dlopen(argv[1], RTLD_NOW);
  package = dlopen(argv[2], RTLD_NOW);
  CHECK(ascendcl != NULL && package != NULL);
  add_image();
  CHECK(CALL(int, aclInit, const char*)(NULL) == 0);
  CHECK(CALL(int, aclrtSetDevice, int32_t)(0) == 0);
  x = on_device(values);
  y = on_device(values);
  launch_kernel(x, y);
  run_operator(find(package, "operator_name"), x, y);
  CHECK(CALL(int, aclrtFree, void*)(x) == 0 && CALL(int, aclrtFree, void*)(y) == 0);
  CHECK(CALL(int, aclFinalize, void)() == 0);
  CALL(void, __ascjit_host_remove_image, const void* const*)(stubs);
  return 0;
}
