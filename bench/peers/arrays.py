"""Runs the suite's operations in NumPy or PyTorch for the C++ driver.

The first line printed is the library's version, or is empty if it is not installed. Requests are
lines on standard input:

    load OPERATION ITEM_BYTES X_COUNT Y_COUNT ROW_WIDTH THREADS SCALAR
                 followed by the bytes of x and y; answered by an empty line
    time RUNS    answered by the seconds that so many runs took
    result       answered by the bytes of the last run's result

Outputs and temporaries are allocated beforehand wherever the library allows it.
"""

import importlib
import sys
import time
from collections.abc import Callable
from typing import Any

# The libraries are optional and imported by name, so their arrays have no static type.
Array = Any
Operations = dict[str, Callable[[], Array]]


def numpy_operations(np: Any, arrays: list[Array], scalar: float) -> Operations:
    x, y, z, wide = arrays

    def divide_x_by_one_plus_exp_z() -> Array:
        np.exp(z, out=z)
        np.add(z, 1, out=z)
        return np.divide(x, z, out=z)

    def swiglu() -> Array:
        np.negative(x, out=z)
        return np.multiply(divide_x_by_one_plus_exp_z(), y, out=z)

    def gelu() -> Array:
        np.square(x, out=z)
        np.multiply(z, -1.5957691 * 0.044715, out=z)
        np.add(z, -1.5957691, out=z)
        np.multiply(z, x, out=z)
        return divide_x_by_one_plus_exp_z()

    def cast_chain() -> Array:
        np.multiply(x, scalar, out=wide, dtype=np.float32)
        return np.add(wide, 1, out=z)

    def softmax() -> Array:
        np.subtract(x, x.max(axis=1, keepdims=True), out=z)
        np.exp(z, out=z)
        return np.multiply(z, 1 / z.sum(axis=1, keepdims=True), out=z)

    def rms_norm() -> Array:
        scale = 1 / np.sqrt(np.einsum("ij,ij->i", x, x) / x.shape[1] + scalar)
        return np.multiply(np.multiply(x, scale[:, None], out=z), y, out=z)

    return {
        "add_f16": lambda: np.add(x, y, out=z),
        "add_f32": lambda: np.add(x, y, out=z),
        "axpy": lambda: np.add(np.multiply(x, scalar, out=z), y, out=z),
        "swiglu": swiglu,
        "gelu": gelu,
        "cast_chain": cast_chain,
        "softmax": softmax,
        "rms_norm": rms_norm,
        "sum": x.sum,
    }


def torch_operations(torch: Any, arrays: list[Array], scalar: float) -> Operations:
    x, y, z, wide = arrays
    one = torch.ones(())
    aten = torch.ops.aten

    def rms_norm() -> Array:
        # Faster than torch.rms_norm, which allocates several temporaries on a CPU.
        norm = torch.linalg.vector_norm(x, dim=1, keepdim=True)
        scale = norm.square_().div_(x.shape[1]).add_(scalar).rsqrt_()
        return torch.mul(x, scale, out=z).mul_(y)

    return {
        "add_f16": lambda: torch.add(x, y, out=z),
        "add_f32": lambda: torch.add(x, y, out=z),
        "axpy": lambda: torch.add(y, x, alpha=scalar, out=z),
        "swiglu": lambda: aten.silu.out(x, out=z).mul_(y),
        "gelu": lambda: aten.gelu.out(x, approximate="tanh", out=z),
        "cast_chain": lambda: z.copy_(torch.add(one, wide.copy_(x), alpha=scalar, out=wide)),
        "softmax": lambda: torch.softmax(x, 1, out=z),
        "layer_norm": lambda: torch.layer_norm(x, y.shape, y, y, scalar),
        "rms_norm": rms_norm,
        "sum": x.sum,
    }


def allocate(np: Any, count: int, dtype: Any) -> Array:
    """Aligned to a cache line, like the driver's buffers. NumPy asks for huge pages itself."""
    size = count * np.dtype(dtype).itemsize
    room = np.empty(size + 64, np.uint8)
    start = -room.ctypes.data % 64
    return room[start : start + size].view(dtype)


def load(np: Any, torch: Any, words: list[str]) -> Callable[[], Array]:
    """Reads the inputs of a `load` request. `torch` is None for NumPy."""
    item_bytes, x_count, y_count, width, threads = map(int, words[1:6])
    scalar = float.fromhex(words[6])

    def read(count: int) -> Array:
        data = allocate(np, count, f"f{item_bytes}")
        data[:] = np.frombuffer(sys.stdin.buffer.read(data.nbytes), data.dtype)
        return data

    x = read(x_count)
    y = read(y_count)
    z = allocate(np, x_count, x.dtype)
    wide = allocate(np, x_count, np.float32)
    if width:
        x, z = x.reshape(-1, width), z.reshape(-1, width)
    if torch is None:
        return numpy_operations(np, [x, y, z, wide], scalar)[words[0]]
    torch.set_num_threads(threads)
    return torch_operations(torch, [torch.from_numpy(a) for a in (x, y, z, wide)], scalar)[words[0]]


def main(library: str) -> None:
    try:
        np = importlib.import_module("numpy")
        torch = importlib.import_module("torch") if library == "PyTorch" else None
    except ImportError:
        print()
        return
    print((torch or np).__version__, flush=True)

    result = None
    for line in sys.stdin.buffer:
        request, *words = line.decode().split()
        if request == "load":
            operation = load(np, torch, words)
            print()
        elif request == "time":
            runs = range(int(words[0]))
            start = time.perf_counter()
            for _ in runs:
                result = operation()
            print(time.perf_counter() - start)
        else:
            sys.stdout.buffer.write(np.ascontiguousarray(result).data)
        sys.stdout.flush()


if __name__ == "__main__":
    main(sys.argv[1])
