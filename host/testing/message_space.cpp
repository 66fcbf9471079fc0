#include "host/testing/message_space.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <map>
#include <ranges>
#include <string_view>
#include <utility>

#include <ringsim/host/finding.hpp>

#include "host/system/text.hpp"

namespace ring::generate {
namespace {

Number convert_bits(const Type& type, std::uint64_t bits) {
  return is_signed(type) ? static_cast<Number>(static_cast<std::int64_t>(bits))
                         : static_cast<Number>(bits);
}

/// Every value of the scalar `type`.
Domain make_full_domain(const Type& type) {
  Domain domain{.type = &type};
  if (type.kind == Type::Kind::floating) {
    domain.kind = Domain::Kind::floating;
    domain.high = get_floating_limits(type).max;
    domain.low = -domain.high;
    return domain;
  }
  // An enumeration with no enumerators, such as std::byte, is only a number.
  domain.kind = type.enumerators.empty() ? Domain::Kind::integer : Domain::Kind::choice;
  domain.low = get_min_integer(type);
  domain.high = get_max_integer(type);
  for (const Enumerator& enumerator : type.enumerators) {
    const Number value = convert_bits(type, enumerator.value);
    const bool fits = domain.low <= value && value <= domain.high;  // a bit-field may be too narrow
    if (fits && !domain.contains(value)) domain.choices.push_back(value);
  }
  if (domain.choices.empty()) domain.kind = Domain::Kind::integer;
  return domain;
}

Domain restrict_domain(Domain domain, const Range& range) {
  const auto make_error = [&](std::string_view why) {
    return Error(std::format("the range [{}, {}] of '{}' {}", static_cast<double>(range.low),
                             static_cast<double>(range.high), range.field, why));
  };
  if (!(range.low <= range.high)) throw make_error("is empty");
  const bool floating = domain.kind == Domain::Kind::floating;
  const Number low = floating ? domain.round_to_type(range.low) : std::ceil(range.low);
  const Number high = floating ? domain.round_to_type(range.high) : std::floor(range.high);
  if (low < domain.low || high > domain.high)
    throw make_error("does not fit in " + domain.type->name);
  if (low > high) throw make_error("holds no whole number");
  domain.bounded = true;
  domain.low = low;
  domain.high = high;
  std::erase_if(domain.choices, [&](Number value) { return value < low || value > high; });
  if (domain.kind == Domain::Kind::choice && domain.choices.empty()) {
    throw make_error("holds no enumerator of " + domain.type->name);
  }
  return domain;
}

/// ".levels[3].price" gives "levels.price".
std::string strip_indices(std::string_view path) {
  std::string field;
  bool in_index = false;
  for (const char character : path) {
    in_index = in_index || character == '[';
    if (!in_index && (character != '.' || !field.empty())) field += character;
    in_index = in_index && character != ']';
  }
  return field;
}

bool applies_to(const Range& range, const Leaf& leaf) {
  return range.field.empty() || matches_path(range.field, leaf.path);
}

const Range* find_most_specific_range(std::span<const Range> ranges, const Leaf& leaf) {
  const Range* best = nullptr;
  for (const Range& range : ranges) {
    if (applies_to(range, leaf) && (!best || range.field.size() >= best->field.size()))
      best = &range;
  }
  return best;
}

void require_fields(const Type& type, std::span<const Leaf> all, std::span<const Range> ranges) {
  for (const Range& range : ranges) {
    if (std::ranges::any_of(all, [&](const Leaf& leaf) { return applies_to(range, leaf); }))
      continue;
    std::vector<std::string> fields;
    for (const Leaf& leaf : all) {
      std::string field = strip_indices(leaf.path);
      if (std::ranges::count(fields, field) == 0) fields.push_back(std::move(field));
    }
    throw Error(std::format("a range names '{}', but the fields of {} are: {}", range.field,
                            type.name, join(fields, ", ")));
  }
}

}  // namespace

Number Domain::get_simplest() const {
  return kind == Kind::choice ? choices.front() : std::clamp(Number{0}, low, high);
}

bool Domain::contains(Number value) const {
  if (kind == Kind::choice) return std::ranges::find(choices, value) != choices.end();
  if (kind == Kind::floating && !std::isfinite(value)) return !bounded;
  if (kind == Kind::character && value > 0 && value < ' ') return false;
  return low <= value && value <= high && round_to_type(value) == value;
}

Number Domain::round_to_type(Number value) const {
  if (kind != Kind::floating) return std::trunc(value);
  return round_floating(*type, value);
}

MessageSpace::MessageSpace(TypeRef type, std::vector<Range> ranges, ArrayLengths lengths)
    : type_(std::move(type)), lengths_(std::move(lengths)) {
  std::map<std::string, std::uint64_t> max_counts;
  for (const auto& [paths, array, count] : lengths_.get_entries()) {
    std::uint64_t& max_count =
        max_counts.try_emplace(paths.count, get_max_integer(*count.type)).first->second;
    max_count = std::min<std::uint64_t>(max_count, array.type->count);
  }
  for (const auto& [field, max_count] : max_counts)
    ranges.insert(ranges.begin(), Range{field, 0, max_count});

  const std::vector<Leaf> all = get_leaves(*type_);
  require_fields(*type_, all, ranges);
  std::map<std::pair<std::string, const Range*>, std::size_t> known;
  for (const Leaf& leaf : all) {
    const bool chars = is_text(*leaf.type);
    const Type& scalar = chars ? *leaf.type->element : *leaf.type;
    if (scalar.kind == Type::Kind::pointer) {
      throw Error(std::format("cannot generate the pointer {}{}", type_->name, leaf.path));
    }
    const Range* range = find_most_specific_range(ranges, leaf);
    const bool text = chars && !range && leaf.type->count > 0;
    const auto [entry, is_new] =
        known.try_emplace({strip_indices(leaf.path), range}, domains_.size());
    if (is_new && text) {
      domains_.push_back({.kind = Domain::Kind::character, .type = &scalar, .high = '~'});
    } else if (is_new) {
      domains_.push_back(range ? restrict_domain(make_full_domain(scalar), *range)
                               : make_full_domain(scalar));
    }
    if (chars) texts_.push_back({leaf.offset, leaf.type->count});
    const std::size_t count = chars ? leaf.type->count - (text ? 1 : 0) : 1;
    for (std::size_t i = 0; i < count; ++i) scalars_.push_back({leaf.offset + i, entry->second});
  }
  for (const auto& [index, length] : std::views::enumerate(lengths_.get_entries())) {
    for (Scalar& scalar : scalars_) {
      if (scalar.offset - length.array.offset < length.array.type->size) scalar.length = index;
    }
  }
  std::ranges::stable_partition(scalars_, [](const Scalar& scalar) { return !scalar.length; });
}

bool MessageSpace::is_used(const Bytes& message, const Scalar& scalar) const {
  if (!scalar.length) return true;
  const ArrayLengths::Entry& entry = lengths_.get_entries()[*scalar.length];
  return scalar.offset - entry.array.offset <
         entry.get_length(message.data()) * entry.array.type->element->size;
}

Number MessageSpace::get(const Bytes& message, const Scalar& scalar) const {
  const Type& type = *get_domain(scalar).type;
  const std::byte* at = message.data() + scalar.offset;
  if (type.kind == Type::Kind::floating) return load_floating(type, at);
  return convert_bits(type, load_integer(type, at));
}

void MessageSpace::set(Bytes& message, const Scalar& scalar, Number value) const {
  const Type& type = *get_domain(scalar).type;
  std::byte* at = message.data() + scalar.offset;
  if (type.kind == Type::Kind::floating) {
    store_floating(type, at, static_cast<double>(value));
  } else if (value < 0) {
    store_integer(type, at, static_cast<std::int64_t>(value));
  } else {
    store_integer(type, at, static_cast<std::uint64_t>(value));
  }
}

void MessageSpace::normalize(Bytes& message) const {
  lengths_.zero_unused_elements(message.data());
  // A larger count exposes zeroed elements, which may be outside their range.
  for (const Scalar& scalar : scalars_ | std::views::reverse) {
    if (!scalar.length) break;
    const Domain& domain = get_domain(scalar);
    if (is_used(message, scalar) && !domain.contains(get(message, scalar)))
      set(message, scalar, domain.get_simplest());
  }
  for (const Text& text : texts_) {
    const std::span characters(message.data() + text.offset, text.size);
    std::fill(std::ranges::find(characters, std::byte{0}), characters.end(), std::byte{0});
  }
}

}  // namespace ring::generate
