#include "sim/checkers/stack_checker.hpp"

#include <algorithm>

namespace ring::sim {
namespace {

/// The saved frame pointer and the return address, which lie at a frame pointer.
struct FrameLink {
  const FrameLink* caller;
  const void* return_address;
};

bool is_array_local(const LocalVariable& local) {
  return local.declaration.type && local.declaration.type->kind == Type::Kind::array;
}

/// Whether a pointer to an element of `array` may also point to `other`.
bool can_alias(const LocalVariable& array, const LocalVariable& other) {
  const Type* element = array.declaration.type.get();
  while (element->kind == Type::Kind::array) element = element->element.get();
  const TypeRef& type = other.declaration.type;
  return !type || type->kind == Type::Kind::array || type->kind == Type::Kind::structure ||
         element->kind == Type::Kind::structure ||
         (type->kind == element->kind && type->size == element->size);
}

}  // namespace

std::optional<LocalOverrun> StackChecker::check_access(const StackAccess& access,
                                                       const Fiber& fiber,
                                                       const LoadedModule& module) {
  constexpr std::ptrdiff_t kMaxOverrunBytes = 16;
  const auto get_depth = [&](const void* address) {
    return static_cast<std::uint32_t>(fiber.top - static_cast<const std::byte*>(address));
  };

  // Find the frame that holds the address.
  const auto* frame = static_cast<const FrameLink*>(access.frame_pointer);
  const void* return_address = access.return_address;
  while (fiber.stack_contains(frame) && access.address >= frame + 1 && frame->caller > frame) {
    return_address = frame->return_address;
    frame = frame->caller;
  }
  const std::ptrdiff_t offset =
      static_cast<const std::byte*>(access.address) - reinterpret_cast<const std::byte*>(frame);
  const auto bytes = static_cast<std::ptrdiff_t>(access.bytes);
  const std::span<const LocalVariable> locals = module.get_locals(return_address);
  const auto found = std::ranges::find_if(locals, [&](const LocalVariable& local) {
    return local.frame_offset && offset >= *local.frame_offset &&
           offset + bytes <= *local.frame_offset + static_cast<std::ptrdiff_t>(local.bytes);
  });
  const LocalVariable* variable = found == locals.end() ? nullptr : &*found;

  const std::uint32_t depth = get_depth(access.address);
  CacheEntry entry{access.return_address, depth,
                   depth - static_cast<std::uint32_t>(std::min<std::size_t>(depth, access.bytes))};
  const std::pair key(static_cast<const void*>(&module), access.site);
  if (is_used_.size() <= depth) is_used_.resize(depth + 1);
  if (variable && is_array_local(*variable)) {
    last_arrays_[key] = {variable, get_depth(frame)};
  } else {
    const auto last = last_arrays_.find(key);
    if (last != last_arrays_.end() && last->second.frame_depth == get_depth(frame) &&
        !is_used_[depth]) {
      const LocalVariable& array = *last->second.array;
      const std::ptrdiff_t array_offset = offset - *array.frame_offset;
      if (array_offset >= -kMaxOverrunBytes &&
          array_offset < static_cast<std::ptrdiff_t>(array.bytes) + kMaxOverrunBytes &&
          (!variable || !can_alias(array, *variable)))
        return LocalOverrun{&array, array_offset};
    }
    std::fill(is_used_.begin() + entry.end_depth + 1, is_used_.begin() + depth + 1, true);
  }
  if (variable) {
    entry.begin_depth = depth + (offset - *variable->frame_offset);
    entry.end_depth = entry.begin_depth - variable->bytes;
  } else if (locals.empty() && return_address == access.return_address) {
    entry = {access.return_address, get_depth(fiber.bottom), get_depth(frame)};
  }
  cache_.resize(kCacheSize);
  cache_[get_cache_index(access.return_address, 0)] = entry;
  cache_[get_cache_index(access.return_address, depth)] = entry;
  return std::nullopt;
}

}  // namespace ring::sim
