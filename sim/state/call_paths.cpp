#include "sim/state/call_paths.hpp"

#include <bit>

namespace ring::sim {

template <class Visitor>
void CallPathTable::visit_callers(const void* frame_pointer, const Fiber& fiber,
                                  Visitor visitor) const {
  struct FrameRecord {
    const FrameRecord* caller;
    const std::byte* return_address;
  };
  const auto* frame = static_cast<const FrameRecord*>(frame_pointer);
  for (unsigned depth = 1; depth < kMaxDepth && frame >= static_cast<const void*>(fiber.bottom) &&
                           frame < static_cast<const void*>(fiber.top - sizeof(FrameRecord));
       ++depth, frame = frame->caller) {
    if (static_cast<std::size_t>(frame->return_address - code_.data()) >= code_.size()) return;
    visitor(frame->return_address);
  }
}

CodeSite CallPathTable::intern_path(const void* return_address, const void* frame_pointer,
                                    const Fiber& fiber) {
  constexpr std::uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  std::uint64_t hash = reinterpret_cast<std::uintptr_t>(return_address) * kMultiplier;
  visit_callers(frame_pointer, fiber, [&](const std::byte* caller) {
    hash = (std::rotl(hash, 29) ^ reinterpret_cast<std::uintptr_t>(caller)) * kMultiplier;
  });
  CacheEntry& entry = cache_[hash >> (64 - kCacheBits)];
  if (entry.hash != hash) [[unlikely]]
    entry = {hash, find_or_add_path(return_address, frame_pointer, fiber)};
  return entry.site;
}

[[gnu::noinline]] CodeSite CallPathTable::find_or_add_path(const void* return_address,
                                                           const void* frame_pointer,
                                                           const Fiber& fiber) {
  Path path{static_cast<const std::byte*>(return_address)};
  visit_callers(frame_pointer, fiber, [&](const std::byte* caller) { path.push_back(caller); });
  if (const auto known = sites_.find(path); known != sites_.end()) return known->second;
  const std::size_t offset = code_.size() + 1 + paths_.size();
  if (path.size() == 1 || paths_.size() == kMaxPathCount || offset > kCodeSiteMask)
    return to_code_site(return_address);
  // Site 0 means that there is none.
  CodeSite site = (to_code_site(code_.data()) + offset) & kCodeSiteMask;
  if (site == 0) {
    paths_.push_back(nullptr);
    site = 1;
  }
  paths_.push_back(&sites_.emplace(std::move(path), site).first->first);
  return site;
}

CallPathTable::Path CallPathTable::get_path(CodeSite site) const {
  if (site == 0) return {};
  const std::size_t offset = (site - to_code_site(code_.data())) & kCodeSiteMask;
  if (offset <= code_.size()) return {code_.data() + offset};
  const std::size_t index = offset - code_.size() - 1;
  return index < paths_.size() ? *paths_[index] : Path{};
}

}  // namespace ring::sim
