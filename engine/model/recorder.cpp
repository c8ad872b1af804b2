#include "engine/model/recorder.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "engine/model/contention.h"
#include "engine/model/pricing.h"

namespace ascjit::model {
namespace {

Extent extent_of(const runtime::Operand& operand) {
  return {operand.region, operand.start, operand.start + static_cast<std::int64_t>(operand.span),
          operand.writes};
}

}  // namespace

void Recorder::begin_block(const runtime::Core& core) {
  blocks_[current_ = core.position] = {core.position};
  recording_.steps.push_back({.kind = Step::Kind::begin,
                              .first = core.position,
                              .second = static_cast<std::uint32_t>(core.side)});
}

void Recorder::end_block(const runtime::Core& core) {
  close(blocks_[core.position]);
  blocks_.erase(core.position);
}

void Recorder::close(Block& block) {
  end_accesses(block);
  // The scalar pipe's goes last, so that the others do not wait for it.
  for (const Work& sum : std::views::reverse(block.sums)) {
    if (sum.run != 0) append_work(block, sum);
  }
  append(block, {Step::Kind::end});
}

void Recorder::add_buffers(const runtime::Core& core, abi::Address begin, std::uint32_t count,
                           std::uint32_t bytes) {
  std::vector<Extent>& buffers = blocks_[core.position].double_buffers;
  const Extent added{nullptr, begin, begin + std::int64_t{count} * bytes, true};
  std::erase_if(buffers, [&](const Extent& old) { return old.conflicts_with(added); });
  if (count > 1) buffers.push_back(added);
}

Work Recorder::call(const runtime::Core& core, abi::Call id, Pipe pipe,
                    const runtime::Operation& call, bool polls) {
  Block& block = blocks_[core.position];
  count(block, core.site, call);
  Work work = price(*recording_.chip, id, pipe, call);
  work.site = core.site;
  work.core = core.position;
  if (work.kind == Work::Kind::accesses) {
    if (polls) work.run = 0;
    join_accesses(block, work, call.last());
    return work;
  }
  end_accesses(block);
  for (const runtime::Operand& operand : call.operands) block.extents.push_back(extent_of(operand));
  if (const runtime::Operand* result = call.result(); result != nullptr && pipe == Pipe::mte2) {
    work.stall = block.stall;
    work.is_double_buffered = std::ranges::any_of(block.double_buffers, [&](const Extent& buffers) {
      return buffers.conflicts_with(extent_of(*result));
    });
  }
  add_work(block, work);
  return work;
}

std::uint32_t Recorder::latest_work(const runtime::Core& core) const {
  const Block& block = blocks_.at(core.position);
  // Scalar accesses are appended only when no more can join them.
  return block.accesses ? block.works : block.works - 1;
}

void Recorder::count(Block& block, abi::Site site, const runtime::Operation& call) {
  for (const runtime::Operand& operand : call.operands) {
    if (!operand.is_global()) continue;
    std::uint64_t& touched = touched_[operand.region->begin];
    touched = std::min(touched + touched_bytes(call, operand), operand.region->readable);
  }
  if (site == abi::here) return;
  if (site >= recording_.uses.size()) recording_.uses.resize(site + 1);
  if (site >= block.sites.size()) block.sites.resize(site + 1);
  ++recording_.uses[site].calls;
  if (!block.sites[site]) ++recording_.uses[site].cores;
  block.sites[site] = true;
}

void Recorder::join_accesses(Block& block, const Work& work, const runtime::Operand& operand) {
  if (block.accesses && block.accesses->pipe != work.pipe) end_accesses(block);
  if (block.accesses) {
    Work& all = *block.accesses;
    all.run += work.run;
    all.bytes += work.bytes;
    // They are attributed to a loop's line, not to a line just before the loop.
    const auto calls = [&](abi::Site site) {
      return site != abi::here ? recording_.uses[site].calls : 0;
    };
    if (work.run != 0 && calls(work.site) > 2 * calls(all.site)) all.site = work.site;
  } else {
    block.accesses = work;
  }
  const Extent added = extent_of(operand);
  const auto like = std::ranges::find_if(block.extents, [&](const Extent& extent) {
    return extent.region == added.region && extent.writes == added.writes;
  });
  if (like == block.extents.end()) return block.extents.push_back(added);
  like->begin = std::min(like->begin, added.begin);
  like->end = std::max(like->end, added.end);
}

void Recorder::end_accesses(Block& block) {
  if (block.accesses) add_work(block, *block.accesses);
  block.accesses.reset();
}

void Recorder::add_work(Block& block, const Work& work) {
  const int own = index_of(work.pipe);
  if (is_full()) {
    Work& sum = block.sums[own];
    sum.pipe = work.pipe;
    sum.core = work.core;
    sum.run += work.cycles();
    block.sums[index_of(Pipe::scalar)].core = work.core;
    block.sums[index_of(Pipe::scalar)].run += work.issue;
    sum.traffic += work.traffic;
    sum.bytes += work.bytes;
    ++recording_.summed;
  } else {
    const Dependencies::Latest latest =
        block.dependencies.add(recording_.works.size(), work.pipe, block.extents);
    for (int other = 0; other < abi::pipe_count; ++other) {
      std::uint32_t& needed = block.needed[own][other];
      if (other == own || latest[other] <= needed || latest[other] > block.before_barrier) continue;
      needed = latest[other];
      append(block, {Step::Kind::need, work.pipe, work.site, needed - 1});
    }
    append_work(block, work);
  }
  block.extents.clear();
}

void Recorder::append_work(Block& block, const Work& work) {
  ++block.works;
  const auto index = static_cast<std::uint32_t>(recording_.works.size());
  append(block, {Step::Kind::work, work.pipe, work.site, index});
  recording_.works.push_back(work);
}

Signal Recorder::signal(const runtime::Core& core, Pipe pipe) {
  const Block& block = flush(core);
  if (is_full()) return 0;
  append(block, {Step::Kind::signal, pipe, core.site});
  return ++signals_;
}

Signal Recorder::arrive(const runtime::Core& core, Pipe pipe, Signal others) {
  const Block& block = flush(core);
  if (is_full()) return 0;
  append(block, {Step::Kind::arrive, pipe, core.site, others});
  return ++signals_;
}

void Recorder::wait(const runtime::Core& core, Pipe pipe, Signal signal,
                    std::optional<std::uint32_t> buffer) {
  if (signal == 0 || is_full()) return;
  Block& block = flush(core);
  if (pipe == Pipe::scalar) block.stall = core.site;
  if (!buffer) return append(block, {Step::Kind::wait, pipe, core.site, signal});
  const Signal last = std::exchange(block.reused[*buffer], signal);
  append(block, {Step::Kind::reuse, pipe, core.site, signal, last});
}

void Recorder::order(const runtime::Core& core, Pipe from, Pipe to) {
  if (from != to) return wait(core, to, signal(core, from));
  // Each pipe runs one call at a time anyway.
  if (from != Pipe::all || is_full()) return;
  Block& block = flush(core);
  block.before_barrier = recording_.works.size();
  append(block, {Step::Kind::barrier, Pipe::all, core.site});
}

const Recording& Recorder::finish() {
  // A fault may have left some unfinished.
  for (auto& [position, block] : blocks_) close(block);
  blocks_.clear();
  for (const auto& [buffer, bytes] : touched_) recording_.footprint += bytes;
  share_cube_cores(recording_);
  add_address_conflicts(recording_);
  return recording_;
}

bool Recorder::is_full() const {
  return recording_.works.size() >= most_works || recording_.steps.size() >= most_steps;
}

Recorder::Block& Recorder::flush(const runtime::Core& core) {
  Block& block = blocks_[core.position];
  end_accesses(block);
  return block;
}

void Recorder::append(const Block& block, const Step& step) {
  if (std::exchange(current_, block.position) != block.position) {
    recording_.steps.push_back({.kind = Step::Kind::resume, .first = block.position});
  }
  recording_.steps.push_back(step);
}

}  // namespace ascjit::model
