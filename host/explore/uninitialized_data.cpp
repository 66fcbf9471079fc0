#include "host/explore/uninitialized_data.hpp"

#include <algorithm>
#include <cstring>
#include <format>
#include <ranges>
#include <span>

#include "host/system/text.hpp"

namespace ring {
namespace {

bool is_local_source(const Site& source) {
  return source.operation == Site::Operation::declaration;
}

/// The two builds of a module are loaded at different addresses.
bool is_user_address(std::span<const std::byte> value) {
  std::uint64_t number = 0;
  if (value.size() == sizeof number) std::memcpy(&number, value.data(), sizeof number);
  return number >> 44 != 0 && number >> 47 == 0;
}

void mask_values(const TypeRef& type, std::span<const std::byte> original,
                 std::span<std::byte> varied, std::uint8_t fill_byte) {
  if (!type || type->size == 0 || original.size() != varied.size() ||
      std::ranges::equal(original, varied))
    return;
  // An uninitialized local that is stored in a buffer of numbers is used as a number.
  const bool allows_locals =
      type->kind == Type::Kind::structure || type->kind == Type::Kind::array || type->size == 1;
  const auto is_equal_or_copied = [&](std::byte original_byte, std::byte varied_byte) {
    const auto before = std::to_integer<unsigned>(original_byte),
               after = std::to_integer<unsigned>(varied_byte);
    // The fill of memory, which is zero in large buffers, and the patterns of g++ and clang++.
    return before == after || ((before == 0xcd || before == 0) && after == fill_byte) ||
           (allows_locals && (before == 0xfe || before == 0xaa || before == 0xff) && after == 0);
  };
  const std::vector<Leaf> fields = get_leaves(*type);
  for (std::size_t element = 0; element + type->size <= original.size(); element += type->size) {
    for (const Leaf& field : fields) {
      const auto before = original.subspan(element + field.offset, field.type->size);
      const auto after = varied.subspan(element + field.offset, field.type->size);
      // A bit-field shares its bytes with uninitialized bits.
      if (field.type->bits != 0 || (is_user_address(before) && is_user_address(after)) ||
          std::ranges::equal(before, after, is_equal_or_copied))
        std::ranges::copy(before, after.begin());
    }
  }
}

}  // namespace

std::vector<std::uint8_t> get_fill_bytes(const std::vector<Site>& sources) {
  if (sources.empty()) return {};
  // The default fill is negative as an integer and as a float. 0x7e is a large positive number.
  if (std::ranges::all_of(sources, is_local_source)) return {0x7e};
  return {0x7e, 0};
}

void mask_copied_bytes(const Transcript& original, Transcript& varied, std::uint8_t fill_byte) {
  for (const auto& [before, after] : std::views::zip(original.kernels, varied.kernels)) {
    for (const auto& [reply, varied_reply] : std::views::zip(before.replies, after.replies))
      mask_values(before.reply_type, reply.bytes, varied_reply.bytes, fill_byte);
    mask_values(before.state_type, before.state, after.state, fill_byte);
  }
  for (const auto& [before, after] : std::views::zip(original.buffers, varied.buffers))
    mask_values(before.element, before.bytes, after.bytes, fill_byte);
}

Finding make_uninitialized_data_finding(std::vector<Site> sources, const std::string& difference) {
  constexpr std::size_t kMaxSiteCount = 6;
  // The target of a copy adds nothing to the copy.
  const std::vector<Site> copies(sources.begin(), std::ranges::find_if(sources, is_local_source));
  std::erase_if(sources, [&](const Site& source) {
    return is_local_source(source) && std::ranges::contains(copies, source.where, &Site::where);
  });
  const std::size_t source_count = sources.size();
  sources.resize(std::min(source_count, kMaxSiteCount));
  std::vector<std::string> names;
  for (const Site& source : sources)
    if (source.memory && !std::ranges::contains(names, source.memory->name))
      names.push_back(source.memory->name);
  Finding finding{FindingKind::uninitialized_read, "of " + join(names, " or "), std::move(sources)};
  finding.notes.push_back(std::format(
      "Bytes that nothing has written affect the result: with other contents, {}.", difference));
  if (source_count > 1)
    finding.notes.push_back(
        std::format("They come from at least one of {} copies and declarations.", source_count));
  return finding;
}

}  // namespace ring
