// The program's threads. Each is a system thread that waits on its semaphore unless the simulator
// has selected it.
#include <pthread.h>
#include <semaphore.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <format>

#include "host/runtime/cudart/process.hpp"

extern "C" void* __libc_stack_end;

namespace ring::cudart {
namespace {

/// Device code starts on this stack, and findings are described on it.
constexpr std::size_t kMinThreadStackBytes = 1 << 20;

struct SystemThread {
  sem_t resumption;
  pthread_t handle;
  void* (*start)(void*);
  void* argument;
  std::uintptr_t stack_top;
  unsigned destructor_round_count;
  bool is_joinable, has_ended;
};

constinit std::array<SystemThread, ProgramBackend::kMaxThreadCount> system_threads{};
constinit thread_local SystemThread* current_thread = nullptr;
constinit pthread_key_t exit_key{};

unsigned get_thread_index(const SystemThread& thread) { return &thread - system_threads.data(); }

SystemThread* find_joinable_thread(pthread_t handle) {
  auto* found = std::ranges::find_if(system_threads, [&](const SystemThread& thread) {
    return thread.is_joinable && pthread_equal(thread.handle, handle) != 0;
  });
  return found == system_threads.end() ? nullptr : found;
}

/// The destructor of `exit_key`. It waits for the last round, as the others are the program's code.
void end_system_thread(void* record) {
  SystemThread& thread = *static_cast<SystemThread*>(record);
  if (++thread.destructor_round_count < PTHREAD_DESTRUCTOR_ITERATIONS) {
    pthread_setspecific(exit_key, record);
    return;
  }
  enter_runtime([&] {
    thread.has_ended = true;
    get_backend().release(&thread);
    get_backend().notify(&thread, ProgramBackend::kMaxThreadCount);
  });
  is_program_code = false;
  get_backend().end_thread(thread.is_joinable);
}

void* run_system_thread(void* record) {
  SystemThread& thread = *(current_thread = static_cast<SystemThread*>(record));
  thread.stack_top = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  process->suspend_thread();
  pthread_setspecific(exit_key, record);
  enter_runtime([] { get_backend().begin_thread(); });
  return thread.start(thread.argument);
}

}  // namespace

void adopt_main_thread() {
  current_thread = system_threads.data();
  sem_init(&current_thread->resumption, 0, 0);
  hook_state.stack_top = current_thread->stack_top =
      reinterpret_cast<std::uintptr_t>(__libc_stack_end);
  pthread_key_create(&exit_key, end_system_thread);
}

void Process::resume_thread(unsigned index) { sem_post(&system_threads[index].resumption); }

void Process::suspend_thread() {
  while (sem_wait(&current_thread->resumption) != 0) continue;
  hook_state.stack_top = current_thread->stack_top;
}

int create_host_thread(pthread_t* handle, const pthread_attr_t* attributes, void* (*start)(void*),
                       void* argument) {
  const std::optional<unsigned> index = get_backend().create_thread();
  if (!index) {
    refuse_call(
        std::format("at most {} host threads can exist at once, counting those that have "
                    "ended and have not been joined",
                    ProgramBackend::kMaxThreadCount));
  }
  pthread_attr_t own_attributes;
  pthread_attr_init(&own_attributes);
  int detach_state = PTHREAD_CREATE_JOINABLE;
  if (attributes) {
    std::size_t stack_bytes = 0;
    pthread_attr_getdetachstate(attributes, &detach_state);
    pthread_attr_getstacksize(attributes, &stack_bytes);
    pthread_attr_setdetachstate(&own_attributes, detach_state);
    pthread_attr_setstacksize(&own_attributes, stack_bytes + kMinThreadStackBytes);
  }
  SystemThread& thread = system_threads[*index];
  thread = {
      .start = start, .argument = argument, .is_joinable = detach_state == PTHREAD_CREATE_JOINABLE};
  sem_init(&thread.resumption, 0, 0);
  hook_state.has_threads = true;
  if (const int error = pthread_create(&thread.handle, &own_attributes, run_system_thread, &thread))
    refuse_call(std::format("cannot create a host thread: {}", std::strerror(error)));
  *handle = thread.handle;
  return 0;
}

RINGSIM_EXPORT int pthread_create(pthread_t* handle, const pthread_attr_t* attributes,
                                  void* (*start)(void*), void* argument) noexcept {
  if (!is_program_code) return RINGSIM_NEXT(pthread_create)(handle, attributes, start, argument);
  return enter_runtime([&] {
    const int error = create_host_thread(handle, attributes, start, argument);
    get_backend().take_step();
    return error;
  });
}

RINGSIM_EXPORT int pthread_join(pthread_t handle, void** result) {
  if (!is_program_code) return RINGSIM_NEXT(pthread_join)(handle, result);
  return enter_runtime([&] {
    SystemThread* thread = find_joinable_thread(handle);
    if (!thread) return EINVAL;
    if (thread == current_thread) return EDEADLK;
    const unsigned index = get_thread_index(*thread);
    if (!thread->has_ended)
      get_backend().wait(thread, std::format("for the end of host thread {}", index),
                         ProgramBackend::kNoDeadline);
    get_backend().acquire(thread);
    get_backend().retire_thread(index, true);
    thread->is_joinable = false;
    return pthread_join(handle, result);
  });
}

RINGSIM_EXPORT int pthread_detach(pthread_t handle) noexcept {
  if (!is_program_code) return RINGSIM_NEXT(pthread_detach)(handle);
  return enter_runtime([&] {
    SystemThread* thread = find_joinable_thread(handle);
    if (!thread) return EINVAL;
    if (thread->has_ended) get_backend().retire_thread(get_thread_index(*thread), false);
    thread->is_joinable = false;
    return pthread_detach(handle);
  });
}

RINGSIM_EXPORT void pthread_exit(void* result) {
  if (is_program_code && current_thread == system_threads.data())
    enter_runtime([] { refuse_call("pthread_exit() in the main thread is not simulated"); });
  RINGSIM_NEXT(pthread_exit)(result);
  std::unreachable();
}

}  // namespace ring::cudart
