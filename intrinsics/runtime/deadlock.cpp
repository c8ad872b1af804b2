// The report of blocks that wait for ever.

#include <algorithm>
#include <string>
#include <vector>

#include "intrinsics/runtime/scheduler.h"

namespace ascjit::runtime {
namespace {

/// Ascending numbers, as runs.
class Runs {
 public:
  void add(std::uint32_t first, std::uint32_t end) {
    if (first == end) return;
    count_ += end - first;
    if (!runs_.empty() && runs_.back().second == first) {
      runs_.back().second = end;
    } else {
      runs_.emplace_back(first, end);
    }
  }

  std::uint32_t size() const { return count_; }

  /// "block 3", or "blocks 0-2, 5".
  std::string named(std::string_view noun) const {
    std::string list;
    for (const auto& [first, end] : runs_) {
      if (!list.empty()) list += ", ";
      list += end - first == 1 ? format("{}", first) : format("{}-{}", first, end - 1);
    }
    return format("{}{} {}", noun, count_ == 1 ? "" : "s", list);
  }

 private:
  std::vector<std::pair<std::uint32_t, std::uint32_t>> runs_;
  std::uint32_t count_ = 0;
};

/// Some of a job's blocks, in ascending order. A mixed kernel's are named as cores of either side.
class Blocks {
 public:
  explicit Blocks(abi::KernelType type) : type_(type) {}

  void add(std::uint32_t first, std::uint32_t end) {
    for (; first < end; ++first) {
      const Place place(type_, first);
      (place.side == abi::Side::cube ? cube_ : others_).add(place.peer, place.peer + 1);
    }
  }

  bool empty() const { return cube_.size() + others_.size() == 0; }

  std::string with_verb(std::string_view singular, std::string_view plural) const {
    const bool mixed = partners_of(type_) != 0;
    std::string text = cube_.size() != 0 ? cube_.named(mixed ? "cube core" : "block") : "";
    if (others_.size() != 0) {
      text += (text.empty() ? "" : " and ") + others_.named(mixed ? "vector core" : "block");
    }
    return format("{} {}", text, cube_.size() + others_.size() == 1 ? singular : plural);
  }

 private:
  abi::KernelType type_;
  Runs cube_;
  Runs others_;
};

/// Blocks that wait at one site for the same thing.
struct Queue {
  abi::Site site;
  std::string what;
  Blocks blocks;
};

std::string awaited_by(const Task& task) {
  if (task.state != Task::State::waiting) return "a change to global memory";
  return format(task.wait->what, task.wait->first, task.wait->second);
}

}  // namespace

Report describe_deadlock(const std::list<Task>& tasks, std::uint32_t started, const Job& job) {
  std::vector<Queue> queues;
  Blocks ended(job.type);
  std::uint32_t next = 0;
  for (const Task& task : tasks) {
    ended.add(next, task.block);
    next = task.block + 1;
    const Queue own{task.fiber->core().site, awaited_by(task), Blocks(job.type)};
    auto queue = std::ranges::find_if(queues, [&](const Queue& other) {
      return other.site == own.site && other.what == own.what;
    });
    if (queue == queues.end()) queue = queues.insert(queue, own);
    queue->blocks.add(task.block, next);
  }
  ended.add(next, started);

  Report report{queues.front().site, tasks.front().block, "waits for ever: this is a deadlock"};
  for (const Queue& queue : queues) {
    report.others.emplace_back(
        queue.site, format("{} here for {}", queue.blocks.with_verb("waits", "wait"), queue.what));
  }
  if (!ended.empty())
    report.others.emplace_back(abi::here, ended.with_verb("has", "have") + " ended");
  Blocks unstarted(job.type);
  unstarted.add(started, job.blocks);
  if (!unstarted.empty()) {
    report.others.emplace_back(
        abi::here, format("{} start: each of the chip's {} {} cores holds a block that waits",
                          unstarted.with_verb("cannot", "cannot"), job.cores,
                          job.type == abi::KernelType::vector ? "vector" : "cube"));
  }
  return report;
}

}  // namespace ascjit::runtime
