#include "host/runtime/cudart/process.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "host/runtime/cudart/remote_explorer.hpp"
#include "sim/fiber/fiber.hpp"

namespace ring::cudart {

constinit thread_local bool is_program_code = false;
constinit HookState hook_state;
constinit Process* process = nullptr;

namespace {

/// The runtime's frames would otherwise reappear in the padding of the program's next frames, and
/// change the state hash of a polling loop.
[[gnu::noinline]] void clear_dead_stack() {
  char dead[1024];
  explicit_bzero(dead, sizeof dead);
}

}  // namespace

void HookState::Range::extend(std::span<const std::byte> memory) {
  const auto first = reinterpret_cast<std::uintptr_t>(memory.data());
  const std::uintptr_t end = std::max(begin + size, first + memory.size());
  begin = size == 0 ? first : std::min(begin, first);
  size = end - begin;
}

Process::Process(Channel& channel, ScheduleRequest schedule_request, const std::atomic<bool>& stop)
    : channel(channel), request(std::move(schedule_request)) {
  const ScheduleRequest::Settings& settings = request.settings;
  SimulatorOptions options{.seed = settings.seed,
                           .checks = settings.checks,
                           .max_steps = settings.max_steps,
                           .keep_going = true,
                           .vary_undefined_values = settings.vary_undefined_values,
                           .trap_on_finding = settings.is_debugged,
                           .stop = &stop,
                           .limits = settings.limits,
                           .uninitialized_byte = settings.uninitialized_byte};
  if (settings.target_runnable_thread_count)
    options.scheduler = make_remote_scheduler(channel, *settings.target_runnable_thread_count);
  if (settings.has_observer) options.observer = make_remote_observer(channel);
  backend = make_program_backend(std::move(options), *this);
  hook_state.allocations.extend(backend->get_allocation_range());
}

std::vector<StackFrame> Process::get_stack(sim::CodeSite site) {
  const auto [entry, is_new] = stacks_.try_emplace(site);
  if (is_new && site != 0) {
    entry->second = channel.call({}, MessageKind::host_stack, call_sites.get_calls(site))
                        .read<std::vector<StackFrame>>();
  }
  return entry->second;
}

void Process::flush_device_output() const {
  const std::string text = backend->take_output();
  if (!text.empty()) std::fwrite(text.data(), 1, text.size(), stdout);
}

void Process::require_checked_code() const {
  if (!request.unchecked_code_error.empty()) refuse_call(request.unchecked_code_error);
}

void Process::send_result(const std::vector<Finding>& fatal_findings) {
  flush_device_output();
  std::fflush(stdout);
  RunRecord record = backend->make_record();
  RunOutcome& outcome = result.outcome;
  outcome.findings = std::move(record.findings);
  for (const Finding& finding : fatal_findings) {
    const auto is_same = [&](const Finding& other) { return is_same_finding(finding, other); };
    if (std::ranges::none_of(outcome.findings, is_same)) outcome.findings.push_back(finding);
  }
  outcome.undefined_shuffles = std::move(record.undefined_shuffles);
  outcome.uninitialized_sources = std::move(record.uninitialized_sources);
  outcome.statistics.step_count = record.steps;
  outcome.statistics.work += record.work;
  channel.send(MessageKind::result, result);
}

void Process::finish_after_exit() {
  if (exit_site != 0) result.exit_call = backend->make_site(Site::Operation::none, exit_site);
  backend->drain();
  result.has_exited = true;
  send_result({});
}

void Process::abort_schedule(const std::exception_ptr& error) {
  std::vector<Finding> fatal_findings;
  try {
    try {
      std::rethrow_exception(error);
    } catch (const Inconclusive& stop) {
      result.thread_states = stop.findings();
    } catch (const Failure& failure) {
      fatal_findings = failure.findings();
    } catch (const Error& refusal) {
      result.error_location = refusal.where();
      result.error = refusal.cause();
    } catch (const std::exception& other) {
      result.error = other.what();
    }
    send_result(fatal_findings);
  } catch (const Channel::ChannelClosed&) {
    _exit(1);  // ringsim has ended
  }
  _exit(0);
}

void refuse_call(const std::string& cause) {
  throw Error(get_headline(process->get_stack(process->capture_site())), cause);
}

void run_in_runtime(const void* frame, void (*function)(void*), void* argument) noexcept {
  const int error_number = errno;
  is_program_code = false;
  ++hook_state.entry_count;
  const std::byte* state = sim::get_caller_state(frame);
  const std::uintptr_t state_bytes =
      std::min(hook_state.stack_top - reinterpret_cast<std::uintptr_t>(state),
               HookState::kMaxHashedStackBytes);
  try {
    get_backend().begin_call({state, state_bytes}, std::exchange(hook_state.has_written, false));
    function(argument);
  } catch (...) {
    process->abort_schedule(std::current_exception());
  }
  clear_dead_stack();
  is_program_code = true;
  errno = error_number;
}

void call_program(const std::function<void()>& function) {
  is_program_code = true;
  function();
  is_program_code = false;
  get_backend().begin_call({}, std::exchange(hook_state.has_written, false));
}

}  // namespace ring::cudart
