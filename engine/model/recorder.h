#pragma once

// Makes the Recording of a launch whose blocks all run on one thread.

#include <intrinsics/abi/call_info.h>

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "engine/model/dependencies.h"
#include "engine/model/recording.h"
#include "intrinsics/runtime/core.h"
#include "intrinsics/runtime/operation.h"

namespace ascjit::model {

/// Each event is at the core's current site. See Step for their meanings.
class Recorder {
 public:
  /// These bound the memory to about 200 MB.
  static constexpr std::size_t most_works = 1'000'000;
  static constexpr std::size_t most_steps = 4'000'000;

  explicit Recorder(const runtime::Job& job)
      : recording_{job.chip, job.type, job.cores, job.blocks} {}

  void begin_block(const runtime::Core& core);
  void end_block(const runtime::Core& core);
  /// `count` buffers of one queue. Their memory may have been another queue's.
  void add_buffers(const runtime::Core& core, abi::Address begin, std::uint32_t count,
                   std::uint32_t bytes);
  /// `polls`: it is a read in a loop that waits for another core, and takes no time of its own.
  /// Returns what it costs.
  Work call(const runtime::Core& core, abi::Call id, Pipe pipe, const runtime::Operation& call,
            bool polls);
  /// The number, among those of its core, of the work that holds the last call.
  std::uint32_t latest_work(const runtime::Core& core) const;

  Signal signal(const runtime::Core& core, Pipe pipe);
  Signal arrive(const runtime::Core& core, Pipe pipe, Signal others);
  /// `buffer`: the wait is to refill the buffer with this number, which the caller chooses.
  void wait(const runtime::Core& core, Pipe pipe, Signal signal,
            std::optional<std::uint32_t> buffer = std::nullopt);
  void order(const runtime::Core& core, Pipe from, Pipe to);

  /// Ends the recording, and adds the contention between cores.
  const Recording& finish();

 private:
  struct Block {
    std::uint32_t position = 0;
    std::uint32_t works = 0;
    std::optional<Work> accesses{};  ///< The open run, which may still grow.
    std::vector<Extent> extents{};   ///< For that run, or for the current call.
    Dependencies dependencies{};
    std::uint32_t before_barrier = 0;  ///< The number of works at the last barrier.
    std::array<Dependencies::Latest, abi::pipe_count> needed{};  ///< By the pipe that has waited.
    abi::Site stall = abi::here;
    std::vector<Extent> double_buffers{};
    std::map<std::uint32_t, Signal> reused{};  ///< The last that was waited for, by buffer.
    std::vector<bool> sites{};                 ///< The sites that it has used.
    std::array<Work, abi::pipe_count> sums{};  ///< Totals of the calls past the limit.
  };

  bool is_full() const;
  /// The core's block, with all that it has done so far recorded.
  Block& flush(const runtime::Core& core);
  void append(const Block& block, const Step& step);
  void count(Block& block, abi::Site site, const runtime::Operation& call);
  void join_accesses(Block& block, const Work& work, const runtime::Operand& operand);
  void end_accesses(Block& block);
  void add_work(Block& block, const Work& work);
  void append_work(Block& block, const Work& work);
  void close(Block& block);

  Recording recording_;
  std::map<std::uint32_t, Block> blocks_;  ///< The running blocks, by position.
  std::uint32_t current_ = 0;              ///< The position that the last step was for.
  Signal signals_ = 0;
  std::unordered_map<std::uint64_t, std::uint64_t> touched_;  ///< Bytes, by the buffer's address.
};

}  // namespace ascjit::model
