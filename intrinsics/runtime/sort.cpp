// The sorting ops: checks their operands and hands them to the loops.

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "intrinsics/runtime/calls.h"
#include "intrinsics/runtime/local.h"
#include "intrinsics/runtime/scratch.h"
#include "intrinsics/simd/permute.h"

namespace ascjit::runtime {
namespace {

using abi::Address;
using abi::group_records;
using abi::merge_lists;
using abi::record_bytes;

std::byte* merge_scratch() {
  return per_thread<Scratch, struct ForMerge>().reserve(simd::merge_scratch_bytes);
}

std::uint32_t checked_repeats(std::int32_t repeats) {
  if (repeats < 0 || repeats > 255) fail("is given {} repeats; it takes 0 to 255", repeats);
  return repeats;
}

std::unique_ptr<std::byte[]> room_for(std::size_t records) {
  return std::make_unique_for_overwrite<std::byte[]>(records * record_bytes + simd::overread_bytes);
}

/// An operand of `count` scores or indices.
std::byte* column(const Core& core, Address address, std::uint64_t count, abi::Type type,
                  Access access) {
  const std::uint64_t bytes = count * abi::bits_of(type) / 8;
  std::byte* data = in_ub(core, {address, bytes, access});
  narrow(core, {bytes}, type);
  set_flow(core, Flow::records);
  return data;
}

abi::Type score_type(std::uint32_t size) { return size == 2 ? abi::Type::f16 : abi::Type::f32; }

/// Makes one sorted list of the sorted groups at `records`, each of `group`.
void merge_groups(const Core& core, std::uint32_t size, std::byte* records, std::uint32_t count,
                  std::uint32_t group) {
  const auto spare = room_for(count);
  std::byte* from = records;
  std::byte* to = spare.get();
  for (std::uint32_t run = group; run < count; run *= merge_lists, std::swap(from, to)) {
    for (std::size_t next = 0; next < count;) {
      std::byte* dst = to + next * record_bytes;
      simd::Lists lists;
      for (simd::List& list : lists) {
        list = {from + next * record_bytes, std::min<std::uint32_t>(run, count - next)};
        next += list.length;
      }
      core.loops().sort->merge(size, dst, lists, false, merge_scratch());
    }
  }
  if (from != records) std::memcpy(records, from, std::size_t{count} * record_bytes);
}

/// The records in all the lists of a merge that have a bit in `valid`.
std::uint64_t checked_total(const std::uint16_t* lengths, std::uint32_t valid) {
  if (valid != 3 && valid != 7 && valid != 15) {
    fail("is given the validBit {}; it is 3, 7 or 15, for two, three or four lists", valid);
  }
  std::uint64_t total = 0;
  for (int i = 0; i < __builtin_popcount(valid); ++i) {
    if (lengths[i] > simd::longest_list) {
      fail("is given a list of {} records; {} is the most", lengths[i], simd::longest_list);
    }
    total += lengths[i];
  }
  return total;
}

/// Region proposals are ordered through records that hold their scores and their numbers.
class Proposals {
 public:
  explicit Proposals(std::uint32_t size) : size_(size) {}

  std::uint32_t pitch() const { return abi::proposal_fields * size_; }

  /// Keeps a copy, so that the result may overlap them.
  void add(const std::byte* from, std::size_t count) {
    kept_.insert(kept_.end(), from, from + count * pitch());
  }

  /// A record for each of the proposals that were added.
  std::unique_ptr<std::byte[]> records() const {
    const std::size_t count = kept_.size() / pitch();
    auto all = room_for(count);
    for (std::size_t i = 0; i < count; ++i) {
      std::uint64_t record = std::uint64_t{i} << 32;
      std::memcpy(&record, &kept_[i * pitch() + std::size_t{abi::score_field} * size_], size_);
      std::memcpy(all.get() + i * record_bytes, &record, record_bytes);
    }
    return all;
  }

  void write(std::byte* to, const std::byte* records, std::size_t count) const {
    for (std::size_t i = 0; i < count; ++i) {
      std::uint64_t record = 0;
      std::memcpy(&record, records + i * record_bytes, record_bytes);
      std::memcpy(to + i * pitch(), &kept_[(record >> 32) * pitch()], pitch());
    }
  }

