// State shared by a Device and its handles: the backend, the kernels, and the wait loop of all host
// threads.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <ringsim/ring/shutdown.hpp>

#include "host/device/backend.hpp"
#include "host/ring/host_threads.hpp"
#include "host/ring/resident_kernel.hpp"

namespace ring {

struct Wait {
  /// When all kernels are idle and all host threads are blocked, the wait with the lowest priority
  /// is cancelled.
  enum class Priority { optional, required, join };

  std::function<bool()> is_ready;  // never blocks
  std::string_view description;    // for reports: "a reply from"
  const ResidentKernel* kernel = nullptr;
  Priority priority = Priority::required;
  bool is_cancelled = false;
};

class Session {
 public:
  Session(std::unique_ptr<Backend> backend, std::optional<std::uint64_t> seed)
      : backend_(std::move(backend)), seed_(seed) {}

  /// Wraps every public call: it is a scheduling point for host threads, and records a Failure.
  template <class Action>
  decltype(auto) prepare(Action action) {
    try {
      if (threads_.get_live_threads().size() > 1) threads_.switch_to(pick_next_thread());
      return action();
    } catch (const Failure&) {
      failed_ = true;
      throw;
    }
  }

  /// Like prepare(), but first launches the pending kernels.
  template <class Action>
  decltype(auto) call(Action action) {
    return prepare([&]() -> decltype(auto) {
      if (launched_count_ < kernels_.size()) launch_pending_kernels();
      return action();
    });
  }

  void load(const std::shared_ptr<const Program>& program);
  Backend& get_backend() { return *backend_; }
  bool has_failed() const { return failed_; }

  ResidentKernel& start(AnyHandler handler, std::span<const std::byte> state,
                        const StartOptions& options);
  /// Enqueues as many requests as there are known free slots, and returns that count.
  std::size_t push(ResidentKernel& resident, std::span<const std::byte> requests);
  void set_lifecycle(ResidentKernel& resident, KernelState next);
  void wait_until_terminated(ResidentKernel& resident);

  /// Collects for a non-blocking call, and counts it as a query.
  void poll(ResidentKernel& resident);
  /// Detects hangs in host code that polls a simulated kernel. After many queries without progress
  /// it blocks until there is progress or all kernels are idle, so that a kernel's hang is
  /// reported. After many more queries of idle kernels, it reports a hang of the host.
  void count_query(ResidentKernel& resident);
  /// Call it when the host does something other than messaging that could end a polling loop.
  void reset_idle_queries() { idle_query_count_ = 0; }
  /// Collects from all kernels until `wait.is_ready()`. Returns false if it can never hold.
  bool wait(Wait wait);
  void wait_until_idle();
  /// Waits for the end of a launch. Other host threads run meanwhile.
  void join_launch(LaunchId launch, const std::string& name);
  /// Makes the writes that preceded the collected replies happen before the host's next access. A
  /// request to the same kernel needs no such ordering, so that kernel is `exempt`.
  void acquire_replies(const ResidentKernel* exempt = nullptr);

  std::size_t spawn(std::function<void()> body);
  void join(std::size_t thread);
  /// Unwinds the remaining host threads. Returns whether there were any.
  bool cancel_threads();

  void finish();
  /// Does not block.
  void request_termination_of_all();

  /// Throws a Failure whose site is the kernel's handler.
  [[noreturn]] void fail(FindingKind kind, const ResidentKernel& resident, std::string subject,
                         std::vector<std::string> notes);

 private:
  void reserve_directory_entry(const std::string& id);
  void launch_pending_kernels();
  /// Increases whenever a message is sent, processed or replied to.
  std::uint64_t count_messages() const;
  /// Collects, blocking if necessary, until a host thread is runnable, and returns that thread.
  std::size_t pick_next_thread();
  void find_ready_threads();
  std::size_t cancel_one_wait();
  void wait_for_kernel_update();
  void rethrow_thread_exceptions();
  std::vector<Finding> report_unconsumed_messages();
  Finding create_finding(FindingKind kind, const ResidentKernel& resident, std::string subject,
                         std::vector<std::string> notes) const;

  std::unique_ptr<Backend> backend_;
  std::optional<std::uint64_t> seed_;
  std::vector<std::unique_ptr<ResidentKernel>> kernels_;
  std::vector<HostEndpoint<BackendMemory>*> endpoints_;  // of kernels_
  Address directory_ = 0;
  std::size_t launched_count_ = 0;  // later kernels are pending until all code is loaded
  unsigned awaited_launch_count_ = 0;
  bool all_loaded_ = false;
  QuiescenceDetector detector_;
  bool failed_ = false;
  std::uint64_t query_count_ = 0, idle_query_count_ = 0, last_message_count_ = 0;

  std::vector<Wait*> waits_ = {nullptr};  // by host thread
  // Reused buffers, so that a wait does not allocate.
  std::vector<std::size_t> ready_threads_;
  std::vector<Watch> watches_;
  std::string wait_description_;
  HostThreads threads_;
};

}  // namespace ring
