// The process of one schedule, and the entry from the program's code into it.
#pragma once

#include <dlfcn.h>

#include <exception>
#include <map>
#include <optional>
#include <set>
#include <type_traits>

#include "host/device/program_backend.hpp"
#include "host/runtime/cudart/call_sites.hpp"
#include "host/runtime/protocol.hpp"

#define RINGSIM_EXPORT extern "C" [[gnu::visibility("default")]]

/// The definition of `name` that this library hides. The cache needs no guard, as guards are
/// intercepted too.
#define RINGSIM_NEXT(name)                            \
  ([] {                                               \
    static constinit void* next = nullptr;            \
    if (!next) next = dlsym(RTLD_NEXT, #name);        \
    return reinterpret_cast<decltype(&::name)>(next); \
  }())

namespace ring::cudart {

/// False while the thread is in this library or the simulator, whose calls are not intercepted.
extern constinit thread_local bool is_program_code;

/// What the hooks of every access read. Only one thread runs at a time.
struct HookState {
  static constexpr unsigned kReadsPerPoll = 1 << 16;
  /// Only this much of a stack is part of the thread's state hash.
  static constexpr std::uintptr_t kMaxHashedStackBytes = 64 << 10;

  struct Range {
    bool contains(const void* address) const {
      return reinterpret_cast<std::uintptr_t>(address) - begin < size;
    }
    void extend(std::span<const std::byte> memory);

    std::uintptr_t begin = 0, size = 0;
  };

  bool may_be_simulated(const void* address) const {
    return allocations.contains(address) || other_memory.contains(address);
  }

  Range allocations;
  Range other_memory;  // covers all registered memory and managed variables
  std::uintptr_t stack_top = 0;
  unsigned reads_until_poll = kReadsPerPoll;
  bool has_written = false;  // outside its hashed frames, since the last entry
  bool has_threads = false;
  std::uint64_t entry_count = 0;
};
extern constinit HookState hook_state;

class Process final : public ProgramHost {
 public:
  Process(Channel& channel, ScheduleRequest request, const std::atomic<bool>& stop);

  void resume_thread(unsigned index) override;
  void suspend_thread() override;
  sim::CodeSite capture_site() override { return call_sites.capture_by_unwinding(); }
  std::vector<StackFrame> get_stack(sim::CodeSite site) override;

  /// Writes the printf output of device code to standard output.
  void flush_device_output() const;
  /// Throws Error if the program has host code that is not instrumented.
  void require_checked_code() const;
  /// Lets the device finish, and sends the result. The process must then exit.
  void finish_after_exit();
  /// Sends the result of a run that `error` ended, and exits.
  [[noreturn]] void abort_schedule(const std::exception_ptr& error);

  Channel& channel;
  const ScheduleRequest request;
  ScheduleResult result;
  CallSites call_sites;
  sim::CodeSite exit_site = 0;
  std::set<const void*> initializing_objects;
  std::map<const void*, std::pair<unsigned, unsigned>> barriers;  // thread and arrival counts
  std::unique_ptr<ProgramBackend> backend;

 private:
  void send_result(const std::vector<Finding>& fatal_findings);

  std::map<sim::CodeSite, std::vector<StackFrame>> stacks_;
};

/// Null in the fork server. It points into static storage, and is never destroyed, because other
/// threads are still suspended in it at exit.
extern constinit Process* process;

inline ProgramBackend& get_backend() { return *process->backend; }

/// Throws Error at the calling line of the program.
[[noreturn]] void refuse_call(const std::string& cause);

/// `frame` is that of a function that has saved every callee-saved register.
void run_in_runtime(const void* frame, void (*function)(void*), void* argument) noexcept;

/// Runs `function` as the runtime. The caller's registers are spilled next to its frames, so that
/// the two can be hashed without any of the runtime's state.
template <class Function>
[[gnu::always_inline]] inline auto enter_runtime(Function function) {
  __builtin_unwind_init();
  if constexpr (std::is_void_v<decltype(function())>) {
    run_in_runtime(
        __builtin_frame_address(0), [](void* target) { (*static_cast<Function*>(target))(); },
        &function);
  } else {
    decltype(function()) result{};
    enter_runtime([&] { result = function(); });
    return result;
  }
}

/// Runs `function` as the program, from within enter_runtime().
void call_program(const std::function<void()>& function);

// In threads.cpp.
void adopt_main_thread();
/// Returns an error number.
int create_host_thread(pthread_t* handle, const pthread_attr_t* attributes, void* (*start)(void*),
                       void* argument);

// In time.cpp.
/// The simulated time at which every clock reads `time`. Null means no deadline.
std::uint64_t to_deadline_ns(const timespec* time);
std::uint64_t to_nanoseconds(const timespec& time);

// In fault_signals.cpp.
void install_fault_handlers();

}  // namespace ring::cudart
