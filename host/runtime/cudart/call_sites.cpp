#include "host/runtime/cudart/call_sites.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <bit>
#include <filesystem>

namespace ring::cudart {
namespace {

/// Recursion can make exponentially many stacks. Past this count, new ones have no site.
constexpr std::size_t kMaxStackCount = 1 << 20;

}  // namespace

bool CallSites::Stack::add_call(std::uintptr_t address) {
  addresses[size++] = address;
  hash = (std::rotl(hash, 29) ^ address) * 0x9e3779b97f4a7c15;
  return size < addresses.size();
}

sim::CodeSite CallSites::capture_from_frame(const void* frame, std::uintptr_t stack_top) {
  Stack stack;
  for (auto address = reinterpret_cast<std::uintptr_t>(frame);;) {
    const auto* record = reinterpret_cast<const std::uintptr_t*>(address);
    const std::uintptr_t caller = record[0];
    if (!stack.add_call(record[1] - 1) || caller <= address || caller % 8 != 0 ||
        caller > stack_top - 2 * sizeof caller)
      return intern_stack(stack);
    address = caller;
  }
}

sim::CodeSite CallSites::capture_by_unwinding() {
  Stack stack;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* target) {
        int is_interrupted = 0;
        const std::uintptr_t address = _Unwind_GetIPInfo(context, &is_interrupted);
        return static_cast<Stack*>(target)->add_call(address - (is_interrupted ? 0 : 1))
                   ? _URC_NO_REASON
                   : _URC_END_OF_STACK;
      },
      &stack);
  return intern_stack(stack);
}

sim::CodeSite CallSites::intern_stack(const Stack& stack) {
  if (const auto known = sites_by_hash_.find(stack.hash); known != sites_by_hash_.end())
    return known->second;
  if (stacks_.size() == kMaxStackCount) return 0;
  stacks_.emplace_back(stack.addresses.begin(), stack.addresses.begin() + stack.size);
  return sites_by_hash_[stack.hash] = stacks_.size();
}

std::vector<CodeAddress> CallSites::get_calls(sim::CodeSite site) const {
  std::vector<CodeAddress> calls;
  for (const std::uintptr_t address : stacks_.at(site - 1)) {
    dl_find_object object;
    if (_dl_find_object(reinterpret_cast<void*>(address), &object) != 0) continue;
    const link_map& library = *object.dlfo_link_map;
    calls.push_back(
        {*library.l_name != '\0' ? library.l_name : std::filesystem::read_symlink("/proc/self/exe"),
         address - library.l_addr});
  }
  return calls;
}

}  // namespace ring::cudart
