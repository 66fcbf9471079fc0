// Runs another program, without a shell, and captures its output.
#pragma once

#include <chrono>
#include <csignal>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ring {

struct Command {
  std::vector<std::string> arguments;  // the first is the program, looked up in PATH
  std::filesystem::path directory;     // the working directory; by default, the current one
  std::map<std::string, std::string> environment;  // overrides of this process's variables
  std::chrono::milliseconds limit = std::chrono::minutes(10);
};

struct Outcome {
  int status = 0;  // as a shell gives it: 128 + N after signal N
  bool timed_out = false;
  std::string out, err;
};

/// The program's standard input is empty. At the time limit, or when this process is interrupted,
/// it is killed with its process group. Throws Error if it cannot be started.
Outcome run_program(const Command& command);

/// The file that PATH gives for `name`; a name with a slash is a path.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// Blocks termination signals until the end of a scope, so that the scope can clean up first.
/// run_program() still throws as soon as one is pending.
class ScopedSignalBlock {
 public:
  ScopedSignalBlock();
  ScopedSignalBlock(const ScopedSignalBlock&) = delete;
  ScopedSignalBlock& operator=(const ScopedSignalBlock&) = delete;
  ~ScopedSignalBlock();

  const sigset_t& signals() const { return blocked_; }

 private:
  sigset_t blocked_{}, previous_mask_{};
};

}  // namespace ring
