#include "host/system/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <cstdlib>
#include <cstring>
#include <format>
#include <sstream>

#include <ringsim/host/finding.hpp>

#include "host/system/files.hpp"

namespace ring {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_spawn_error(const Command& command, std::string_view reason) {
  throw Error(std::format("cannot run {}: {}", command.arguments.at(0), reason));
}

/// One of the child's outputs.
struct Pipe {
  explicit Pipe(const Command& command) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) throw_spawn_error(command, std::strerror(errno));
    read_end.reset(ends[0]);
    write_end.reset(ends[1]);
  }

  void read_into(std::string& text) {
    char block[16384];
    const ssize_t count = read(read_end.get(), block, sizeof block);
    if (count > 0) text.append(block, count);
    if (count == 0) read_end.reset();
  }

  FileDescriptor read_end, write_end;
};

std::vector<std::string> build_environment(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!command.environment.contains({*entry, std::strcspn(*entry, "=")})) {
      entries.emplace_back(*entry);
    }
  }
  for (const auto& [name, value] : command.environment) {
    entries.push_back(std::format("{}={}", name, value));
  }
  return entries;
}

std::vector<char*> get_pointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  for (std::size_t i = 0; i < strings.size(); ++i)
    pointers[i] = const_cast<char*>(strings[i].c_str());
  return pointers;
}

/// The child leads a process group, so that its descendants can be killed with it.
pid_t spawn(const Command& command, Pipe& out, Pipe& err) {
  const auto program = find_program(command.arguments.at(0));
  if (!program) throw_spawn_error(command, "there is no such program");
  const std::vector<std::string> environment = build_environment(command);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, out.write_end.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err.write_end.get(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!command.directory.empty()) {
    posix_spawn_file_actions_addchdir_np(&actions, command.directory.c_str());
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  pid_t child = 0;
  const int failure =
      posix_spawn(&child, program->c_str(), &actions, &attributes,
                  get_pointers(command.arguments).data(), get_pointers(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw_spawn_error(command, std::strerror(failure));
  out.write_end.reset();
  err.write_end.reset();
  return child;
}

}  // namespace

ScopedSignalBlock::ScopedSignalBlock() {
  sigemptyset(&blocked_);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&blocked_, signal);
  }
  pthread_sigmask(SIG_BLOCK, &blocked_, &previous_mask_);
}

ScopedSignalBlock::~ScopedSignalBlock() { pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr); }

Outcome run_program(const Command& command) {
  const ScopedSignalBlock signal_block;
  const FileDescriptor interrupts(signalfd(-1, &signal_block.signals(), SFD_CLOEXEC));
  Pipe out(command), err(command);
  const pid_t child = spawn(command, out, err);
  const auto deadline = std::chrono::steady_clock::now() + command.limit;

  // A daemon that the child started may keep the pipes open, so end of file cannot signal its exit.
  Outcome outcome;
  int status = 0;
  for (bool ended = false;;) {
    pollfd events[] = {
        {out.read_end.get(), POLLIN}, {err.read_end.get(), POLLIN}, {interrupts.get(), POLLIN}};
    const bool closed = out.read_end.get() < 0 && err.read_end.get() < 0;
    const int ready = poll(events, std::size(events), ended ? 0 : closed ? 1 : 50);
    if (events[0].revents != 0) out.read_into(outcome.out);
    if (events[1].revents != 0) err.read_into(outcome.err);

    const bool interrupted = events[2].revents != 0;
    outcome.timed_out = std::chrono::steady_clock::now() > deadline;
    if (interrupted || outcome.timed_out) {
      kill(-child, SIGKILL);
      if (!ended) waitpid(child, &status, 0);
      if (interrupted) throw_spawn_error(command, "interrupted");
      break;
    }
    if (ended && ready == 0) break;
    ended = ended || waitpid(child, &status, WNOHANG) != 0;
  }
  if (WIFSIGNALED(status)) kill(-child, SIGKILL);
  outcome.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return outcome;
}

std::optional<fs::path> find_program(const std::string& name) {
  const auto is_executable = [](const fs::path& file) {
    return access(file.c_str(), X_OK) == 0 && fs::is_regular_file(file);
  };
  if (name.find('/') != std::string::npos) {
    return is_executable(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  }
  const char* const path = std::getenv("PATH");
  std::istringstream directories(path != nullptr ? path : "/usr/bin:/bin");
  for (std::string directory; std::getline(directories, directory, ':');) {
    if (const fs::path file = fs::path(directory) / name; is_executable(file))
      return fs::absolute(file);
  }
  return std::nullopt;
}

}  // namespace ring
