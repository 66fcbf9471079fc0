// ringsim's end of a running program: starts it, and serves the calls of each schedule's process.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "host/runtime/host_symbolizer.hpp"
#include "host/runtime/protocol.hpp"
#include "host/system/files.hpp"

namespace ring {

struct ProgramInvocation {
  std::filesystem::path executable;
  std::vector<std::string> arguments;  // the first is argv[0]
  std::string input;
};

struct ProcessResult {
  std::optional<ScheduleResult> result;  // empty if the process ended without one
  int wait_status = 0;
  std::string output;  // standard output and standard error
  std::uint64_t call_count = 0;
};

/// The server, its child and their descendants are killed with this object, and the first two also
/// when this process dies.
class ForkServer {
 public:
  /// With a `debugger` command, starts that on this terminal, and appends the program's command.
  ForkServer(const ProgramInvocation& invocation, HostSymbolizer& symbolizer,
             std::vector<std::string> debugger = {});
  ForkServer(const ForkServer&) = delete;
  ~ForkServer();

  /// False in a forked copy of this process, and after a schedule that did not end normally.
  bool is_usable() const;
  /// Runs one schedule, with the scheduler, the observer and the stop flag of `options`.
  ProcessResult run_schedule(const ScheduleRequest& request, const SimulatorOptions& options);
  /// Answers each start of the program with `request`, until the debugger exits.
  void serve_debugger(const ScheduleRequest& request);

 private:
  class RemoteSymbolizer;

  void wait_until_readable();
  void handle_message(Message& message);
  RemoteTimeSlice pick_time_slice(const RemoteSchedulingPoint& remote);
  std::string read_output() const;

  HostSymbolizer& symbolizer_;
  FileDescriptor socket_, input_, output_;
  std::optional<Channel> channel_;
  pid_t owner_ = 0, server_ = 0;
  bool is_debugged_ = false;
  bool is_ready_ = false;

  // Of the current schedule.
  const SimulatorOptions* options_ = nullptr;
  ProcessResult process_;
  pid_t child_ = 0;
  bool is_compiling_ = false;
  unsigned poll_count_after_stop_ = 0;
  std::map<std::uint64_t, sim::ReadyBlock> blocks_;
  std::vector<const sim::ReadyBlock*> ready_blocks_;
};

}  // namespace ring
