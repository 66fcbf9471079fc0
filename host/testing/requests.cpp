#include <algorithm>
#include <deque>

#include <ringsim/testing/requests.hpp>

#include "host/testing/shrink.hpp"

namespace ring {
namespace {

using generate::InputSpace;
using generate::Sequence;

std::shared_ptr<const InputSpace> get_input_space(const AnyHandler& handler,
                                                  const std::vector<Range>& ranges) {
  struct Entry {
    TypeRef type;
    std::vector<Range> ranges;
    std::shared_ptr<const InputSpace> input_space;
  };
  constexpr std::size_t kMaxCachedCount = 64;  // ranges may be generated too, and then never repeat
  thread_local std::deque<Entry> cache;

  const auto known = std::ranges::find_if(cache, [&](const Entry& entry) {
    return entry.type == handler.request && entry.ranges == ranges;
  });
  if (known != cache.end()) return known->input_space;
  auto input_space = std::make_shared<const InputSpace>(
      InputSpace{{generate::MessageSpace(handler.request, ranges)},
                 generate::extract_integer_literals(handler.file)});
  cache.push_front({handler.request, ranges, input_space});
  if (cache.size() > kMaxCachedCount) cache.pop_back();
  return input_space;
}

RandomRequests::Packed pack_sequence(const Sequence& sequence) {
  RandomRequests::Packed bytes;
  for (const generate::Message& message : sequence) {
    bytes.insert(bytes.end(), message.bytes.begin(), message.bytes.end());
  }
  return bytes;
}

}  // namespace

RandomRequests::RandomRequests(const AnyHandler& handler, const std::vector<Range>& ranges)
    : input_space_(get_input_space(handler, ranges)) {}

RandomRequests::Packed RandomRequests::draw(std::size_t count, std::uint64_t seed) const {
  return pack_sequence(generate::generate_sequence(*input_space_, count, seed));
}

RandomRequests::Candidates RandomRequests::shrink(const Packed& requests,
                                                  std::size_t min_count) const {
  const auto size = static_cast<std::ptrdiff_t>(input_space_->spaces.front().type()->size);
  Sequence sequence;
  for (auto first = requests.begin(); first != requests.end(); first += size) {
    sequence.push_back({0, {first, first + size}});
  }
  generate::ShrinkCandidates candidates(*input_space_, std::move(sequence), min_count);
  return [keep_alive = input_space_, candidates = std::move(candidates)]() mutable {
    const std::optional<Sequence> candidate = candidates.next();
    return candidate ? std::optional(pack_sequence(*candidate)) : std::nullopt;
  };
}

}  // namespace ring
