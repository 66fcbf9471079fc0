// The commands of the ringsim program.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace ring::tool {

enum class ExitStatus { passed = 0, finding = 1, bad_input = 2, inconclusive = 3, no_gpu = 77 };

/// Runs a command after its App has parsed the arguments. It may throw Error, NoGpu and Failure.
using CommandFunction = std::function<ExitStatus()>;

// Each of these adds its command's options to `app`.
CommandFunction define_run_command(CLI::App& app);
/// `program_arguments` is read when the command runs.
CommandFunction define_exec_command(CLI::App& app,
                                    const std::vector<std::string>& program_arguments);
CommandFunction define_init_command(CLI::App& app);
CommandFunction define_fuzz_command(CLI::App& app);
CommandFunction define_diff_command(CLI::App& app);
CommandFunction define_record_command(CLI::App& app);
CommandFunction define_emit_command(CLI::App& app);

}  // namespace ring::tool
