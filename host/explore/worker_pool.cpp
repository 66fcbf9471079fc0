#include "host/explore/worker_pool.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <format>
#include <thread>
#include <utility>

namespace ring {
namespace {

/// The maximum number of schedules by which the workers may lead the parent.
constexpr std::uint64_t kResultSlotCount = 8192;
/// The parent polls, because a wakeup for each schedule would take a core from the workers.
constexpr std::chrono::milliseconds kPollInterval{2};

Error make_start_error() {
  return Error(std::format("cannot start a worker for --jobs: {}", std::strerror(errno)));
}

}  // namespace

struct WorkerPool::SharedResultTable {
  struct Slot {
    std::atomic<std::uint64_t> sequence;  // 1 + the index of the schedule in `result`
    WorkerResult result;
  };

  alignas(64) std::atomic<std::uint64_t> next_index;
  alignas(64) std::atomic<std::uint64_t> collected_index;  // the slots of lower indices are free
  Slot slots[kResultSlotCount];
};

WorkerPool::WorkerPool(Job job, std::uint64_t begin_index, std::uint64_t end_index)
    : job_(std::move(job)), end_index_(end_index) {
  void* memory = mmap(nullptr, sizeof(SharedResultTable), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw make_start_error();
  table_ = new (memory) SharedResultTable{begin_index, begin_index, {}};
}

WorkerPool::~WorkerPool() {
  for (const pid_t worker : workers_) kill(worker, SIGKILL);
  for (const pid_t worker : workers_) waitpid(worker, nullptr, 0);
  munmap(table_, sizeof(SharedResultTable));
}

void WorkerPool::start_worker() {
  std::fflush(nullptr);  // otherwise a worker that prints would repeat the buffered output
  const pid_t parent = getpid();
  const pid_t worker = fork();
  if (worker < 0) throw make_start_error();
  if (worker > 0) return workers_.push_back(worker);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() == parent) run_jobs();
  _exit(0);
}

/// A worker exits after a schedule that does not pass, because the parent collects no later one.
void WorkerPool::run_jobs() const {
  for (bool has_passed = true; has_passed;) {
    const std::uint64_t index = table_->next_index++;
    if (index >= end_index_) return;
    while (index - table_->collected_index >= kResultSlotCount)
      std::this_thread::sleep_for(kPollInterval);
    SharedResultTable::Slot& slot = table_->slots[index % kResultSlotCount];
    try {
      slot.result = job_(index);
    } catch (...) {
      slot.result = {};
    }
    has_passed = slot.result.has_passed;
    slot.sequence.store(index + 1, std::memory_order_release);
  }
}

std::optional<WorkerResult> WorkerPool::poll_result(std::uint64_t index) {
  const SharedResultTable::Slot& slot = table_->slots[index % kResultSlotCount];
  if (slot.sequence.load(std::memory_order_acquire) != index + 1) {
    reap_workers();
    std::this_thread::sleep_for(kPollInterval);
    return std::nullopt;
  }
  const WorkerResult result = slot.result;
  table_->collected_index = index + 1;
  return result;
}

void WorkerPool::reap_workers() {
  int failure_status = 0;
  std::erase_if(workers_, [&](pid_t worker) {
    int status = 0;
    if (waitpid(worker, &status, WNOHANG) == 0) return false;
    if (status != 0) failure_status = status;
    return true;
  });
  if (failure_status == 0) return;
  throw Error(std::format(
      "a worker of --jobs died ({}); if memory ran out, use fewer jobs",
      WIFSIGNALED(failure_status) ? strsignal(WTERMSIG(failure_status)) : "it called exit"));
}

}  // namespace ring
