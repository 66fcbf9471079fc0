// The messages between ringsim and a program that it runs. Both use the same library, so the
// encoding has no version.
//
// The program stops before its static constructors, and becomes a fork server: for each
// ScheduleRequest it forks a process that continues into main(). That process calls back for the
// explorer's scheduler and observer, and for source locations.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <ringsim/host/observer.hpp>
#include <ringsim/host/scheduler.hpp>

#include "host/explore/serialization.hpp"

namespace ring {

/// Holds the number of the socket's file descriptor.
inline constexpr const char* kChannelVariable = "RINGSIM_CHANNEL";

enum class MessageKind : std::uint8_t {
  reply,
  // From the fork server.
  ready,  // the wait status of the previous schedule, if any; the reply is a ScheduleRequest
  // From a schedule's process. These three have no reply.
  started,
  compiling,
  result,
  host_stack,
  pick,
  choose,
  event,
  follows,
  finding,
  // From ringsim, while its observer handles an event.
  position,
  thread_name,
  line,
  address_name,
  accessed_value,
  offset_of,
};

/// Kernels that are compiled together, in the fat binary at `wrapper_address`.
struct KernelGroupKey {
  std::uint64_t wrapper_address = 0;
  std::uint32_t group_index = 0;
};

struct ScheduleRequest {
  struct Settings {
    std::uint64_t seed = 0;
    std::uint64_t max_steps = 0;
    DeviceLimits limits;
    bool checks = true;
    bool vary_undefined_values = false;
    std::optional<std::uint8_t> uninitialized_byte;
    bool is_debugged = false;  // the server then runs the schedule itself
    bool has_observer = false;
    std::optional<unsigned> target_runnable_thread_count;  // set if ringsim has the scheduler
  };

  Settings settings;
  std::vector<KernelGroupKey> preloaded_groups;  // the server loads these before it forks
  std::vector<std::string> library_directories;
  std::string unchecked_code_error;  // if not empty, refuses what unchecked host code could affect
};

struct ScheduleResult {
  RunOutcome outcome;                  // only its findings, undefined values and statistics
  std::vector<Finding> thread_states;  // if the run reached a limit
  std::optional<Site> exit_call;       // of exit()
  bool has_exited = false;             // the wait status is the program's own
  SourceLine error_location;
  std::string error;  // if not empty, the run has no verdict
  std::vector<KernelGroupKey> compiled_groups;
};

struct CodeAddress {
  std::string file;
  std::uint64_t offset = 0;
};

/// A SchedulingPoint. Blocks are identified by their addresses in the program's process.
struct RemoteSchedulingPoint {
  struct Block {
    std::uint64_t address = 0;
    sim::ReadyBlock state;
  };

  std::vector<Block> ready;
  std::uint64_t block_address = 0;
  sim::ThreadId thread = 0;
  bool is_yielding = false;
  std::uint64_t step = 0;
};

struct RemoteTimeSlice {
  std::size_t ready_index = 0;
  unsigned thread_index = 0, step_count = 0;
};

inline void transfer_members(BinaryArchive& archive, ScheduleRequest& request) {
  archive.transfer(request.settings, request.preloaded_groups, request.library_directories,
                   request.unchecked_code_error);
}
inline void transfer_members(BinaryArchive& archive, ScheduleResult& result) {
  archive.transfer(result.outcome, result.thread_states, result.exit_call, result.has_exited,
                   result.error_location, result.error, result.compiled_groups);
}
inline void transfer_members(BinaryArchive& archive, CodeAddress& address) {
  archive.transfer(address.file, address.offset);
}
inline void transfer_members(BinaryArchive& archive, RemoteSchedulingPoint& point) {
  archive.transfer(point.ready, point.block_address, point.thread, point.is_yielding, point.step);
}
namespace sim {
inline void transfer_members(BinaryArchive& archive, ThreadPosition& position) {
  archive.transfer(position.kernel, position.launch, position.shape, position.block,
                   position.thread);
}
}  // namespace sim

struct Message {
  template <class Value>
  Value read() {
    Value value{};
    archive.transfer(value);
    return value;
  }

  MessageKind kind{};
  BinaryArchive archive;
};

/// One end of a stream socket. Every function throws ChannelClosed if the other end has closed.
class Channel {
 public:
  struct ChannelClosed {};
  using Handler = std::function<void(Message&)>;

  /// `wait_until_readable` is called before each read that may block.
  explicit Channel(int descriptor, std::function<void()> wait_until_readable = {})
      : descriptor_(descriptor), wait_until_readable_(std::move(wait_until_readable)) {}

  template <class... Values>
  void send(MessageKind kind, Values... values) {
    BinaryArchive archive;
    archive.transfer(values...);
    send_bytes(kind, archive.get_bytes());
  }
  Message receive();

  /// Sends a request and returns its reply. `handler` gets the requests that arrive meanwhile.
  template <class... Values>
  Message call(const Handler& handler, MessageKind kind, Values... values) {
    send(kind, std::move(values)...);
    return receive_reply(handler);
  }

 private:
  void send_bytes(MessageKind kind, const std::string& payload) const;
  void fill_buffer(std::size_t byte_count);
  Message receive_reply(const Handler& handler);

  int descriptor_;
  std::function<void()> wait_until_readable_;
  std::string buffer_;
};

}  // namespace ring
