#include "sim/abi/signals.hpp"

#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <ctime>
#include <format>
#include <optional>

#include "sim/debug/debugger.hpp"
#include "sim/diagnostics/misuse.hpp"
#include "sim/diagnostics/waits.hpp"
#include "sim/execution/termination.hpp"
#include "sim/execution/warps.hpp"
#include "sim/fiber/invariant.hpp"

namespace ring::sim {
namespace {

constexpr std::array kFaultSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
constexpr int kTimerSignal = SIGVTALRM;  // debuggers pass it on without stopping
constexpr long kTickNs = 5'000'000;
constexpr unsigned kMaxTicksWithoutStep = 4000;
/// The root-cause search has its own budget, but that does not count pure arithmetic.
constexpr unsigned kMaxRootCauseSearchTicks = 100;
constexpr std::size_t kSignalStackBytes = 256 << 10;

std::array<struct sigaction, NSIG> previous_handlers;

struct Registers {
  const std::byte* pc;
  const std::byte* sp;
  const void* fp;
  std::uint64_t hash;
};

Registers get_registers(const void* context) {
  const mcontext_t& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
  const std::uint64_t vectors = XXH3_64bits(machine.fpregs->_xmm, sizeof machine.fpregs->_xmm);
  return {reinterpret_cast<const std::byte*>(machine.gregs[REG_RIP]),
          reinterpret_cast<const std::byte*>(machine.gregs[REG_RSP]),
          reinterpret_cast<const void*>(machine.gregs[REG_RBP]),
          XXH3_64bits_withSeed(machine.gregs, (REG_RIP + 1) * sizeof(greg_t), vectors)};
#elif defined(__aarch64__)
  return {reinterpret_cast<const std::byte*>(machine.pc),
          reinterpret_cast<const std::byte*>(machine.sp),
          reinterpret_cast<const void*>(machine.regs[29]), XXH3_64bits(&machine, sizeof machine)};
#endif
}

/// Null unless the signal interrupted a device thread's code, or a call from it.
Engine* find_interrupted_engine(const Registers& registers) {
  Engine* engine = Engine::active;
  if (!engine || !is_on_device_stack() || !engine->device.is_device_thread_running())
    return nullptr;
  const Fiber& fiber = *Fiber::running;
  const bool is_on_fiber =
      registers.sp >= fiber.bottom - FiberPool::kGuardBytes && registers.sp < fiber.top;
  return is_on_fiber ? engine : nullptr;
}

void set_timer_signal_mask(int how) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, kTimerSignal);
  pthread_sigmask(how, &signals, nullptr);
}

/// Like fail_run, but on the signal stack. The next signal overwrites that stack, so the handler is
/// not resumed, and there is no root-cause search.
[[noreturn]] void fail_run_from_signal(Engine& engine, const std::function<Finding()>& describe,
                                       bool is_inconclusive = false) {
  if (engine.findings.is_searching_root_cause()) stop_run(engine);
  if (engine.device.debugger) {
    // The trap must have the interrupted thread in its backtrace, so here the handler is resumed.
    set_timer_signal_mask(SIG_BLOCK);
    engine.findings.report(describe);
    set_timer_signal_mask(SIG_UNBLOCK);
    stop_run(engine, is_inconclusive);
  }
  static std::function<void()> report_and_stop;
  report_and_stop = [&engine, describe, is_inconclusive] {
    engine.findings.report(describe);
    stop_run(engine, is_inconclusive);
  };
  run_on_host_stack(report_and_stop);
  abort_on_violated_invariant("a stopped run is never resumed");
}

void handle_fault(int signal, siginfo_t* info, void* context) {
  const Registers registers = get_registers(context);
  Engine* engine = find_interrupted_engine(registers);
  if (!engine) {
    // A hardware fault recurs when this returns. A signal that was sent must be raised again.
    sigaction(signal, &previous_handlers[signal], nullptr);
    if (info->si_code <= 0) std::raise(signal);
    return;
  }
  engine->dispatcher.flush_deferred_state();
  record_interrupted_registers(engine->device, context);
  const Fiber& fiber = *Fiber::running;
  LoadedModule& module = *engine->device.get_block().grid->module;
  // If a library or the simulator faulted, the site is the module's call.
  const CodeSite site =
      module.is_code(registers.pc)
          ? module.call_paths.intern_path(registers.pc + 1, registers.fp, fiber)
          : module.find_innermost_call(std::max<const std::byte*>(registers.sp, fiber.bottom),
                                       fiber.top);
  const auto* address = static_cast<const std::byte*>(info->si_addr);
  const bool is_stack_overflow = signal == SIGSEGV && address < fiber.bottom &&
                                 address >= fiber.bottom - FiberPool::kGuardBytes;
  fail_run_from_signal(*engine, [=] {
    return describe_signal(engine->context, signal, address, is_stack_overflow, site);
  });
}

/// The timer's samples since the running thread last entered the simulator.
struct LoopSamples {
  std::uint64_t activity = 0;
  unsigned tick_count = 0;
  std::array<std::uint64_t, 64> state_hashes{};
  std::optional<std::uint64_t> memory_hash;
};

