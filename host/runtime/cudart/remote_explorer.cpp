#include "host/runtime/cudart/remote_explorer.hpp"

namespace ring::cudart {
namespace {

class RemoteScheduler final : public sim::Scheduler {
 public:
  RemoteScheduler(Channel& channel, unsigned target_runnable_thread_count)
      : channel_(channel), target_runnable_thread_count_(target_runnable_thread_count) {}

  sim::TimeSlice pick(const sim::SchedulingPoint& point) override {
    RemoteSchedulingPoint remote{.block_address = reinterpret_cast<std::uintptr_t>(point.block),
                                 .thread = point.thread,
                                 .is_yielding = point.yielding,
                                 .step = point.step};
    for (const sim::ReadyBlock* block : point.ready)
      remote.ready.push_back({reinterpret_cast<std::uintptr_t>(block), *block});
    const auto slice =
        channel_.call({}, MessageKind::pick, std::move(remote)).read<RemoteTimeSlice>();
    return {point.ready[slice.ready_index], slice.thread_index, slice.step_count};
  }
  unsigned choose(const sim::ChoicePoint& choice_point) override {
    return channel_.call({}, MessageKind::choose, choice_point).read<unsigned>();
  }
  unsigned get_target_runnable_thread_count() override { return target_runnable_thread_count_; }

 private:
  Channel& channel_;
  unsigned target_runnable_thread_count_;
};

class RemoteObserver final : public sim::Observer {
 public:
  explicit RemoteObserver(Channel& channel) : channel_(channel) {}

  void on_event(const sim::Event& event, const sim::Symbolizer& symbolizer) override {
    channel_.call([&](Message& query) { answer_query(query, symbolizer); }, MessageKind::event,
                  event);
  }
  bool follows(sim::ThreadId thread, std::uint64_t work) const override {
    return channel_.call({}, MessageKind::follows, thread, work).read<bool>();
  }
  bool on_finding(const Finding& finding) override {
    return channel_.call({}, MessageKind::finding, finding).read<bool>();
  }

 private:
  void answer_query(Message& query, const sim::Symbolizer& symbolizer) const {
    constexpr MessageKind kReply = MessageKind::reply;
    if (query.kind == MessageKind::address_name)
      return channel_.send(kReply, symbolizer.address_name(query.read<const void*>()));
    if (query.kind == MessageKind::accessed_value)
      return channel_.send(kReply, symbolizer.format_accessed_value(query.read<sim::Event>()));
    if (query.kind == MessageKind::offset_of) {
      const auto [allocation, offset] = symbolizer.offset_of(query.read<const void*>());
      return channel_.send(kReply, std::string(allocation), offset);
    }
    const auto thread = query.read<sim::ThreadId>();
    if (query.kind == MessageKind::position)
      return channel_.send(kReply, symbolizer.position(thread));
    if (query.kind == MessageKind::thread_name)
      return channel_.send(kReply, symbolizer.thread_name(thread));
    channel_.send(kReply, symbolizer.line(thread, query.read<sim::CodeSite>()));
  }

  Channel& channel_;
};

}  // namespace

std::shared_ptr<sim::Scheduler> make_remote_scheduler(Channel& channel,
                                                      unsigned target_runnable_thread_count) {
  return std::make_shared<RemoteScheduler>(channel, target_runnable_thread_count);
}

std::shared_ptr<sim::Observer> make_remote_observer(Channel& channel) {
  return std::make_shared<RemoteObserver>(channel);
}

}  // namespace ring::cudart
