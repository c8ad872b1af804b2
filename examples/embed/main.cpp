// Compiles a kernel from a string, launches it on two std::vectors, and checks the result.
#include <ascjit/ascjit.h>

#include <exception>
#include <iostream>
#include <numeric>
#include <vector>

namespace {

constexpr const char* source = R"(
  #include "kernel_operator.h"
  using namespace AscendC;

  // y = factor * x, one row for each block.
  __global__ __aicore__ void scale(__gm__ float* x, __gm__ float* y, float factor, uint32_t width) {
    GlobalTensor<float> from, to;
    from.SetGlobalBuffer(x + GetBlockIdx() * width, width);
    to.SetGlobalBuffer(y + GetBlockIdx() * width, width);

    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    pipe.InitBuffer(in, 1, width * sizeof(float));
    pipe.InitBuffer(out, 1, width * sizeof(float));

    LocalTensor<float> row = in.AllocTensor<float>();
    DataCopy(row, from, width);
    in.EnQue(row);

    row = in.DeQue<float>();
    LocalTensor<float> scaled = out.AllocTensor<float>();
    Muls(scaled, row, factor, width);
    out.EnQue(scaled);
    in.FreeTensor(row);

    scaled = out.DeQue<float>();
    DataCopy(to, scaled, width);
    out.FreeTensor(scaled);
  }
)";

}  // namespace

int main() try {
  constexpr unsigned rows = 4;
  constexpr unsigned width = 256;
  std::vector<float> x(rows * width);
  std::vector<float> y(rows * width);
  std::iota(x.begin(), x.end(), 0.0F);

  const ascjit::Engine engine;
  const ascjit::Kernel scale = engine.compile(source).kernel("scale");
  scale.launch(rows, x, y, 2.5, width);

  std::size_t right = 0;
  for (std::size_t i = 0; i < x.size(); ++i) right += y[i] == 2.5F * x[i] ? 1 : 0;
  std::cout << right << " of " << y.size() << " elements are right\n";
  return right == y.size() ? 0 : 1;
} catch (const std::exception& error) {
  // An ascjit::Error's text names the kernel's line.
  std::cerr << error.what() << '\n';
  return 1;
}
