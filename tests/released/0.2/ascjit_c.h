#pragma once

// The C interface, for C99 and for other languages. It follows the C++ interface; see
// docs/reference/c.md.
//
// A function that can fail returns a status. On failure it sets its output handle to null. Handles
// may be used from several threads and destroyed in any order, because each keeps alive what it
// needs. Destroying a null handle does nothing. A getter's result lives as long as its handle, and
// is null past the end of a list. Later releases may add members at the end of the structs that the
// library returns.

#include <ascjit/export.h>
#include <stddef.h>
#include <stdint.h>

// NOLINTBEGIN(modernize-use-using, modernize-redundant-void-arg): this is C
#ifdef __cplusplus
extern "C" {
#endif

typedef struct ascjit_engine ascjit_engine;
typedef struct ascjit_module ascjit_module;
typedef struct ascjit_kernel ascjit_kernel;
typedef struct ascjit_binder ascjit_binder;
typedef struct ascjit_stream ascjit_stream;
typedef struct ascjit_event ascjit_event;

/// "MAJOR.MINOR.PATCH".
ASCJIT_API const char* ascjit_version(void);

typedef int32_t ascjit_dtype;
enum {
  ASCJIT_DTYPE_NONE = 0,
  ASCJIT_DTYPE_F16 = 1,
  ASCJIT_DTYPE_BF16 = 2,
  ASCJIT_DTYPE_F32 = 3,
  ASCJIT_DTYPE_F64 = 4,
  ASCJIT_DTYPE_I8 = 5,
  ASCJIT_DTYPE_U8 = 6,
  ASCJIT_DTYPE_I16 = 7,
  ASCJIT_DTYPE_U16 = 8,
  ASCJIT_DTYPE_I32 = 9,
  ASCJIT_DTYPE_U32 = 10,
  ASCJIT_DTYPE_I64 = 11,
  ASCJIT_DTYPE_U64 = 12,
  ASCJIT_DTYPE_BOOL = 13
};

// Errors

/// Later releases may add error codes.
typedef int32_t ascjit_status;
enum {
  ASCJIT_OK = 0,
  ASCJIT_USAGE_ERROR = 1,     ///< A wrong option, name or file, or a null pointer.
  ASCJIT_COMPILE_ERROR = 2,   ///< The source does not compile.
  ASCJIT_ARGUMENT_ERROR = 3,  ///< The arguments or the block count do not fit; nothing has run.
  ASCJIT_KERNEL_FAULT = 4,    ///< A block broke a rule of the device.
  ASCJIT_CHECK_ERROR = 5,     ///< The checker found errors.
  ASCJIT_KERNEL_TIMEOUT = 6,  ///< An isolated launch exceeded its time limit.
  ASCJIT_OUT_OF_MEMORY = 7,
  ASCJIT_INTERNAL_ERROR = 8
};

enum { ASCJIT_SEVERITY_NOTE = 0, ASCJIT_SEVERITY_WARNING = 1, ASCJIT_SEVERITY_ERROR = 2 };

/// One finding, from the compiler or from a running kernel. No string is null.
typedef struct ascjit_diagnostic {
  const char* text;  ///< The full text with source line and notes, ready to print.
  const char* message;
  const char* file;
  const char* check;  ///< The checker's name for this kind of finding; else empty.
  uint32_t line;      ///< From 1; 0 if unknown.
  uint32_t column;
  int32_t severity;
} ascjit_diagnostic;

/// "ok", "compile_error" and so on; "unknown" for any other number.
ASCJIT_API const char* ascjit_status_name(ascjit_status status);
/// The text of this thread's last failure, or "". Valid until its next failure.
ASCJIT_API const char* ascjit_last_error(void);
/// The diagnostics of that failure. A failure with no source location has none.
ASCJIT_API const ascjit_diagnostic* ascjit_last_diagnostic(size_t index);

// Options. Zero is every member's default. Set `size` to the struct's sizeof, so that later
// releases can add members. The library copies the data that members point to. A null options
// pointer selects all defaults.

/// Turns a cache off.
enum { ASCJIT_NO_CACHE = -1 };

typedef struct ascjit_engine_options {
  size_t size;
  size_t threads;   ///< Including the caller. Default: one for each CPU.
  const char* isa;  ///< "baseline", "sse2", "avx2", "avx512" or "neon". Default: the CPU's best.
  const char* soc;  ///< The modelled chip.
  const char* cache_dir;
  int64_t disk_cache_bytes;
  int64_t memory_cache_modules;
  /// Receives what a launch printed, on the launching thread. Default: standard output.
  void (*on_print)(void* user, const char* text, size_t bytes);
  /// Receives a launch's warnings, on the launching thread. Default: they are dropped.
  void (*on_warning)(void* user, const ascjit_diagnostic* warning);
  /// The host's own parallel loop. It must call `task(context, i)` once for each i below `count`,
  /// in any order and on any threads, and return when all calls have.
  void (*parallel_for)(void* user, uint32_t count, void (*task)(void* context, uint32_t index),
                       void* context);
  void* user;  ///< Passed to the callbacks.
  uint64_t flags;
  double timeout_seconds;  ///< For each isolated compile and launch. Default: none.
  /// Bytes past the end of a global buffer that may be accessed without a fault. Default: 64.
  /// Negative: none.
  int64_t padding_bytes;
  const char* const* allow;  ///< The checker's findings to waive: "CHECK[:FILE[:LINE]]".
  size_t allow_count;
  /// Receives a checked launch's waived findings. Notes with an empty `check` say what could not be
  /// checked.
  void (*on_note)(void* user, const ascjit_diagnostic* note);
} ascjit_engine_options;

/// An engine's flags.
enum {
  ASCJIT_ENGINE_CHECK = 1,         ///< Launches run under the checker.
  ASCJIT_ENGINE_NO_AUTO_SYNC = 4,  ///< The checker assumes only explicit synchronisation.
  ASCJIT_ENGINE_NON_FINITE = 8,    ///< The checker reports the first NaN or infinity as an error.
  ASCJIT_ENGINE_ISOLATE = 2,       ///< Compiles and launches run in a child process.
  /// Hot kernels are not recompiled for the sizes of their launches.
  ASCJIT_ENGINE_NO_AUTO_SPECIALIZE = 16,
  ASCJIT_ENGINE_AS_DEVICE = 32  ///< Behaves like the device and its compiler.
};

/// An in-memory header.
typedef struct ascjit_header {
  const char* name;  ///< The name used in #include.
  const char* text;
} ascjit_header;

/// A member of a tiling struct. This struct never changes.
typedef struct ascjit_tiling_member {
  const char* name;
  ascjit_dtype dtype;
  size_t count;  ///< Elements of an array; 0 for a scalar.
} ascjit_tiling_member;

typedef struct ascjit_compile_options {
  size_t size;
  const char* name;            ///< The file name in diagnostics, for source given as a string.
  const char* const* defines;  ///< "NAME" or "NAME=VALUE".
  size_t define_count;
  const char* const* include_dirs;
  size_t include_dir_count;
  const ascjit_header* headers;
  size_t header_count;
  uint64_t tiling_key;
  uint64_t flags;
  /// The struct that GET_TILING_DATA reads, if the source names none.
  const ascjit_tiling_member* tiling;
  size_t tiling_count;
  const char* tiling_name;  ///< Default: "TilingData".
} ascjit_compile_options;

/// A compile's flags.
enum {
  ASCJIT_COMPILE_NO_FUSION = 1,        ///< Ops and copies run one by one. Results are the same.
  ASCJIT_COMPILE_DEBUG = 2,            ///< Gives the kernels' line tables to gdb and perf.
  ASCJIT_COMPILE_OPERATOR_KERNEL = 4,  ///< As in an operator project's build.
  ASCJIT_COMPILE_NO_OPTIMIZATION = 8   ///< Like DEBUG, and gdb can show every variable.
};

// Engines and modules

ASCJIT_API ascjit_status ascjit_engine_create(const ascjit_engine_options* options,
                                              ascjit_engine** engine);
ASCJIT_API void ascjit_engine_destroy(ascjit_engine* engine);

ASCJIT_API ascjit_status ascjit_compile(const ascjit_engine* engine, const char* source,
                                        const ascjit_compile_options* options,
                                        ascjit_module** module);
ASCJIT_API ascjit_status ascjit_compile_file(const ascjit_engine* engine, const char* path,
                                             const ascjit_compile_options* options,
                                             ascjit_module** module);
ASCJIT_API void ascjit_module_destroy(ascjit_module* module);

/// Lists of the non-template kernels, the kernel templates, and the compiler's warnings.
ASCJIT_API const char* ascjit_module_kernel_name(const ascjit_module* module, size_t index);
ASCJIT_API const char* ascjit_module_template_name(const ascjit_module* module, size_t index);
ASCJIT_API const ascjit_diagnostic* ascjit_module_warning(const ascjit_module* module,
                                                          size_t index);

/// Replaces the file atomically. Every later release can open it.
ASCJIT_API ascjit_status ascjit_module_save(const ascjit_module* module, const char* path);
/// The same bytes in memory, which the module owns.
ASCJIT_API ascjit_status ascjit_module_serialize(const ascjit_module* module, const void** data,
                                                 size_t* bytes);
/// A saved module is native code, so trust it as you would a shared library.
ASCJIT_API ascjit_status ascjit_module_load(const ascjit_engine* engine, const char* path,
                                            ascjit_module** module);
ASCJIT_API ascjit_status ascjit_module_deserialize(const ascjit_engine* engine, const void* data,
                                                   size_t bytes, ascjit_module** module);

// Kernels and their signatures

enum { ASCJIT_PARAMETER_BUFFER = 0, ASCJIT_PARAMETER_SCALAR = 1, ASCJIT_PARAMETER_STRUCT = 2 };

typedef struct ascjit_parameter {
  const char* name;
  const char* type;
  size_t bytes;  ///< Of the scalar or struct; for a buffer, of the struct it points to, else 0.
  int32_t kind;
  ascjit_dtype dtype;  ///< A scalar's type, or a typed pointer's element type.
} ascjit_parameter;

/// A number, or an array of numbers, inside a parameter's struct.
typedef struct ascjit_field {
  const char* name;  ///< The path from the outermost struct: "tiles[1].width".
  size_t offset;     ///< In bytes.
  size_t count;
  ascjit_dtype dtype;
} ascjit_field;

/// A template-id such as "add<half>" compiles that instance. A null name finds the only kernel.
ASCJIT_API ascjit_status ascjit_module_kernel(const ascjit_module* module, const char* name,
                                              ascjit_kernel** kernel);
/// The module that holds the kernel's code. A template instance or a specialisation has its own.
ASCJIT_API ascjit_status ascjit_kernel_module(const ascjit_kernel* kernel, ascjit_module** module);
ASCJIT_API void ascjit_kernel_destroy(ascjit_kernel* kernel);

ASCJIT_API const char* ascjit_kernel_name(const ascjit_kernel* kernel);
ASCJIT_API const ascjit_parameter* ascjit_kernel_parameter(const ascjit_kernel* kernel,
                                                           size_t index);
ASCJIT_API const ascjit_field* ascjit_kernel_field(const ascjit_kernel* kernel, size_t parameter,
                                                   size_t index);

// Launching

enum {
  ASCJIT_ARG_BUFFER = 1,
  ASCJIT_ARG_CONST_BUFFER = 2,
  ASCJIT_ARG_STRUCT = 3,
  ASCJIT_ARG_INT = 4,
  ASCJIT_ARG_UINT = 5,
  ASCJIT_ARG_FLOAT = 6
};

/// One argument: a number, or a borrowed view. This struct never changes.
typedef struct ascjit_arg {
  int32_t kind;
  ascjit_dtype dtype;  ///< Optional, for a buffer: it must match a typed pointer parameter.
  union {
    const void* data;
    int64_t i64;
    uint64_t u64;
    double f64;
  } value;
  size_t bytes;
} ascjit_arg;

/// Global memory. The kernel's copies are checked against `bytes`.
ASCJIT_API ascjit_arg ascjit_buffer(void* data, size_t bytes);
ASCJIT_API ascjit_arg ascjit_const_buffer(const void* data, size_t bytes);
/// Passed by value, or read through a pointer parameter.
ASCJIT_API ascjit_arg ascjit_struct(const void* data, size_t bytes);
/// A number converts to its parameter's type if it fits.
ASCJIT_API ascjit_arg ascjit_int(int64_t value);
ASCJIT_API ascjit_arg ascjit_uint(uint64_t value);
ASCJIT_API ascjit_arg ascjit_float(double value);

/// Runs `blocks` instances of the kernel, and returns when all have ended.
ASCJIT_API ascjit_status ascjit_launch(const ascjit_kernel* kernel, uint32_t blocks,
                                       const ascjit_arg* args, size_t count);

/// Compiles the kernel with constant values for the named parameters. The result takes the same
/// arguments, and rejects other values for those parameters.
ASCJIT_API ascjit_status ascjit_kernel_specialize(const ascjit_kernel* kernel,
                                                  const char* const* parameters,
                                                  const ascjit_arg* values, size_t count,
                                                  ascjit_kernel** specialized);

// A binder collects a launch's arguments by name. Use each from one thread at a time.

ASCJIT_API ascjit_status ascjit_binder_create(const ascjit_kernel* kernel, ascjit_binder** binder);
ASCJIT_API void ascjit_binder_destroy(ascjit_binder* binder);
/// `name` is a parameter name, or a field path such as "tiling.tiles[1].width". The value replaces
/// any earlier one. Numbers and structs are copied, and buffers are borrowed. An array field also
/// accepts a buffer with a dtype. Fields that are never set are zero.
ASCJIT_API ascjit_status ascjit_binder_set(ascjit_binder* binder, const char* name,
                                           ascjit_arg value);
/// The list for ascjit_launch or ascjit_stream_launch, valid until the binder's next call.
/// Fails if a parameter has no value.
ASCJIT_API ascjit_status ascjit_binder_args(ascjit_binder* binder, const ascjit_arg** args,
                                            size_t* count);

// Streams and events. A stream's work runs in order, on a thread of its own. After a failure it
// skips its work, until ascjit_stream_synchronize returns that failure.

ASCJIT_API ascjit_status ascjit_stream_create(ascjit_stream** stream);
/// Waits for the work. A failure that was not reported is dropped.
ASCJIT_API void ascjit_stream_destroy(ascjit_stream* stream);
/// Returns at once. Numbers and structs are copied; buffers are borrowed until the launch has
/// ended.
ASCJIT_API ascjit_status ascjit_stream_launch(const ascjit_stream* stream,
                                              const ascjit_kernel* kernel, uint32_t blocks,
                                              const ascjit_arg* args, size_t count);
/// Queues a call of `work`, which must not wait for this stream.
ASCJIT_API ascjit_status ascjit_stream_enqueue(const ascjit_stream* stream,
                                               void (*work)(void* user), void* user);
ASCJIT_API ascjit_status ascjit_stream_synchronize(const ascjit_stream* stream);

/// A new event: the point after all work queued so far.
ASCJIT_API ascjit_status ascjit_stream_record(const ascjit_stream* stream, ascjit_event** event);
/// Later work waits until the event is reached. The stream inherits the event's failure.
ASCJIT_API ascjit_status ascjit_stream_wait(const ascjit_stream* stream, const ascjit_event* event);
ASCJIT_API void ascjit_event_destroy(ascjit_event* event);
/// Sets `reached` to 1 if the event is reached within `seconds`, which may be 0; else to 0.
ASCJIT_API ascjit_status ascjit_event_reached(const ascjit_event* event, double seconds,
                                              int* reached);
/// Waits for the event. Returns the stream's failure at that point, if any.
ASCJIT_API ascjit_status ascjit_event_synchronize(const ascjit_event* event);
/// Waits for both events, and gives the time between them on this CPU.
ASCJIT_API ascjit_status ascjit_event_elapsed(const ascjit_event* start, const ascjit_event* end,
                                              double* seconds);

// The vendor's acl and aclrtc calls. The library exports none of them by name, so it can share a
// process with the real runtime; the static library ascjit_acl defines the names through these.

typedef void (*ascjit_function)(void);

/// Finds our version of a call, such as "aclrtMalloc". Cast it to that call's type.
ASCJIT_API ascjit_status ascjit_acl_function(const char* name, ascjit_function* function);
/// Configures the engine that the acl calls use. Optional; must come before the first acl call.
ASCJIT_API ascjit_status ascjit_acl_configure(const ascjit_engine_options* options);
/// Only for the toolkit's libascendcl: finds a call that uses the process's one device, or null.
ASCJIT_API ascjit_function ascjit_linked_function(const char* name);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using, modernize-redundant-void-arg)
