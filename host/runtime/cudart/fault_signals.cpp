// Fatal signals in host code, and a timer that finds host loops which call no hook. The simulator's
// own handlers come first, and pass on every signal that does not interrupt device code.
#include <link.h>
#include <sys/auxv.h>
#include <sys/time.h>
#include <ucontext.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <format>

#include "host/runtime/cudart/process.hpp"

namespace ring::cudart {
namespace {

constexpr suseconds_t kTickUs = 20'000;
constexpr unsigned kMaxSecondsWithoutHook = 60;
/// The cost of finding a stuck thread, in units of one checked access.
constexpr std::uint64_t kStuckThreadWork = 2'000'000;

/// The timer's samples since the last hook.
struct TimerSamples {
  std::uint64_t activity = 0;
  unsigned tick_count = 0;
  std::array<std::uint64_t, 32> state_hashes{};
};
constinit TimerSamples timer_samples;

void handle_fatal_signal(int signal) {
  std::signal(signal, SIG_DFL);
  is_program_code = false;
  const Site site = get_backend().make_site(Site::Operation::fault, process->capture_site());
  const Finding finding{FindingKind::crash, std::format("by SIG{}", sigabbrev_np(signal)), {site}};
  if (process->request.settings.is_debugged) std::raise(SIGTRAP);
  process->abort_schedule(std::make_exception_ptr(Failure({finding})));
}

bool is_in_executable(std::uintptr_t address) {
  dl_find_object object;
  return _dl_find_object(reinterpret_cast<void*>(address), &object) == 0 &&
         *object.dlfo_link_map->l_name == '\0';
}

/// A loop whose registers and frames repeat, and which accesses no other memory, has no effect. So
/// the run does not depend on when the timer detects it.
void handle_profiling_tick(int /*signal*/, siginfo_t* /*info*/, void* context) {
  if (!is_program_code) return;
  const std::uint64_t activity = hook_state.entry_count << 32 | hook_state.reads_until_poll;
  if (activity != timer_samples.activity) timer_samples = {activity};
  const mcontext_t& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
  const auto stack = static_cast<std::uintptr_t>(machine.gregs[REG_RSP]);
  const std::uint64_t hash = XXH3_64bits_withSeed(
      reinterpret_cast<const void*>(stack),
      std::min(hook_state.stack_top - stack, HookState::kMaxHashedStackBytes),
      XXH3_64bits_withSeed(machine.gregs, (REG_RIP + 1) * sizeof(greg_t),
                           XXH3_64bits(machine.fpregs->_xmm, sizeof machine.fpregs->_xmm)));
  auto& hashes = timer_samples.state_hashes;
  if (std::ranges::contains(hashes, hash) && is_in_executable(machine.gregs[REG_RIP])) {
    enter_runtime([] {
      process->require_checked_code();
      process->result.outcome.statistics.work += kStuckThreadWork;
      get_backend().wait(&timer_samples,
                         "in a loop that has no atomic or volatile read, so the compiler may read "
                         "its variables just once",
                         ProgramBackend::kNoDeadline);
    });
  }
  hashes[timer_samples.tick_count % hashes.size()] = hash;
  if (++timer_samples.tick_count < kMaxSecondsWithoutHook * 1'000'000 / kTickUs) return;
  enter_runtime([] {
    const Site site = get_backend().make_site(Site::Operation::run, process->capture_site());
    throw Inconclusive({{FindingKind::hang,
                         std::format("was not ruled out: a host thread ran for {} s without a "
                                     "checked access",
                                     kMaxSecondsWithoutHook),
                         {site}}});
  });
}

}  // namespace

void install_fault_handlers() {
  struct sigaction action{};
  action.sa_handler = handle_fatal_signal;
  action.sa_flags = SA_ONSTACK | SA_NODEFER;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT})
    sigaction(signal, &action, nullptr);
  action.sa_sigaction = handle_profiling_tick;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(SIGPROF, &action, nullptr);
  const itimerval period{{0, kTickUs}, {0, kTickUs}};
  setitimer(ITIMER_PROF, &period, nullptr);
}

}  // namespace ring::cudart
