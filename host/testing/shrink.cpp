// Every edit makes the sequence shorter, or else a value simpler, or else moves a value to an
// earlier element of its array. So shrinking terminates.
#include "host/testing/shrink.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace ring::generate {
namespace {

/// Edits whose number is quadratic in the input size apply only up to these sizes.
constexpr std::size_t kMaxMergedMessageCount = 12;
constexpr std::size_t kMaxGroupedValueCount = 64;
constexpr std::size_t kMaxElementRemovalValueCount = 256;

/// Allowed values that are simpler than `value`, the simplest first.
std::vector<Number> list_simpler_values(Number value, const Domain& domain) {
  if (domain.kind == Domain::Kind::choice) {
    return {domain.choices.begin(), std::ranges::find(domain.choices, value)};
  }
  const Number target = domain.get_simplest();
  std::vector<Number> values;
  const auto add_candidate = [&](Number candidate) {
    if (candidate == value || !domain.contains(candidate)) return;
    if (std::ranges::find(values, candidate) == values.end()) values.push_back(candidate);
  };
  add_candidate(target);
  if (domain.kind == Domain::Kind::character) {
    if (value != 'a') add_candidate('a');
    if (value != 'a' && value != 'b') add_candidate('b');
  } else if (!std::isfinite(value)) {
    for (const Number finite : {Number{1}, domain.high, domain.low}) add_candidate(finite);
  } else if (std::trunc(value) != value) {
    for (const int bits : {0, 1, 2, 4, 8}) {
      add_candidate(std::ldexp(std::floor(std::ldexp(value, bits)), -bits));
      add_candidate(std::ldexp(std::ceil(std::ldexp(value, bits)), -bits));
    }
  } else {
    const Number distance = value - target;
    for (int bits = 0; std::ldexp(Number{2}, bits) < std::abs(distance); bits = 2 * bits + 1) {
      add_candidate(target + std::copysign(std::ldexp(Number{1}, bits), distance));
    }
    if (value < 0) add_candidate(-value);
    for (int halvings = 1; halvings <= 64; ++halvings) {
      const Number lower = value - std::trunc(std::ldexp(distance, -halvings));
      if (std::trunc(lower) == lower) add_candidate(lower);
    }
  }
  return values;
}

bool is_simpler(Number candidate, Number value, const Domain& domain) {
  return std::ranges::count(list_simpler_values(value, domain), candidate) > 0;
}

}  // namespace

ShrinkCandidates::ShrinkCandidates(const InputSpace& input_space, Sequence sequence,
                                   std::size_t min_length)
    : input_space_(&input_space), sequence_(std::move(sequence)), min_length_(min_length) {
  for (std::size_t i = 0; i < sequence_.size(); ++i) {
    const MessageSpace& space = input_space.spaces[sequence_[i].space];
    for (const Scalar& scalar : space.scalars()) {
      if (!space.is_used(sequence_[i].bytes, scalar)) continue;
      const Number value = space.get(sequence_[i].bytes, scalar);
      if (value != space.get_domain(scalar).get_simplest()) entries_.push_back({i, &scalar, value});
    }
  }
  next_run_ = entries_.size();
  plan_removals();
}

std::optional<Sequence> ShrinkCandidates::next() {
  while (planned_.empty()) {
    if (!plan()) return std::nullopt;
  }
  Sequence candidate = apply(planned_.front());
  planned_.pop_front();
  return candidate;
}

const MessageSpace& ShrinkCandidates::get_space(const ScalarValue& entry) const {
  return input_space_->spaces[sequence_[entry.message].space];
}

const Domain& ShrinkCandidates::get_domain(const ScalarValue& entry) const {
  return get_space(entry).get_domain(*entry.scalar);
}

bool ShrinkCandidates::plan() {
  if (next_run_ > 1) {
    plan_resets(next_run_);
    next_run_ /= 2;
  } else if (next_entry_ < entries_.size()) {
    plan_reduction(entries_[next_entry_++]);
  } else if (!std::exchange(merges_planned_, true)) {
    plan_element_removals();
    plan_merges();
  } else {
    return false;
  }
  return true;
}

void ShrinkCandidates::plan_removals() {
  const std::size_t length = sequence_.size();
  for (std::size_t run = length; run > 0; run /= 2) {
    if (length - run < min_length_) continue;
    for (std::size_t end = length; end >= run; end -= run) {
      std::vector<std::size_t> removed(run);
      std::iota(removed.begin(), removed.end(), end - run);
      planned_.push_back({.removed = std::move(removed)});
    }
  }
}

void ShrinkCandidates::plan_resets(std::size_t run) {
  for (std::size_t first = 0; first < entries_.size(); first += run) {
    Edit& edit = planned_.emplace_back();
    for (ScalarValue entry :
         std::span(entries_).subspan(first, std::min(run, entries_.size() - first))) {
      entry.value = get_domain(entry).get_simplest();
      edit.written.push_back(entry);
    }
  }
}

