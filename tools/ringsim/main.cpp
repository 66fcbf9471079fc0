// Selects the command, runs it, and converts its exceptions to exit statuses.
#include <algorithm>
#include <deque>
#include <format>
#include <print>
#include <string_view>
#include <vector>

#include <CLI/CLI.hpp>

#include "tools/ringsim/commands.hpp"
#include "tools/ringsim/options.hpp"

namespace ring::tool {
namespace {

struct CommandParser {
  CommandParser(const std::string& name, const char* summary,
                const std::function<CommandFunction(CLI::App&)>& define)
      : app(summary, name), run(define(app)) {}

  CLI::App app;
  CommandFunction run;
};

/// The first is the plain run. The others are not CLI11 subcommands, because their options may
/// precede their names, and a scenario file may have the name of a command.
std::deque<CommandParser> make_parsers(const std::vector<std::string>& program_arguments) {
  std::deque<CommandParser> parsers;
  parsers.emplace_back("ringsim", "Runs scenarios of CUDA kernels on a simulated GPU",
                       define_run_command);
  parsers.emplace_back("ringsim exec",
                       "Runs a whole CUDA program, with its host code, on the simulator",
                       [&](CLI::App& app) { return define_exec_command(app, program_arguments); });
  parsers.emplace_back("ringsim init", "Writes a starter handler, scenario and property test",
                       define_init_command);
  parsers.emplace_back("ringsim fuzz",
                       "Sends generated messages to a scenario's kernels, and shrinks what fails",
                       define_fuzz_command);
  parsers.emplace_back("ringsim diff", "Compares the simulator with the GPU, or with a recording",
                       define_diff_command);
  parsers.emplace_back("ringsim record",
                       "Runs a scenario on the GPU, and saves the result for `diff --against`",
                       define_record_command);
  parsers.emplace_back("ringsim emit-cuda", "Prints the .cu that is generated for a scenario",
                       define_emit_command);

  std::string footer = "Commands, each with its own --help:\n";
  for (const CommandParser& parser : parsers | std::views::drop(1))
    footer += std::format("  {:20}{}\n", parser.app.get_name(), parser.app.get_description());
  parsers.front().app.footer(
      footer +
      "\nExit status: 0 passed; 1 a finding; 2 bad usage, scenario or source; 3 inconclusive;\n"
      "77 needs a GPU and there is none.");
  parsers.front().app.set_version_flag("--version", "ringsim " RINGSIM_VERSION);
  return parsers;
}

/// If the first operand names a command, removes it from `arguments` and returns that command.
CommandParser& select_parser(std::deque<CommandParser>& parsers,
                             std::vector<const char*>& arguments) {
  for (std::size_t i = 1; i < arguments.size() && std::string_view(arguments[i]) != "--"; ++i) {
    const std::string argument = arguments[i];
    if (!argument.starts_with('-')) {
      for (CommandParser& parser : parsers) {
        if (parser.app.get_name() != "ringsim " + argument) continue;
        arguments.erase(arguments.begin() + static_cast<std::ptrdiff_t>(i));
        return parser;
      }
      break;
    }
    const auto takes_value = [&](const CommandParser& parser) {
      const CLI::Option* option = parser.app.get_option_no_throw(argument);
      return option != nullptr && option->get_items_expected_min() > 0;
    };
    if (std::ranges::any_of(parsers, takes_value)) ++i;
  }
  return parsers.front();
}

ExitStatus print_exception(const std::exception& error, ExitStatus status) {
  std::println(stderr, "ringsim: {}", error.what());
  return status;
}

ExitStatus run_command_line(std::vector<const char*> arguments) try {
  std::vector<std::string> program_arguments;
  std::deque<CommandParser> parsers = make_parsers(program_arguments);
  CommandParser& parser = select_parser(parsers, arguments);
  const auto separator = std::ranges::find(arguments, std::string_view("--"));
  if (parser.app.get_name() == "ringsim exec" && separator != arguments.end()) {
    program_arguments.assign(separator + 1, arguments.end());
    arguments.erase(separator, arguments.end());
  }
  try {
    parser.app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::ParseError& error) {
    return parser.app.exit(error) == 0 ? ExitStatus::passed : ExitStatus::bad_input;
  }
  return parser.run();
} catch (const Error& error) {
  print_error(error);
  return ExitStatus::bad_input;
} catch (const NoGpu& error) {
  return print_exception(error, ExitStatus::no_gpu);
} catch (const Inconclusive& error) {
  return print_exception(error, ExitStatus::inconclusive);
} catch (const Failure& error) {
  return print_exception(error, ExitStatus::finding);
} catch (const std::exception& error) {
  return print_exception(error, ExitStatus::bad_input);
}

}  // namespace
}  // namespace ring::tool

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if stderr fails
  return static_cast<int>(ring::tool::run_command_line({argv, argv + argc}));
}
