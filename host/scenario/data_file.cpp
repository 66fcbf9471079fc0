#include "host/scenario/data_file.hpp"

#include <format>
#include <ranges>
#include <utility>

#include "host/scenario/limits.hpp"
#include "host/scenario/npy.hpp"
#include "host/scenario/yaml.hpp"
#include "host/system/files.hpp"
#include "host/system/wording.hpp"

namespace ring {
namespace {

constexpr std::string_view kWhitespace = " \t\v\f";

Bytes to_bytes(std::string_view data) {
  const auto* first = reinterpret_cast<const std::byte*>(data.data());
  return {first, first + data.size()};
}

template <class Visitor>
void for_each_line(std::string_view contents, const std::string& file, Visitor visit) {
  const std::string text = decode_text(contents, file);
  for (unsigned number = 0; const auto line : std::views::split(text, '\n')) {
    visit(std::string_view(line), ++number);
  }
}

/// Builds elements from a sequence of numbers. A struct consumes one for each scalar, in order.
class ElementBuilder {
 public:
  explicit ElementBuilder(const Type& element) : element_(element) {
    for (const Leaf& leaf : get_leaves(element)) {
      const Type& scalar = is_text(*leaf.type) ? *leaf.type->element : *leaf.type;
      if (scalar.kind == Type::Kind::pointer) throw Error(element.name + " holds a pointer");
      for (std::size_t offset = 0; offset < leaf.type->size; offset += scalar.size) {
        slots_.push_back({leaf.offset + offset, &scalar});
      }
    }
    if (slots_.empty()) throw Error(element.name + " has no fields to fill");
  }

  /// Returns the type and address of the next scalar.
  std::pair<const Type&, std::byte*> allocate_scalar() {
    if (slot_ == 0) bytes_.resize(bytes_.size() + element_.size);
    const Slot& slot = slots_[slot_];
    if (++slot_ == slots_.size()) slot_ = 0;
    return {*slot.type, bytes_.data() + bytes_.size() - element_.size + slot.offset};
  }

  Bytes finish() {
    if (slot_ == 0) return std::move(bytes_);
    throw Error(std::format("it is truncated: {} takes {} numbers, and the last one has {}",
                            element_.name, slots_.size(), slot_));
  }

 private:
  struct Slot {
    std::size_t offset;
    const Type* type;
  };

  const Type& element_;
  std::vector<Slot> slots_;
  std::size_t slot_ = 0;
  Bytes bytes_;
};

Bytes decode_txt(std::string_view contents, const std::string& file, const Type& element) {
  ElementBuilder elements(element);
  for_each_line(contents, file, [&](std::string_view line, unsigned number) {
    line = line.substr(0, line.find('#'));
    for (std::size_t start;
         (start = line.find_first_not_of(kWhitespace)) != std::string_view::npos;) {
      line.remove_prefix(start);
      const std::string_view token = line.substr(0, line.find_first_of(kWhitespace));
      line.remove_prefix(token.size());
      const auto [type, out] = elements.allocate_scalar();
      if (!store_text(type, token, out))
        throw Error({file, number}, describe_invalid_value(type, token));
    }
  });
  return elements.finish();
}

Bytes decode_npy(std::string_view contents, const Type& element) {
  const Type* first_scalar = &element;
  while (!is_scalar(*first_scalar) && (first_scalar->element || !first_scalar->fields.empty())) {
    first_scalar =
        first_scalar->element ? first_scalar->element.get() : first_scalar->fields[0].type.get();
  }
  const NpyArray array = parse_npy(contents, *first_scalar);
  const bool is_same_type = array.type->kind == element.kind && array.type->size == element.size &&
                            array.type->is_bfloat16 == element.is_bfloat16;
  if (is_same_type && !array.big_endian && array.fortran_shape.empty()) return to_bytes(array.data);
  ElementBuilder elements(element);
  for (std::size_t i = 0; i < array.count; ++i) {
    const auto [type, out] = elements.allocate_scalar();
    if (store_number(type, array.at(i), out)) continue;
    throw Error(std::format("element {} is {}, which does not fit {}", i,
                            static_cast<double>(array.at(i)), type.name));
  }
  return elements.finish();
}

Bytes decode_bin(std::string_view contents, const Type& element) {
  if (contents.size() % element.size == 0) return to_bytes(contents);
  throw Error(
      std::format("it is truncated: its {} bytes are not a multiple of sizeof({}), which is {}",
                  contents.size(), element.name, element.size));
}

Bytes decode_jsonl(std::string_view contents, const std::string& file, const Type& element) {
  const Encoder encoder(file);
  Bytes bytes;
  for_each_json_line(contents, file,
                     [&](const Value& value) { encoder.append(element, value, "message", bytes); });
  return bytes;
}

}  // namespace

void for_each_json_line(std::string_view contents, const std::string& file,
                        const std::function<void(const Value&)>& visit) {
  for_each_line(contents, file, [&](std::string_view line, unsigned number) {
    const std::size_t start = line.find_first_not_of(kWhitespace);
    if (start == std::string_view::npos || line[start] == '#') return;
    if (line.substr(start) == "[" || line.substr(start) == "{") {
      throw Error({file, number}, "each value of a .jsonl file must be on a single line");
    }
    visit(parse_json_line(line.substr(start), file, number).with_line(number));
  });
}

Bytes decode_data(std::string_view contents, const std::filesystem::path& file, const Type& element,
                  const SourceLine& named_at) {
  const std::string extension = to_lowercase(file.extension().native());
  try {
    if (extension == ".txt") return decode_txt(contents, file, element);
    if (extension == ".npy") return decode_npy(contents, element);
    if (extension == ".bin") return decode_bin(contents, element);
    if (extension == ".jsonl" || extension == ".ndjson")
      return decode_jsonl(contents, file, element);
    throw Error("the extension must be .txt, .npy, .bin or .jsonl");
  } catch (const Error& error) {
    if (!error.where().file.empty()) throw;
    throw Error(named_at, std::format("cannot use {}: {}", get_display_path(file), error.cause()));
  }
}

Bytes read_data_file(const std::filesystem::path& file, const Type& element,
                     const SourceLine& named_at) {
  return decode_data(read_input_file(file, limits::kDataFileBytes, named_at), file, element,
                     named_at);
}

}  // namespace ring