void ShrinkCandidates::plan_reduction(const ScalarValue& entry) {
  const Domain& domain = get_domain(entry);
  // A failure often needs values to stay equal, as an id that two messages share, or to keep their
  // distance, as two prices do. Such a group is reduced together, at its first entry.
  const auto equal = [&](const ScalarValue& other) {
    return other.value == entry.value && get_domain(other).kind == domain.kind &&
           (domain.kind != Domain::Kind::choice || &get_domain(other) == &domain);
  };
  const auto same_field = [&](const ScalarValue& other) {
    return &get_domain(other) == &domain && domain.kind == Domain::Kind::integer;
  };
  const auto plan_group = [&](const auto& member, Number value) {
    if (&*std::ranges::find_if(entries_.begin(), entries_.end() - 1, member) != &entry) return;
    Edit edit;
    for (ScalarValue other : entries_) {
      if (!member(other)) continue;
      const Number reduced =
          other.value == entry.value ? value : other.value + (value - entry.value);
      const Number target = get_domain(other).get_simplest();
      const bool nearer = get_domain(other).kind == Domain::Kind::integer &&
                          std::abs(reduced - target) < std::abs(other.value - target) &&
                          get_domain(other).contains(reduced);
      if (!nearer && !is_simpler(reduced, other.value, get_domain(other))) return;
      other.value = reduced;
      edit.written.push_back(other);
    }
    if (edit.written.size() > 1) planned_.push_back(std::move(edit));
  };
  for (const Number value : list_simpler_values(entry.value, domain)) {
    if (entries_.size() <= kMaxGroupedValueCount) {
      plan_group(equal, value);
      plan_group(same_field, value);
    }
    planned_.push_back({.written = {{entry.message, entry.scalar, value}}});
  }

  // Moving an element to the front of its array lets the count beside it shrink.
  if (domain.kind == Domain::Kind::character) return;
  const MessageSpace& space = get_space(entry);
  for (const Scalar* scalar = space.scalars().data(); scalar != entry.scalar; ++scalar) {
    if (scalar->domain != entry.scalar->domain) continue;
    if (space.get(sequence_[entry.message].bytes, *scalar) != domain.get_simplest()) continue;
    planned_.push_back({.written = {{entry.message, scalar, entry.value},
                                    {entry.message, entry.scalar, domain.get_simplest()}}});
    return;
  }
}

/// For a sequence from which no single message can be removed: removes two that cancel out, or
/// merges one into another.
void ShrinkCandidates::plan_merges() {
  const std::size_t length = sequence_.size();
  if (length > kMaxMergedMessageCount || length <= min_length_) return;
  for (std::size_t first = 0; length - 1 > min_length_ && first < length; ++first) {
    for (std::size_t second = first + 1; second < length; ++second) {
      planned_.push_back({.removed = {first, second}});
    }
  }
  if (entries_.size() > kMaxGroupedValueCount) return;
  for (const ScalarValue& entry : entries_) {
    for (std::size_t into = 0; into < length; ++into) {
      if (into == entry.message || sequence_[into].space != sequence_[entry.message].space)
        continue;
      const Number current = get_space(entry).get(sequence_[into].bytes, *entry.scalar);
      for (const Number value : {current + entry.value, current - entry.value, entry.value}) {
        if (value == current || !get_domain(entry).contains(value)) continue;
        planned_.push_back({.removed = {entry.message}, .written = {{into, entry.scalar, value}}});
      }
    }
  }
}

/// Removes one element from an array that has a length, and moves the later elements forwards.
void ShrinkCandidates::plan_element_removals() {
  if (entries_.size() > kMaxElementRemovalValueCount) return;
  for (const ScalarValue& count : entries_) {
    const MessageSpace& space = get_space(count);
    const Bytes& bytes = sequence_[count.message].bytes;
    if (!get_domain(count).contains(count.value - 1)) continue;
    const auto& lengths = space.get_lengths().get_entries();
    const auto is_counted = [&](const ArrayLengths::Entry& entry) {
      return entry.count.offset == count.scalar->offset;
    };
    const auto first = std::ranges::find_if(lengths, is_counted);
    for (std::size_t removed = 0;
         first != lengths.end() && removed + 1 < first->get_length(bytes.data()); ++removed) {
      Edit& edit =
          planned_.emplace_back(Edit{.written = {{count.message, count.scalar, count.value - 1}}});
      for (const Scalar& scalar : space.scalars()) {
        if (!scalar.length || !is_counted(lengths[*scalar.length])) continue;
        const Field& array = lengths[*scalar.length].array;
        const std::size_t stride = array.type->element->size;
        const Scalar next{scalar.offset + stride, scalar.domain, scalar.length};
        if (scalar.offset - array.offset >= removed * stride && space.is_used(bytes, next))
          edit.written.push_back({count.message, &scalar, space.get(bytes, next)});
      }
    }
  }
}

Sequence ShrinkCandidates::apply(const Edit& edit) const {
  Sequence edited = sequence_;
  for (const ScalarValue& entry : edit.written) {
    get_space(entry).set(edited[entry.message].bytes, *entry.scalar, entry.value);
  }
  Sequence kept;
  for (std::size_t i = 0; i < edited.size(); ++i) {
    if (std::ranges::binary_search(edit.removed, i)) continue;
    input_space_->spaces[edited[i].space].normalize(edited[i].bytes);
    kept.push_back(std::move(edited[i]));
  }
  return kept;
}

Sequence shrink_sequence(const InputSpace& input_space, Sequence sequence,
                         const std::function<bool(const Sequence&)>& fails,
                         std::size_t max_candidate_count) {
  ShrinkCandidates candidates(input_space, sequence);
  for (std::size_t candidate_count = 0; candidate_count < max_candidate_count; ++candidate_count) {
    std::optional<Sequence> candidate = candidates.next();
    if (!candidate) break;
    if (!fails(*candidate)) continue;
    sequence = std::move(*candidate);
    candidates = ShrinkCandidates(input_space, sequence);
  }
  return sequence;
}

}  // namespace ring::generate