LoopSamples samples;
unsigned root_cause_search_ticks = 0;

/// A loop whose registers, stack and memory repeat has no effect, so the run does not depend on
/// when the timer detects it.
bool detect_infinite_loop(const DeviceState& device, const Registers& registers) {
  constexpr std::size_t kRedZoneBytes = 128;
  const Fiber& fiber = *Fiber::running;
  const std::byte* live = std::max<const std::byte*>(registers.sp - kRedZoneBytes, fiber.bottom);
  const std::uint64_t state_hash = XXH3_64bits_withSeed(live, fiber.top - live, registers.hash);
  if (!std::ranges::contains(samples.state_hashes, state_hash)) {
    samples.state_hashes[samples.tick_count % samples.state_hashes.size()] = state_hash;
    return false;
  }
  const SharedMemory* shared = device.get_block().shared.get();
  const std::uint64_t hash = device.memory.compute_hash() + (shared ? shared->compute_hash() : 0);
  return std::exchange(samples.memory_hash, hash) == hash;
}

/// The other threads continue, so that a write that this one was waiting for is reported as a race.
[[noreturn]] void abandon_stuck_thread(Engine& engine, CodeSite site) {
  constexpr unsigned kMaxStuckThreads = 40;
  DeviceState& device = engine.device;
  engine.dispatcher.flush_deferred_state();
  device.get_thread().site = site;
  device.get_warp().stuck |= get_lane_bit(device.running_index);
  suspend_lane(engine);
  if (++device.counters.stuck_thread_count == kMaxStuckThreads)
    fail_run_from_signal(engine, [&engine] { return describe_hang(engine.context); });
  engine.dispatcher.abandon_current_thread();
}

void handle_timer_tick(int /*signal*/, siginfo_t* /*info*/, void* context) {
  const Registers registers = get_registers(context);
  Engine* engine = find_interrupted_engine(registers);
  if (!engine || !engine->device.get_block().grid->module->is_code(registers.pc)) return;
  DeviceState& device = engine->device;
  if (engine->findings.is_searching_root_cause() &&
      ++root_cause_search_ticks > kMaxRootCauseSearchTicks)
    stop_run(*engine);
  const std::uint64_t activity =
      device.counters.get_work() + device.timer.get_read_count() + device.get_thread_id();
  if (activity != samples.activity) samples = {activity};

  const CodeSite site = engine->device.get_block().grid->module->call_paths.intern_path(
      registers.pc + 1, registers.fp, *Fiber::running);
  if (detect_infinite_loop(device, registers)) {
    samples = {};
    record_interrupted_registers(device, context);
    abandon_stuck_thread(*engine, site);
  }
  const bool is_interrupted = device.options.stop && device.options.stop->load();
  if (++samples.tick_count < kMaxTicksWithoutStep && !is_interrupted) return;
  engine->dispatcher.flush_deferred_state();
  device.get_thread().site = site;
  fail_run_from_signal(
      *engine,
      [engine, is_interrupted] {
        return describe_waits(
            engine->context,
            is_interrupted ? "was not ruled out before the run was interrupted"
                           : std::format("was not ruled out: a thread ran for {} s without a step",
                                         kMaxTicksWithoutStep * kTickNs / 1'000'000'000));
      },
      true);
}

void install_handler(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action{};
  action.sa_sigaction = handler;
  // The handlers exit by switching fibers, so their signals must not stay blocked.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  struct sigaction previous{};
  sigaction(signal, &action, &previous);
  if (previous.sa_sigaction != handler) previous_handlers[signal] = previous;
}

struct ThreadSignalState {
  ~ThreadSignalState() {
    if (timer) timer_delete(*timer);
    const stack_t disabled{.ss_flags = SS_DISABLE};
    if (stack) sigaltstack(&disabled, nullptr);
  }

  std::optional<timer_t> timer;
  MemoryMapping stack;
};
thread_local ThreadSignalState signal_state;

}  // namespace

void install_signal_handlers() {
  samples.activity = 0;  // another run may reach the same count
  root_cause_search_ticks = 0;
  if (signal_state.timer) return;
  [[maybe_unused]] static const int at_fork =
      pthread_atfork(nullptr, nullptr, [] { signal_state.timer.reset(); });
  if (!signal_state.stack) signal_state.stack = map_memory(kSignalStackBytes);
  const stack_t stack{.ss_sp = signal_state.stack.get(), .ss_size = kSignalStackBytes};
  sigaltstack(&stack, nullptr);
  for (const int signal : kFaultSignals) install_handler(signal, handle_fault);
  install_handler(kTimerSignal, handle_timer_tick);

  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = kTimerSignal;
  event._sigev_un._tid = gettid();
  timer_t timer{};
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) != 0)
    throw Error(std::format("timer_create failed: {}", std::strerror(errno)));
  const itimerspec period{{0, kTickNs}, {0, kTickNs}};
  timer_settime(timer, 0, &period, nullptr);
  signal_state.timer = timer;
}

}  // namespace ring::sim
