// Cases with several host threads. exec_test.cpp describes the comments that state each verdict.
#include <semaphore.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <future>
#include <latch>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "cases.hpp"

using namespace std::chrono_literals;

__global__ void add_one(int* value) { *value += 1; }  // add_one

static int* allocate_managed() {
  int* managed;
  CHECK_CUDA(cudaMallocManaged(&managed, sizeof(int)));
  *managed = 0;
  return managed;
}

// expect: pass
CASE(a_mutex_and_a_condition_variable_order_threads) {
  int* value = allocate_managed();
  std::mutex mutex;
  std::condition_variable condition;
  bool is_ready = false;
  std::thread consumer([&] {
    std::unique_lock lock(mutex);
    condition.wait(lock, [&] { return is_ready; });
    add_one<<<1, 1>>>(value);
  });
  *value = 1;
  {
    const std::scoped_lock lock(mutex);
    is_ready = true;
  }
  condition.notify_one();
  consumer.join();
  cudaDeviceSynchronize();
  CHECK(*value == 2);
}

// expect: data-race at add_one, unordered_write
CASE(a_launch_does_not_follow_another_thread) {
  int* value = allocate_managed();
  std::thread writer([&] {
    *value = 1;  // unordered_write
  });
  std::this_thread::sleep_for(1s);
  add_one<<<1, 1>>>(value);
  cudaDeviceSynchronize();
  writer.join();
}

// expect: data-race at add_one, unsynchronized_read
CASE(a_synchronizing_call_orders_only_its_own_thread) {
  int* value = allocate_managed();
  std::thread reader([&] {
    std::this_thread::sleep_for(1s);
    std::printf("%d\n", *value);  // unsynchronized_read
  });
  add_one<<<1, 1>>>(value);
  cudaDeviceSynchronize();
  reader.join();
}

// expect: data-race at first_write, second_write; says the two host threads
CASE(two_host_threads_race) {
  int* value = allocate_managed();
  std::thread other([&] {
    *value = 1;  // first_write
  });
  *value = 2;  // second_write
  other.join();
}

// expect: data-race at add_one
CASE(per_thread_streams_are_unordered) {
  int* value = allocate_managed();
  std::thread([&] { add_one<<<1, 1, 0, cudaStreamPerThread>>>(value); }).join();
  add_one<<<1, 1, 0, cudaStreamPerThread>>>(value);
  cudaDeviceSynchronize();
}

// expect: pass
CASE(every_kind_of_synchronization_orders_threads) {
  int* value = allocate_managed();
  std::atomic<int> turn = 0;
  std::latch latch(1);
  std::promise<void> promise;
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  std::vector<std::jthread> threads;
  threads.emplace_back([&] { while (turn != 1) {} ++*value; turn = 2; turn.notify_all(); });
  threads.emplace_back([&] { for (int seen; (seen = turn) != 2;) turn.wait(seen); ++*value; latch.count_down(); });
  threads.emplace_back([&] { latch.wait(); ++*value; sem_post(&semaphore); });
  threads.emplace_back([&] { sem_wait(&semaphore); ++*value; promise.set_value(); });
  ++*value;
  turn = 1;
  promise.get_future().wait();
  CHECK(*value == 5);
}

// expect: pass
CASE(one_time_initialization_orders_threads) {
  std::shared_mutex mutex;
  std::once_flag flag;
  const auto run = [&] {
    static int* const value = allocate_managed();
    std::call_once(flag, [] { *value = 1; cudaDeviceSynchronize(); });
    const std::shared_lock lock(mutex);
    CHECK(*value == 1);
  };
  const std::jthread first(run), second(run);
}

static thread_local struct Counter {
  ~Counter() { ++*target; }
  int* target;
} counter;

// expect: pass
CASE(thread_indices_are_reused) {
  int* value = allocate_managed();
  for (int index = 0; index < 40; ++index) std::thread([&] { counter.target = value; }).join();
  CHECK(*value == 40);
}

// expect: pass
CASE(a_host_function_runs_in_stream_order) {
  int* value = allocate_managed();
  add_one<<<1, 1>>>(value);
  cudaLaunchHostFunc(0, [](void* target) {
    *static_cast<int*>(target) *= 10;
    CHECK(cudaDeviceSynchronize() == cudaErrorNotPermitted);
  }, value);
  add_one<<<1, 1>>>(value);
  cudaStreamSynchronize(0);
  CHECK(*value == 11);
}

// expect: pass
CASE(a_watchdog_does_not_fire_early) {
  std::thread([] { std::this_thread::sleep_for(5s); std::abort(); }).detach();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  const auto start = std::chrono::steady_clock::now();
  CHECK(std::condition_variable().wait_for(lock, 1s) == std::cv_status::timeout);
  CHECK(std::chrono::steady_clock::now() - start >= 1s);
}

// expect: hang at first_lock, second_lock; says for a mutex
CASE(two_mutexes_deadlock) {
  std::mutex first, second;
  std::thread other([&] {
    const std::lock_guard outer(second);
    const std::lock_guard inner(first);  // first_lock
  });
  {
    const std::lock_guard outer(first);
    const std::lock_guard inner(second);  // second_lock
  }
  other.join();
}

// expect: hang at lost_wakeup; says on a condition variable
CASE(a_notification_is_lost) {
  std::mutex mutex;
  std::condition_variable condition;
  const std::jthread notifier([&] { condition.notify_one(); });
  std::unique_lock lock(mutex);
  condition.wait(lock);  // lost_wakeup
}

// expect: hang at atomic_poll
CASE(a_thread_polls_an_atomic_forever) {
  static std::atomic<bool> is_done;
  std::thread([] {
    while (!is_done) std::this_thread::yield();  // atomic_poll
  }).join();
}

// expect: error; says at most 32 host threads
CASE(too_many_threads_are_refused) {
  std::vector<std::jthread> threads;
  for (int index = 0; index < 40; ++index) threads.emplace_back([] {});
}

// It has its own test.
CASE(print_the_order_of_threads) {
  std::mutex mutex;
  int last = 0;
  {
    std::vector<std::jthread> threads;
    for (int index = 1; index <= 4; ++index) {
      threads.emplace_back([&, index] {
        const std::scoped_lock lock(mutex);
        std::printf("%d at %lld\n", last = index, static_cast<long long>(std::chrono::steady_clock::now().time_since_epoch().count()));
      });
    }
  }
  CHECK(last != 2);
}