 private:
  std::uint32_t size_;
  std::vector<std::byte> kept_;
};

}  // namespace

void calls::sort(Core& core, std::uint32_t size, Address dst, Address scores, Address indices,
                 std::int32_t groups, bool whole) {
  const std::uint64_t count = std::uint64_t{checked_repeats(groups)} * group_records;
  if (count == 0) return;
  std::byte* records = in_ub(core, {dst, count * record_bytes, Access::write});
  core.loops().sort->sort_groups(
      size, records, column(core, scores, count, score_type(size), Access::read),
      column(core, indices, count, abi::Type::u32, Access::read), groups);
  if (whole && groups > 1) merge_groups(core, size, records, count, group_records);
}

void calls::merge(Core& core, std::uint32_t size, Address dst, const Address* sources,
                  const std::uint16_t* lengths, std::uint32_t valid, std::int32_t given_repeats,
                  bool until_one_ends) {
  const std::uint64_t total = checked_total(lengths, valid);
  const std::uint32_t repeats = checked_repeats(given_repeats);
  const int used = __builtin_popcount(valid);
  std::ranges::fill(core.merged, 0);
  if (total == 0 || (until_one_ends && std::count(lengths, lengths + used, 0) != 0)) return;

  set_flow(core, Flow::records);
  // Merged in scratch memory, as the length of a merge that stops early is known only afterwards.
  const auto records = room_for(total);
  for (std::uint32_t repeat = 0; repeat < repeats; ++repeat) {
    const std::uint64_t skipped = repeat * total * record_bytes;
    simd::Lists lists;
    for (int i = 0; i < used; ++i) {
      if (lengths[i] == 0) continue;
      const std::uint64_t end = skipped + std::uint64_t{lengths[i]} * record_bytes;
      lists[i] = {in_ub(core, {sources[i], end, Access::read, record_bytes}) + skipped, lengths[i]};
    }
    const std::uint64_t bytes =
        std::uint64_t{record_bytes} *
        core.loops().sort->merge(size, records.get(), lists, until_one_ends, merge_scratch());
    std::memcpy(in_ub(core, {dst, skipped + bytes, Access::write}) + skipped, records.get(), bytes);
    for (int i = 0; i < used; ++i) core.merged[i] = lengths[i] - lists[i].length;
  }
}

void calls::split_records(Core& core, std::uint32_t size, Address scores, Address indices,
                          Address src, std::int32_t groups) {
  const std::uint64_t count = std::uint64_t{checked_repeats(groups)} * group_records;
  if (count == 0) return;
  core.loops().sort->split(size, column(core, scores, count, score_type(size), Access::write),
                           column(core, indices, count, abi::Type::u32, Access::write),
                           in_ub(core, {src, count * record_bytes, Access::read}), groups);
}

void calls::move_field(Core& core, std::uint32_t size, Address proposals, std::int32_t field,
                       Address column, std::uint32_t field_bytes, std::int32_t groups,
                       bool inward) {
  if (field < 0 || field > abi::label_field) {
    fail("is given the modeNumber {}; it is 0 to 5, for x1, y1, x2, y2, score or label", field);
  }
  const std::uint64_t count = std::uint64_t{checked_repeats(groups)} * abi::group_proposals;
  if (count == 0) return;
  const std::uint64_t pitch = std::uint64_t{abi::proposal_fields} * size;
  const std::uint64_t skipped = std::uint64_t{size} * field;
  std::byte* fields =
      in_ub(core, {proposals, count * pitch, inward ? Access::write : Access::read}) + skipped;
  narrow(core, {field_bytes, {{{count, pitch}}}}, abi::Type::none, skipped);
  std::byte* dense =
      in_ub(core, {column, count * field_bytes, inward ? Access::read : Access::write});
  for (std::uint64_t i = 0; i < count; ++i) {
    std::byte* one = fields + i * pitch;
    std::byte* other = dense + i * field_bytes;
    std::memmove(inward ? one : other, inward ? other : one, field_bytes);
  }
}

void calls::sort_proposals(Core& core, std::uint32_t size, Address dst, Address src,
                           std::int32_t groups, bool whole) {
  const std::uint32_t count = checked_repeats(groups) * abi::group_proposals;
  if (count == 0) return;
  Proposals proposals(size);
  const std::uint64_t bytes = std::uint64_t{count} * proposals.pitch();
  std::byte* to = in_ub(core, {dst, bytes, Access::write});
  proposals.add(in_ub(core, {src, bytes, Access::read}), count);
  const auto records = proposals.records();
  const std::uint32_t list = whole ? count : abi::group_proposals;
  for (std::size_t first = 0; first < count; first += list) {
    merge_groups(core, size, records.get() + first * record_bytes, list, 1);
  }
  proposals.write(to, records.get(), count);
}

void calls::merge_proposals(Core& core, std::uint32_t size, Address dst, const Address* sources,
                            const std::uint16_t* lengths, std::uint32_t valid,
                            std::int32_t given_repeats, bool until_one_ends) {
  const std::uint64_t total = checked_total(lengths, valid);
  const std::uint32_t repeats = checked_repeats(given_repeats);
  const int used = __builtin_popcount(valid);
  std::ranges::fill(core.merged, 0);
  if (total == 0 || (until_one_ends && std::count(lengths, lengths + used, 0) != 0)) return;

  const auto merged = room_for(total);
  for (std::uint32_t repeat = 0; repeat < repeats; ++repeat) {
    Proposals proposals(size);
    const std::uint32_t pitch = proposals.pitch();
    const std::uint64_t skipped = repeat * total * pitch;
    for (int i = 0; i < used; ++i) {
      if (lengths[i] == 0) continue;
      const std::uint64_t end = skipped + std::uint64_t{lengths[i]} * pitch;
      proposals.add(in_ub(core, {sources[i], end, Access::read, pitch}) + skipped, lengths[i]);
    }
    const auto records = proposals.records();
    simd::Lists lists;
    for (std::size_t i = 0, first = 0; std::cmp_less(i, used); first += lengths[i++]) {
      lists[i] = {records.get() + first * record_bytes, lengths[i]};
    }
    const std::uint64_t count =
        core.loops().sort->merge(size, merged.get(), lists, until_one_ends, merge_scratch());
    proposals.write(in_ub(core, {dst, skipped + count * pitch, Access::write, pitch}) + skipped,
                    merged.get(), count);
    for (int i = 0; i < used; ++i) core.merged[i] = lengths[i] - lists[i].length;
  }
}

}  // namespace ascjit::runtime
