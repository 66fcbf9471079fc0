// The hooks of the host's plain and volatile accesses. ringsim-nvcc compiles host code with
// -fsanitize=thread, so the compiler calls these functions just before each access.
#include "host/runtime/cudart/access_hooks.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstring>

namespace ring::cudart {
namespace {

/// The cost of a poll's reads, in units of one checked access.
constexpr std::uint64_t kWorkPerReadPoll = HookState::kReadsPerPoll / 4;

/// On x86-64, a load acquires and a store releases.
[[gnu::always_inline]] inline void on_volatile_access(void* address, unsigned bytes,
                                                      bool is_write) {
  if (!is_program_code || (!hook_state.has_threads && !hook_state.may_be_simulated(address)))
    return record_ordinary_access(address, is_write);
  const void* frame = __builtin_frame_address(0);
  enter_runtime([&] {
    ProgramBackend& backend = get_backend();
    if (is_simulated_memory(address)) {
      if (bytes > sizeof(abi::Word) || reinterpret_cast<std::uintptr_t>(address) % bytes != 0)
        refuse_call(
            "a volatile host access to simulated memory must be aligned, and have at most 8 bytes");
      backend.begin_volatile_access(address, bytes, is_write, capture_access_site(frame));
    } else if (is_write) {
      backend.take_step();
      backend.release(address);
      hook_state.has_written = true;
    } else {
      abi::Word value = 0;
      std::memcpy(&value, address, std::min<std::size_t>(bytes, sizeof value));
      backend.poll(address, value);
      backend.acquire(address);
    }
  });
}

}  // namespace

void check_simulated_access(const void* address, std::size_t bytes, bool is_write,
                            const void* frame) {
  if (!is_program_code || bytes == 0) return;
  enter_runtime([&] {
    if (!is_simulated_memory(address)) return;
    get_backend().check_access(address, bytes, is_write, capture_access_site(frame));
    process->result.outcome.statistics.work += 4 + bytes / 4;
  });
}

void poll_after_reads() {
  hook_state.reads_until_poll = HookState::kReadsPerPoll;
  if (!is_program_code) return;
  enter_runtime([] {
    process->result.outcome.statistics.work += kWorkPerReadPoll;
    get_backend().poll(&hook_state, get_backend().get_change_count());
  });
}

#define RINGSIM_ACCESS_HOOKS(bytes)                                 \
  RINGSIM_EXPORT void __tsan_read##bytes(void* address) {           \
    on_plain_access(address, bytes, false);                         \
  }                                                                 \
  RINGSIM_EXPORT void __tsan_write##bytes(void* address) {          \
    on_plain_access(address, bytes, true);                          \
  }                                                                 \
  RINGSIM_EXPORT void __tsan_volatile_read##bytes(void* address) {  \
    on_volatile_access(address, bytes, false);                      \
  }                                                                 \
  RINGSIM_EXPORT void __tsan_volatile_write##bytes(void* address) { \
    on_volatile_access(address, bytes, true);                       \
  }

RINGSIM_ACCESS_HOOKS(1)
RINGSIM_ACCESS_HOOKS(2)
RINGSIM_ACCESS_HOOKS(4)
RINGSIM_ACCESS_HOOKS(8)
RINGSIM_ACCESS_HOOKS(16)

RINGSIM_EXPORT void __tsan_init() {}
RINGSIM_EXPORT void __tsan_read_range(void* address, std::size_t bytes) {
  on_plain_access(address, bytes, false);
}
RINGSIM_EXPORT void __tsan_write_range(void* address, std::size_t bytes) {
  on_plain_access(address, bytes, true);
}
RINGSIM_EXPORT void __tsan_vptr_update(void* address, void* /*value*/) {
  on_plain_access(address, sizeof(void*), true);
}

// The C library's own code has no hooks.

RINGSIM_EXPORT void* memmove(void* destination, const void* source, std::size_t bytes) noexcept {
  if (is_program_code) {
    on_plain_access(source, bytes, false);
    on_plain_access(destination, bytes, true);
  }
  return RINGSIM_NEXT(memmove)(destination, source, bytes);
}

RINGSIM_EXPORT [[gnu::alias("memmove")]] void* memcpy(void*, const void*, std::size_t) noexcept;

RINGSIM_EXPORT void* memset(void* destination, int value, std::size_t bytes) noexcept {
  if (is_program_code) on_plain_access(destination, bytes, true);
  return RINGSIM_NEXT(memset)(destination, value, bytes);
}

RINGSIM_EXPORT int memcmp(const void* first, const void* second, std::size_t bytes) noexcept {
  if (is_program_code) {
    on_plain_access(first, bytes, false);
    on_plain_access(second, bytes, false);
  }
  return RINGSIM_NEXT(memcmp)(first, second, bytes);
}

RINGSIM_EXPORT ssize_t read(int descriptor, void* buffer, std::size_t bytes) {
  const ssize_t count = RINGSIM_NEXT(read)(descriptor, buffer, bytes);
  if (is_program_code && count > 0) on_plain_access(buffer, count, true);
  return count;
}

RINGSIM_EXPORT std::size_t fread(void* buffer, std::size_t size, std::size_t count, FILE* file) {
  const std::size_t read_count = RINGSIM_NEXT(fread)(buffer, size, count, file);
  if (is_program_code) on_plain_access(buffer, size * read_count, true);
  return read_count;
}

RINGSIM_EXPORT std::size_t fwrite(const void* buffer, std::size_t size, std::size_t count,
                                  FILE* file) {
  if (is_program_code) on_plain_access(buffer, size * count, false);
  return RINGSIM_NEXT(fwrite)(buffer, size, count, file);
}

}  // namespace ring::cudart
