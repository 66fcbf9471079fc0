#include "host/ring/session.hpp"

#include <algorithm>
#include <format>
#include <utility>

namespace ring {

void Session::load(const std::shared_ptr<const Program>& program) {
  prepare([&] { backend_->load_program(program); });
  all_loaded_ = true;
}

ResidentKernel& Session::start(AnyHandler handler, std::span<const std::byte> state,
                               const StartOptions& options) {
  return prepare([&]() -> ResidentKernel& {
    acquire_replies();
    if (handler.config.enable_k2k) reserve_directory_entry(handler.config.id);
    backend_->load_program(handler.program);
    ResidentKernel& resident = *kernels_.emplace_back(std::make_unique<ResidentKernel>(
        *backend_, std::move(handler), state, options, directory_));
    endpoints_.push_back(&resident.get_endpoint());
    detector_.invalidate();
    if (all_loaded_) launch_pending_kernels();
    return resident;
  });
}

void Session::reserve_directory_entry(const std::string& id) {
  unsigned inboxes = 0;
  for (const auto& other : kernels_) {
    if (!other->get_endpoint().has_inbox()) continue;
    ++inboxes;
    if (kernel_id(other->get_id().c_str()) == kernel_id(id.c_str())) {
      throw Error(
          std::format("this device already has a kernel '{}' with enable_k2k", other->get_id()));
    }
  }
  if (inboxes == wire::kDirectorySlots / 2) {
    throw Error(std::format("the limit for one device is {} kernels with enable_k2k", inboxes));
  }
  if (directory_ != 0) return;
  directory_ = backend_->allocate({.name = "the inbox directory",
                                   .bytes = wire::kDirectorySlots * sizeof(wire::DirectoryEntry),
                                   .zeroed = true});
}

void Session::launch_pending_kernels() {
  while (launched_count_ < kernels_.size()) {
    ResidentKernel& resident = *kernels_[launched_count_++];
    resident.launch();
    // Inboxes are registered one at a time, so no other host thread may run meanwhile.
    while (resident.get_endpoint().has_inbox() && !resident.get_endpoint().is_inbox_registered()) {
      watches_.clear();
      resident.add_watches(watches_);
      backend_->await(watches_, "a kernel's start");
      resident.collect();
    }
  }
}

std::size_t Session::push(ResidentKernel& resident, std::span<const std::byte> requests) {
  acquire_replies(&resident);
  if (resident.is_terminating()) {
    throw Error(std::format("kernel '{}' is {}, so nothing can be sent to it", resident.get_id(),
                            name_of(resident.get_lifecycle())));
  }
  const std::size_t count =
      resident.get_endpoint().push(requests.data(), requests.size() / resident.get_request_bytes());
  if (count > 0) detector_.invalidate();
  return count;
}

void Session::set_lifecycle(ResidentKernel& resident, KernelState next) {
  acquire_replies();
  resident.set_lifecycle(next);
  detector_.invalidate();
  reset_idle_queries();
}

void Session::wait_until_terminated(ResidentKernel& resident) {
  wait({[&] { return resident.get_lifecycle() == KernelState::Terminated; }, "the end of",
        &resident});
}

void Session::poll(ResidentKernel& resident) {
  resident.collect();
  count_query(resident);
}

void Session::count_query(ResidentKernel& resident) {
  constexpr std::uint64_t kQueriesPerHangCheck = 1 << 18;
  constexpr std::uint64_t kMaxIdleQueries = 1 << 24;
  if (++query_count_ % kQueriesPerHangCheck != 0 || !seed_) return;
  const std::uint64_t message_count = count_messages();
  const auto has_progress = [&] { return count_messages() != message_count; };
  if (std::exchange(last_message_count_, message_count) != message_count)
    return reset_idle_queries();
  wait({[&] { return has_progress() || detector_.is_quiescent(); }, "a result of polling",
        &resident, Wait::Priority::optional});
  idle_query_count_ += kQueriesPerHangCheck;
  if (idle_query_count_ < kMaxIdleQueries || has_progress()) return;
  fail(FindingKind::hang, resident, std::format("of the host, which polls '{}'", resident.get_id()),
       {std::format("All kernels are idle, and {} polls in a row saw no change. This kernel is {}.",
                    idle_query_count_, name_of(resident.get_lifecycle()))});
}

std::uint64_t Session::count_messages() const {
  std::uint64_t sum = 0;
  for (const auto& resident : kernels_) {
    const auto& endpoint = resident->get_endpoint();
    sum +=
        endpoint.get_sent_count() + endpoint.get_processed_count() + endpoint.get_collected_count();
  }
  return sum;
}

bool Session::wait(Wait wait) {
  const std::size_t self = threads_.get_current();
  try {
    waits_[self] = &wait;
    while (!wait.is_ready() && !wait.is_cancelled) threads_.switch_to(pick_next_thread());
    waits_[self] = nullptr;
  } catch (...) {
    waits_[self] = nullptr;
    throw;
  }
  return !wait.is_cancelled;
}

void Session::join_launch(LaunchId launch, const std::string& name) {
  if (threads_.get_live_threads().size() > 1) {
    ++awaited_launch_count_;
    wait({[&] { return !backend_->is_running(launch); }, "the end of " + name});
    --awaited_launch_count_;
  }
  backend_->join(launch);
}

void Session::wait_until_idle() {
  wait({[this] { return detector_.is_quiescent(); }, "all kernels to become idle"});
}

void Session::acquire_replies(const ResidentKernel* exempt) {
  const auto is_synchronized = [this, exempt] {
    return std::ranges::all_of(kernels_, [&](const auto& resident) {
      return resident.get() == exempt || resident->get_endpoint().is_synchronized();
    });
  };
  if (!is_synchronized()) wait({is_synchronized, "a reply to be published"});
}

std::size_t Session::pick_next_thread() {
  // Another host thread may be waiting for quiescence, which needs all kernels running.
  if (launched_count_ < kernels_.size()) launch_pending_kernels();
  for (;;) {
    for (const auto& resident : kernels_) resident->collect();
    find_ready_threads();
    // A probe costs device time, so it is sent only if a thread is blocked.
    if (ready_threads_.size() < threads_.get_live_threads().size() && !detector_.is_quiescent()) {
      detector_.advance(endpoints_);
      if (detector_.is_quiescent()) find_ready_threads();
    }
    const auto count = static_cast<unsigned>(ready_threads_.size());
    if (count > 0) return ready_threads_[count == 1 ? 0 : backend_->choose(count)];
    if (detector_.is_quiescent() && awaited_launch_count_ == 0) return cancel_one_wait();
    wait_for_kernel_update();
  }
}

void Session::find_ready_threads() {
  ready_threads_.clear();
  for (const std::size_t thread : threads_.get_live_threads()) {
    if (waits_[thread] == nullptr || waits_[thread]->is_ready()) ready_threads_.push_back(thread);
  }
}

std::size_t Session::cancel_one_wait() {
  const std::size_t thread = std::ranges::min(
      threads_.get_live_threads(), {}, [&](std::size_t index) { return waits_[index]->priority; });
  waits_[thread]->is_cancelled = true;
  return thread;
}

void Session::wait_for_kernel_update() {
  watches_.clear();
  for (const auto& resident : kernels_) resident->add_watches(watches_);
  wait_description_.clear();
  for (const std::size_t thread : threads_.get_live_threads()) {
    const Wait& wait = *waits_[thread];
    if (!wait_description_.empty()) wait_description_ += ", and ";
    wait_description_ += wait.description;
    if (wait.kernel != nullptr)
      wait_description_.append(" '").append(wait.kernel->get_id()) += '\'';
  }
  backend_->await(watches_, wait_description_);
}

std::size_t Session::spawn(std::function<void()> body) {
  waits_.push_back(nullptr);
  return threads_.spawn(std::move(body), [this] { return pick_next_thread(); });
}

void Session::join(std::size_t thread) {
  if (thread == 0 || thread >= threads_.get_count()) {
    throw Error(std::format("join: thread is {}, which spawn() did not return", thread));
  }
  if (!wait({.is_ready = [this, thread] { return threads_.has_ended(thread); },
             .description = "another host thread",
             .priority = Wait::Priority::join})) {
    throw Error("join: deadlock, since all host threads wait to join each other");
  }
  threads_.rethrow(thread);
}

void Session::rethrow_thread_exceptions() {
  for (std::size_t thread = 1; thread < threads_.get_count(); ++thread) threads_.rethrow(thread);
}

bool Session::cancel_threads() {
  const bool any = threads_.get_live_threads().size() > 1;
  threads_.cancel();
  return any;
}

void Session::finish() {
  for (std::size_t thread = 1; thread < threads_.get_count(); ++thread) {
    if (thread != threads_.get_current()) join(thread);
  }
  shut_down(endpoints_, detector_,
            [&](const auto& condition, const char* description, std::optional<std::size_t> index) {
              wait({condition, description, index ? kernels_[*index].get() : nullptr});
            });
  if (std::vector<Finding> findings = report_unconsumed_messages(); !findings.empty()) {
    throw Failure(std::move(findings));
  }
}

void Session::request_termination_of_all() { request_termination(endpoints_, detector_); }

std::vector<Finding> Session::report_unconsumed_messages() {
  std::vector<Finding> findings;
  for (const auto& resident : kernels_) {
    const std::vector<MessageHeader> headers = resident->take_unconsumed_messages();
    if (headers.empty()) continue;
    std::vector<std::string> notes;
    for (const auto& sender : kernels_) {
      const KernelId id = kernel_id(sender->get_id().c_str());
      const auto is_from_sender = [&](const MessageHeader& header) { return header.source == id; };
      const auto first = std::ranges::find_if(headers, is_from_sender);
      if (first == headers.end()) continue;
      notes.push_back(std::format("Kernel '{}' sent {}, the first of {} bytes.", sender->get_id(),
                                  std::count_if(first, headers.end(), is_from_sender),
                                  first->size));
    }
    notes.push_back(std::format(
        "Only a message of type {} runs the handler. Others wait for ctx.k2k_try_recv().",
        resident->get_handler().request->name));
    findings.push_back(create_finding(
        FindingKind::expectation, *resident,
        std::format("in the inbox of '{}': {} unconsumed message{}", resident->get_id(),
                    headers.size(), headers.size() == 1 ? "" : "s"),
        std::move(notes)));
  }
  return findings;
}

Finding Session::create_finding(FindingKind kind, const ResidentKernel& resident,
                                std::string subject, std::vector<std::string> notes) const {
  return {.kind = kind,
          .subject = std::move(subject),
          .sites = {{Site::Operation::handler, Site::Thread::make_kernel(resident.get_id()),
                     resident.get_handler().where}},
          .notes = std::move(notes),
          .seed = seed_};
}

void Session::fail(FindingKind kind, const ResidentKernel& resident, std::string subject,
                   std::vector<std::string> notes) {
  // If a host thread ended with an exception, that is the root cause.
  rethrow_thread_exceptions();
  throw Failure({create_finding(kind, resident, std::move(subject), std::move(notes))});
}

}  // namespace ring
