#include "host/scenario/run/buffer_contents.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <format>
#include <random>

#include "host/scenario/data_file.hpp"
#include "host/scenario/limits.hpp"
#include "host/system/files.hpp"
#include "host/system/text.hpp"
#include "host/system/wording.hpp"

namespace ring {
namespace {

/// Calls `store(type, address, index)` for each number in each element. Pointers and texts stay
/// zero.
template <class Store>
Bytes generate_elements(const Type& element, std::size_t count, Store store) {
  std::vector<Leaf> numbers = get_leaves(element);
  std::erase_if(numbers, [](const Leaf& leaf) {
    return !is_scalar(*leaf.type) || leaf.type->kind == Type::Kind::pointer;
  });
  Bytes bytes(count * element.size);
  for (std::size_t i = 0; i < count; ++i) {
    for (const Leaf& leaf : numbers) store(*leaf.type, &bytes[i * element.size + leaf.offset], i);
  }
  return bytes;
}

void store_index(const Type& type, std::byte* out, std::size_t index) {
  if (type.kind == Type::Kind::floating)
    return store_floating(type, out, static_cast<double>(index));
  store_integer(type, out, type.kind == Type::Kind::boolean ? index % 2 : index);
}

void store_random(const Type& type, std::byte* out, std::uint64_t bits) {
  if (type.kind == Type::Kind::floating) {
    const int digits = get_floating_limits(type).digits;
    store_floating(type, out, std::ldexp(static_cast<double>(bits >> (64 - digits)), -digits));
  } else if (!type.enumerators.empty()) {
    store_integer(type, out, type.enumerators[bits % type.enumerators.size()].value);
  } else {
    store_integer(type, out, type.kind == Type::Kind::boolean ? bits % 2 : bits);
  }
}

/// Empty if every byte is zero.
Bytes make_fill_bytes(const Scenario& scenario, const BufferSpec& spec, const Type& element,
                      std::size_t count) {
  const std::string& fill_text = spec.fill.text();
  if (fill_text == "iota") return generate_elements(element, count, store_index);
  if (fill_text == "random") {
    // The standard fixes this sequence, so every schedule, machine and backend gets the same data.
    std::seed_seq seed(reinterpret_cast<const unsigned char*>(spec.name.data()),
                       reinterpret_cast<const unsigned char*>(spec.name.data()) + spec.name.size());
    std::mt19937_64 random(seed);
    return generate_elements(element, count, [&](const Type& type, std::byte* out, std::size_t) {
      store_random(type, out, random());
    });
  }

  const SourceLine where = scenario.at(spec.fill.line());
  const bool is_number = element.kind != Type::Kind::boolean && element.enumerators.empty();
  if (spec.fill.is_scalar() && is_number && !parse_number(fill_text)) {
    throw Error(where,
                std::format("'fill' takes a number, iota or random, not {}", quote(fill_text)));
  }
  Bytes element_bytes;
  if (spec.fill.is_scalar() && !is_scalar(element)) {
    element_bytes =
        generate_elements(element, 1, [&](const Type& type, std::byte* out, std::size_t) {
          if (!store_text(type, fill_text, out))
            throw Error(where, "fill: " + describe_invalid_value(type, fill_text));
        });
  } else {
    Encoder(scenario.file).append(element, spec.fill, "fill", element_bytes);
  }
  if (std::all_of(element_bytes.begin(), element_bytes.end(),
                  [](std::byte b) { return b == std::byte{}; }))
    return {};
  Bytes bytes(count * element_bytes.size());
  for (std::size_t i = 0; i < count; ++i)
    std::memcpy(&bytes[i * element_bytes.size()], element_bytes.data(), element_bytes.size());
  return bytes;
}

}  // namespace

Plan::Buffer make_buffer_plan(const Scenario& scenario, const BufferSpec& spec,
                              const TypeRef& element, std::uint64_t available_bytes) {
  const SourceLine where = scenario.at(spec.line);
  if (!element || element->size == 0) {
    throw Error(where, std::format("{} has no size, so no buffer can hold it", quote(spec.type)));
  }
  const auto check_size = [&](std::uint64_t count) {
    if (count <= available_bytes / element->size) return;
    throw Error(where, std::format("with {}, the buffers are over the limit of {} GiB",
                                   quote(spec.name), limits::kBufferBytes >> 30));
  };
  check_size(std::max<std::uint64_t>(spec.count.value_or(0), spec.values.items().size()));

  Plan::Buffer buffer{.options = {.name = spec.name, .element = element}};
  if (!spec.file.empty()) buffer.contents = read_data_file(spec.file, *element, where);
  const Encoder encoder(scenario.file);
  for (const Value& value : spec.values.items()) {
    encoder.append(*element, value, spec.name, buffer.contents);
  }
  const std::size_t given_count = buffer.contents.size() / element->size;
  const std::size_t count = spec.count.value_or(given_count);
  if (!spec.file.empty() && given_count != count) {
    throw Error(where,
                std::format("'count' is {}, but {} holds {}{}", count, get_display_path(spec.file),
                            format_count(given_count, "element"),
                            given_count < count ? "; it may be truncated" : ""));
  }
  if (spec.values.is_list() && given_count != count) {
    throw Error(where, std::format("'count' is {}, but 'values' has {}", count, given_count));
  }
  if (!spec.file.empty() && count == 0 && !spec.count) {
    throw Error(where, std::format("{} is empty", get_display_path(spec.file)));
  }
  check_size(count);

  buffer.bytes = count * element->size;
  if (!spec.fill.is_absent()) {
    buffer.contents = make_fill_bytes(scenario, spec, *element, count);
    buffer.options.zeroed = buffer.contents.empty();
  }
  return buffer;
}

}  // namespace ring
