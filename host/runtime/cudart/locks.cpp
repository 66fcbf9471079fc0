// Mutexes, condition variables, semaphores, barriers and futexes. A call that would block waits in
// the simulator, and each handover orders the two threads. A lock's state stays in the C library's
// object, which is only ever tried.
#include <cxxabi.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <format>

#include "host/runtime/cudart/process.hpp"

namespace ring::cudart {
namespace {

constexpr unsigned kAllThreads = ProgramBackend::kMaxThreadCount;
constexpr std::uint64_t kNoWait = 0;

/// Calls `try_lock` until it returns something other than EBUSY, or the deadline passes.
int acquire_lock(const volatile void* object, const char* reason, std::uint64_t deadline_ns,
                 const std::function<int()>& try_lock) {
  const auto* key = const_cast<const void*>(object);
  ProgramBackend& backend = get_backend();
  if (hook_state.has_threads) backend.poll(key, backend.get_change_count());
  int error = 0;
  while ((error = try_lock()) == EBUSY) {
    if (!backend.wait(key, reason, deadline_ns)) return deadline_ns == kNoWait ? EBUSY : ETIMEDOUT;
  }
  backend.acquire(key);
  return error;
}

void release_lock(const volatile void* object) {
  get_backend().release(const_cast<const void*>(object));
  get_backend().notify(const_cast<const void*>(object), kAllThreads);
}

int lock_mutex(pthread_mutex_t* mutex, std::uint64_t deadline_ns) {
  return acquire_lock(mutex, "for a mutex", deadline_ns,
                      [&] { return pthread_mutex_trylock(mutex); });
}

int lock_for_reading(pthread_rwlock_t* lock, std::uint64_t deadline_ns) {
  return acquire_lock(lock, "for a shared mutex", deadline_ns,
                      [&] { return pthread_rwlock_tryrdlock(lock); });
}

int lock_for_writing(pthread_rwlock_t* lock, std::uint64_t deadline_ns) {
  return acquire_lock(lock, "for a shared mutex", deadline_ns,
                      [&] { return pthread_rwlock_trywrlock(lock); });
}

int lock_spin_lock(pthread_spinlock_t* lock, std::uint64_t deadline_ns) {
  return acquire_lock(lock, "for a spin lock", deadline_ns,
                      [&] { return pthread_spin_trylock(lock); });
}

int wait_on_condition(pthread_cond_t* condition, pthread_mutex_t* mutex,
                      std::uint64_t deadline_ns) {
  get_backend().take_step();
  release_lock(mutex);
  if (const int error = pthread_mutex_unlock(mutex)) return error;
  const bool is_notified = get_backend().wait(condition, "on a condition variable", deadline_ns);
  lock_mutex(mutex, ProgramBackend::kNoDeadline);
  return is_notified ? 0 : ETIMEDOUT;
}

int notify_condition(pthread_cond_t* condition, unsigned max_count) {
  get_backend().take_step();
  get_backend().notify(condition, max_count);
  return 0;
}

/// Returns the result of a semaphore or futex function, for a positive error number or 0.
int set_error_number(int error) {
  if (error == 0) return 0;
  errno = error;
  return -1;
}

int decrement_semaphore(sem_t* semaphore, std::uint64_t deadline_ns) {
  const int error = acquire_lock(semaphore, "on a semaphore", deadline_ns,
                                 [&] { return sem_trywait(semaphore) == 0 ? 0 : EBUSY; });
  hook_state.has_written |= error == 0;
  return error == EBUSY ? EAGAIN : error;
}

/// Only one thread at a time may be inside the C library's one-time initialization of `object`.
void begin_initialization(const void* object) {
  enter_runtime([&] {
    acquire_lock(object, "for a one-time initialization", ProgramBackend::kNoDeadline,
                 [&] { return process->initializing_objects.insert(object).second ? 0 : EBUSY; });
  });
}

void end_initialization(const void* object) {
  enter_runtime([&] {
    process->initializing_objects.erase(object);
    release_lock(object);
  });
}

int wait_at_barrier(pthread_barrier_t* barrier) {
  get_backend().take_step();
  get_backend().release(barrier);
  auto& [thread_count, arrival_count] = process->barriers[barrier];
  const bool is_last = ++arrival_count == thread_count;
  if (is_last) {
    arrival_count = 0;
    get_backend().notify(barrier, kAllThreads);
  } else {
    get_backend().wait(barrier, "at a barrier", ProgramBackend::kNoDeadline);
  }
  get_backend().acquire(barrier);
  return is_last ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}

/// Returns a count of threads, or a negated error number.
long execute_futex(const std::uint32_t* word, int command, std::uint32_t value,
                   const timespec* timeout) {
  ProgramBackend& backend = get_backend();
  backend.take_step();
  if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET) return backend.notify(word, value);
  if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)
    refuse_call(std::format("futex operation {} is not simulated", command));
  if (*word != value) return -EAGAIN;
  const std::uint64_t deadline_ns = timeout && command == FUTEX_WAIT
                                        ? backend.get_time_ns() + to_nanoseconds(*timeout)
                                        : to_deadline_ns(timeout);
  return backend.wait(word, "for a notification of an atomic, a future or a semaphore", deadline_ns)
             ? 0
             : -ETIMEDOUT;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and declarators.
#define RINGSIM_INTERCEPT(name, parameters, arguments, result) \
  RINGSIM_EXPORT int name parameters {                         \
    if (!is_program_code) return RINGSIM_NEXT(name) arguments; \
    return result;                                             \
  }

/// The four forms of one way to acquire an object.
#define RINGSIM_INTERCEPT_WAITS(Type, blocking, trying, timed, clocked, function, convert, ...) \
  RINGSIM_INTERCEPT(                                                                            \
      blocking, (Type * object) __VA_ARGS__, (object),                                          \
      convert(enter_runtime([&] { return function(object, ProgramBackend::kNoDeadline); })))    \
  RINGSIM_INTERCEPT(trying, (Type * object) noexcept, (object),                                 \
                    convert(enter_runtime([&] { return function(object, kNoWait); })))          \
  RINGSIM_INTERCEPT(                                                                            \
      timed, (Type * object, const timespec* time) __VA_ARGS__, (object, time),                 \
      convert(enter_runtime([&] { return function(object, to_deadline_ns(time)); })))           \
  RINGSIM_INTERCEPT(                                                                            \
      clocked, (Type * object, clockid_t clock, const timespec* time) __VA_ARGS__,              \
      (object, clock, time),                                                                    \
      convert(enter_runtime([&] { return function(object, to_deadline_ns(time)); })))

#define RINGSIM_INTERCEPT_RELEASE(Type, name)                          \
  RINGSIM_EXPORT int name(Type* object) noexcept {                     \
    if (is_program_code) enter_runtime([&] { release_lock(object); }); \
    return RINGSIM_NEXT(name)(object);                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

RINGSIM_INTERCEPT_WAITS(pthread_mutex_t, pthread_mutex_lock, pthread_mutex_trylock,
                        pthread_mutex_timedlock, pthread_mutex_clocklock, lock_mutex, int, noexcept)
RINGSIM_INTERCEPT_WAITS(pthread_rwlock_t, pthread_rwlock_rdlock, pthread_rwlock_tryrdlock,
                        pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock, lock_for_reading,
                        int, noexcept)
RINGSIM_INTERCEPT_WAITS(pthread_rwlock_t, pthread_rwlock_wrlock, pthread_rwlock_trywrlock,
                        pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock, lock_for_writing,
                        int, noexcept)
RINGSIM_INTERCEPT_WAITS(sem_t, sem_wait, sem_trywait, sem_timedwait, sem_clockwait,
                        decrement_semaphore, set_error_number)
RINGSIM_INTERCEPT(pthread_spin_lock, (pthread_spinlock_t * lock) noexcept, (lock),
                  enter_runtime([&] { return lock_spin_lock(lock, ProgramBackend::kNoDeadline); }))
RINGSIM_INTERCEPT(pthread_spin_trylock, (pthread_spinlock_t * lock) noexcept, (lock),
                  enter_runtime([&] { return lock_spin_lock(lock, kNoWait); }))
RINGSIM_INTERCEPT_RELEASE(pthread_mutex_t, pthread_mutex_unlock)
RINGSIM_INTERCEPT_RELEASE(pthread_rwlock_t, pthread_rwlock_unlock)
RINGSIM_INTERCEPT_RELEASE(pthread_spinlock_t, pthread_spin_unlock)

RINGSIM_EXPORT int sem_post(sem_t* semaphore) noexcept {
  if (is_program_code) {
    enter_runtime([&] { release_lock(semaphore); });
    hook_state.has_written = true;
  }
  return RINGSIM_NEXT(sem_post)(semaphore);
}

RINGSIM_INTERCEPT(pthread_cond_wait, (pthread_cond_t * condition, pthread_mutex_t* mutex),
                  (condition, mutex), enter_runtime([&] {
                    return wait_on_condition(condition, mutex, ProgramBackend::kNoDeadline);
                  }))
RINGSIM_INTERCEPT(pthread_cond_timedwait,
                  (pthread_cond_t * condition, pthread_mutex_t* mutex, const timespec* time),
                  (condition, mutex, time), enter_runtime([&] {
                    return wait_on_condition(condition, mutex, to_deadline_ns(time));
                  }))
RINGSIM_INTERCEPT(pthread_cond_clockwait,
                  (pthread_cond_t * condition, pthread_mutex_t* mutex, clockid_t clock,
                   const timespec* time),
                  (condition, mutex, clock, time), enter_runtime([&] {
                    return wait_on_condition(condition, mutex, to_deadline_ns(time));
                  }))
RINGSIM_INTERCEPT(pthread_cond_signal, (pthread_cond_t * condition) noexcept, (condition),
                  enter_runtime([&] { return notify_condition(condition, 1); }))
RINGSIM_INTERCEPT(pthread_cond_broadcast, (pthread_cond_t * condition) noexcept, (condition),
                  enter_runtime([&] { return notify_condition(condition, kAllThreads); }))
RINGSIM_INTERCEPT(pthread_barrier_wait, (pthread_barrier_t * barrier) noexcept, (barrier),
                  enter_runtime([&] { return wait_at_barrier(barrier); }))

RINGSIM_EXPORT int pthread_barrier_init(pthread_barrier_t* barrier,
                                        const pthread_barrierattr_t* attributes,
                                        unsigned thread_count) noexcept {
  if (is_program_code) enter_runtime([&] { process->barriers[barrier] = {thread_count, 0}; });
  return RINGSIM_NEXT(pthread_barrier_init)(barrier, attributes, thread_count);
}

RINGSIM_EXPORT int pthread_once(pthread_once_t* flag, void (*initialize)()) {
  if (!is_program_code) return RINGSIM_NEXT(pthread_once)(flag, initialize);
  begin_initialization(flag);
  const std::unique_ptr<const void, void (*)(const void*)> guard(flag, end_initialization);
  return RINGSIM_NEXT(pthread_once)(flag, initialize);
}

RINGSIM_EXPORT long syscall(long number, ...) noexcept {
  std::va_list list;
  va_start(list, number);
  std::array<long, 6> arguments;
  for (long& argument : arguments) argument = va_arg(list, long);
  va_end(list);
  const auto [first, second, third, fourth, fifth, sixth] = arguments;
  if (!is_program_code || number != SYS_futex)
    return RINGSIM_NEXT(syscall)(number, first, second, third, fourth, fifth, sixth);
  const long result = enter_runtime([&] {
    return execute_futex(reinterpret_cast<const std::uint32_t*>(first),
                         static_cast<int>(second) & FUTEX_CMD_MASK, third,
                         reinterpret_cast<const timespec*>(fourth));
  });
  return result < 0 ? set_error_number(static_cast<int>(-result)) : result;
}

}  // namespace ring::cudart

// The guards of function-local statics.
using __cxxabiv1::__cxa_guard_abort;
using __cxxabiv1::__cxa_guard_acquire;
using __cxxabiv1::__cxa_guard_release;

namespace __cxxabiv1 {

RINGSIM_EXPORT int __cxa_guard_acquire(__guard* guard) {
  using namespace ring::cudart;
  if (is_program_code) begin_initialization(guard);
  const int must_initialize = RINGSIM_NEXT(__cxa_guard_acquire)(guard);
  if (is_program_code && must_initialize == 0) end_initialization(guard);
  return must_initialize;
}

RINGSIM_EXPORT void __cxa_guard_release(__guard* guard) noexcept {
  RINGSIM_NEXT(__cxa_guard_release)(guard);
  if (ring::cudart::is_program_code) ring::cudart::end_initialization(guard);
}

RINGSIM_EXPORT void __cxa_guard_abort(__guard* guard) noexcept {
  RINGSIM_NEXT(__cxa_guard_abort)(guard);
  if (ring::cudart::is_program_code) ring::cudart::end_initialization(guard);
}

}  // namespace __cxxabiv1
