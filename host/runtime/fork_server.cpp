#include "host/runtime/fork_server.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <ctime>
#include <format>

#include "host/explore/run_schedule.hpp"
#include "host/runtime/toolchain.hpp"
#include "host/system/process.hpp"
#include "host/system/wording.hpp"

namespace ring {
namespace {

constexpr off_t kMaxProgramOutputBytes = off_t{64} << 20;
constexpr int kChannelDescriptor = 199;  // above those that a program is likely to use
constexpr int kPollIntervalMs = 100;
constexpr unsigned kMaxPollsAfterStop = 10;
constexpr unsigned kMaxBlockedSeconds = 10;

int check_system_call(long result, const char* name) {
  if (result < 0)
    throw Error(std::format("cannot start the program: {}: {}", name, std::strerror(errno)));
  return static_cast<int>(result);
}

std::vector<char*> make_pointer_array(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::int64_t get_cpu_time_ns(pid_t process) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

/// Asks the schedule's process, which waits for the observer to return.
class ForkServer::RemoteSymbolizer final : public sim::Symbolizer {
 public:
  explicit RemoteSymbolizer(ForkServer& server) : server_(server) {}

  sim::ThreadPosition position(sim::ThreadId thread) const override {
    return call(MessageKind::position, thread).read<sim::ThreadPosition>();
  }
  std::string thread_name(sim::ThreadId thread) const override {
    return call(MessageKind::thread_name, thread).read<std::string>();
  }
  SourceLine line(sim::ThreadId thread, sim::CodeSite site) const override {
    return call(MessageKind::line, thread, site).read<SourceLine>();
  }
  std::string address_name(const void* address) const override {
    return call(MessageKind::address_name, address).read<std::string>();
  }
  std::string format_accessed_value(const sim::Event& event) const override {
    return call(MessageKind::accessed_value, event).read<std::string>();
  }
  sim::AllocationOffset offset_of(const void* address) const override {
    Message reply = call(MessageKind::offset_of, address);
    allocation_name_ = reply.read<std::string>();
    return {allocation_name_, reply.read<std::size_t>()};
  }

 private:
  template <class... Values>
  Message call(MessageKind kind, Values... values) const {
    return server_.channel_->call([this](Message& message) { server_.handle_message(message); },
                                  kind, values...);
  }

  ForkServer& server_;
  mutable std::string allocation_name_;
};

ForkServer::ForkServer(const ProgramInvocation& invocation, HostSymbolizer& symbolizer,
                       std::vector<std::string> debugger)
    : symbolizer_(symbolizer), owner_(getpid()), is_debugged_(!debugger.empty()) {
  int sockets[2];
  check_system_call(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets), "socketpair");
  socket_.reset(sockets[0]);
  const FileDescriptor program_socket(sockets[1]);
  channel_.emplace(socket_.get(), [this] { wait_until_readable(); });
  input_.reset(check_system_call(memfd_create("input", MFD_CLOEXEC), "memfd_create"));
  check_system_call(pwrite(input_.get(), invocation.input.data(), invocation.input.size(), 0),
                    "pwrite");
  output_.reset(
      check_system_call(memfd_create("output", MFD_CLOEXEC | MFD_ALLOW_SEALING), "memfd_create"));
  check_system_call(ftruncate(output_.get(), kMaxProgramOutputBytes), "ftruncate");
  check_system_call(fcntl(output_.get(), F_ADD_SEALS, F_SEAL_GROW), "fcntl");

  // The runtime library removes both variables.
  const std::vector<std::string> variables{
      std::format("{}={}", kChannelVariable, kChannelDescriptor),
      std::format("LD_PRELOAD={}:{}", get_runtime_library().native(),
                  get_standard_library().native())};
  std::vector<std::string> environment, arguments = invocation.arguments;
  for (char** variable = environ; *variable; ++variable)
    if (!std::string_view(*variable).starts_with("LD_PRELOAD="))
      environment.emplace_back(*variable);
  std::filesystem::path executable = invocation.executable;
  if (is_debugged_) {
    executable = find_program(debugger[0]).value_or("");
    if (executable.empty()) throw Error(std::format("cannot find {} in PATH", debugger[0]));
    arguments[0] = invocation.executable;
    debugger.insert(debugger.end(), {"-iex",
                                     std::format("set exec-wrapper env {} {}", variables[0],
                                                 quote_for_shell(variables[1])),
                                     "--args"});
    arguments.insert_range(arguments.begin(), debugger);
  } else {
    environment.append_range(variables);
  }
  const std::vector<char*> argv = make_pointer_array(arguments),
                           envp = make_pointer_array(environment);

  server_ = check_system_call(fork(), "fork");
  if (server_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != owner_) _exit(127);
  dup2(program_socket.get(), kChannelDescriptor);
  if (!is_debugged_) {
    setpgid(0, 0);
    personality(ADDR_NO_RANDOMIZE);  // so that addresses in the program's output replay
    dup2(input_.get(), STDIN_FILENO);
    dup2(output_.get(), STDOUT_FILENO);
    dup2(output_.get(), STDERR_FILENO);
  }
  execve(executable.c_str(), argv.data(), envp.data());
  _exit(127);
}

ForkServer::~ForkServer() {
  if (getpid() != owner_) return;
  if (!is_debugged_) kill(-server_, SIGKILL);
  kill(server_, SIGKILL);
  while (waitpid(server_, nullptr, 0) < 0 && errno == EINTR) continue;
}

bool ForkServer::is_usable() const { return is_ready_ && getpid() == owner_; }

void ForkServer::wait_until_readable() {
  if (is_debugged_) return;
  std::int64_t cpu_time_ns = -1;
  for (unsigned blocked_ms = 0;;) {
    // SIGTERM sets the stop flag of the schedule's process, which then reports its threads.
    if (is_stop_requested(*options_) && poll_count_after_stop_ == 0) {
      kill(-server_, SIGTERM);
      ++poll_count_after_stop_;
    }
    pollfd request{socket_.get(), POLLIN, 0};
    if (poll(&request, 1, kPollIntervalMs) > 0) return;
    if (poll_count_after_stop_ != 0) ++poll_count_after_stop_;
    if (poll_count_after_stop_ > kMaxPollsAfterStop) throw Channel::ChannelClosed();
    const std::int64_t previous = std::exchange(cpu_time_ns, get_cpu_time_ns(child_));
    const bool is_blocked = child_ != 0 && !is_compiling_ && previous == cpu_time_ns;
    blocked_ms = is_blocked ? blocked_ms + kPollIntervalMs : 0;
    if (blocked_ms >= 1000 * kMaxBlockedSeconds) {
      throw Error(std::format(
          "the program has been blocked in a system call for {} s. ringsim runs one host thread at "
          "a time, and does not simulate waits on pipes, sockets, signals or other processes",
          kMaxBlockedSeconds));
    }
  }
}

RemoteTimeSlice ForkServer::pick_time_slice(const RemoteSchedulingPoint& remote) {
  // A scheduler may keep a pointer to a block that is no longer ready.
  for (const sim::ReadyBlock* block : ready_blocks_)
    *const_cast<sim::ReadyBlock*>(block) = {.first = block->first};
  ready_blocks_.clear();
  for (const auto& [address, state] : remote.ready)
    ready_blocks_.push_back(&(blocks_[address] = state));
  const sim::TimeSlice slice = options_->scheduler->pick(
      {ready_blocks_, remote.block_address != 0 ? &blocks_[remote.block_address] : nullptr,
       remote.thread, remote.is_yielding, remote.step});
  const auto position = std::ranges::find(ready_blocks_, slice.block);
  return {static_cast<std::size_t>(position - ready_blocks_.begin()), slice.index, slice.steps};
}

void ForkServer::handle_message(Message& message) {
  ++process_.call_count;
  const auto reply = [&](auto... values) {
    channel_->send(MessageKind::reply, std::move(values)...);
  };
  switch (message.kind) {
    case MessageKind::started: child_ = message.read<pid_t>(); return;
    case MessageKind::compiling: is_compiling_ = message.read<bool>(); return;
    case MessageKind::result: process_.result = message.read<ScheduleResult>(); return;
    case MessageKind::host_stack:
      return reply(symbolizer_.get_stack(message.read<std::vector<CodeAddress>>()));
    case MessageKind::pick: return reply(pick_time_slice(message.read<RemoteSchedulingPoint>()));
    case MessageKind::choose:
      return reply(options_->scheduler->choose(message.read<sim::ChoicePoint>()));
    case MessageKind::event:
      options_->observer->on_event(message.read<sim::Event>(), RemoteSymbolizer(*this));
      return reply();
    case MessageKind::follows: {
      const auto thread = message.read<sim::ThreadId>();
      return reply(options_->observer->follows(thread, message.read<std::uint64_t>()));
    }
    case MessageKind::finding:
      return reply(options_->observer->on_finding(message.read<Finding>()));
    default: throw Error("the program wrote to ringsim's file descriptor");
  }
}

std::string ForkServer::read_output() const {
  std::string text(lseek(output_.get(), 0, SEEK_CUR), '\0');
  text.resize(std::max<ssize_t>(pread(output_.get(), text.data(), text.size(), 0), 0));
  return text;
}

ProcessResult ForkServer::run_schedule(const ScheduleRequest& request,
                                       const SimulatorOptions& options) {
  options_ = &options;
  process_ = {};
  child_ = 0;
  ready_blocks_.clear();
  blocks_.clear();
  try {
    if (!std::exchange(is_ready_, false)) channel_->receive();
    lseek(input_.get(), 0, SEEK_SET);
    lseek(output_.get(), 0, SEEK_SET);
    channel_->send(MessageKind::reply, request);
    Message message;
    while ((message = channel_->receive()).kind != MessageKind::ready) handle_message(message);
    process_.wait_status = message.read<int>();
    is_ready_ = poll_count_after_stop_ == 0;
  } catch (const Channel::ChannelClosed&) {
    if (!is_stop_requested(options))
      throw Error("the program ended before it could run a schedule:\n" + read_output());
  }
  process_.output = read_output();
  return std::move(process_);
}

void ForkServer::serve_debugger(const ScheduleRequest& request) try {
  for (;;) {
    Message message = channel_->receive();
    if (message.kind == MessageKind::ready) {
      channel_->send(MessageKind::reply, request);
    } else {
      handle_message(message);
    }
  }
} catch (const Channel::ChannelClosed&) {
  siginfo_t status;
  waitid(P_PID, server_, &status, WEXITED | WNOWAIT);
}

}  // namespace ring
