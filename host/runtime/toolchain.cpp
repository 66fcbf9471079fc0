#include "host/runtime/toolchain.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <exception>
#include <format>
#include <ranges>
#include <set>

#include "host/frontend/inputs.hpp"
#include "host/frontend/nvcc.hpp"
#include "host/runtime/inspection.hpp"
#include "host/system/files.hpp"
#include "host/system/text.hpp"

namespace ring {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kDeviceArchitecture = 90;

fs::path find_library_of(const void* symbol) {
  Dl_info library{};
  dladdr(symbol, &library);
  return fs::canonical(library.dli_fname);
}

/// CUDACXX, or the first nvcc in PATH, may be ringsim-nvcc itself.
std::optional<fs::path> find_toolkit_compiler() {
  const auto get_variable = [](const char* name) {
    const char* const value = std::getenv(name);
    return std::string(value ? value : "");
  };
  std::vector<std::string> candidates;
  if (const std::string name = get_variable("CUDACXX"); !name.empty()) candidates.push_back(name);
  for (const auto directory : get_variable("PATH") | std::views::split(':'))
    candidates.push_back(std::string(std::string_view(directory)) + "/nvcc");
  for (const std::string& candidate : candidates) {
    const std::optional<fs::path> file = find_program(candidate);
    if (file && fs::canonical(*file).filename() != "ringsim-nvcc") return file;
    if (!file && candidate == get_variable("CUDACXX")) break;
  }
  return std::nullopt;
}

/// The numbers in an option's value, such as "90a" in "arch=compute_90a,code=sm_90a".
void collect_architectures(std::string_view value, std::vector<std::pair<unsigned, bool>>& found) {
  for (std::size_t at = 0; (at = value.find('_', at)) != value.npos;) {
    unsigned number = 0;
    const char* const end = std::from_chars(value.begin() + ++at, value.end(), number).ptr;
    if (number != 0 && number <= kDeviceArchitecture)
      found.emplace_back(number, end != value.end() && *end == 'a');
  }
}

/// Removes the options that select GPU code, and returns the one that embeds the PTX which an H100
/// would run.
std::string extract_architecture(std::vector<std::string>& arguments) {
  constexpr std::array kOptions{"-arch",      "--gpu-architecture", "-code",
                                "--gpu-code", "-gencode",           "--generate-code"};
  std::vector<std::pair<unsigned, bool>> architectures;
  std::vector<std::string> others;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    const std::size_t equals = argument.find('=');
    if (!std::ranges::contains(kOptions, argument.substr(0, equals))) {
      others.push_back(argument);
    } else if (equals != argument.npos || ++i < arguments.size()) {
      collect_architectures(arguments[i], architectures);
    }
  }
  arguments = std::move(others);
  if (architectures.empty()) architectures.emplace_back(kDeviceArchitecture, false);
  const auto [number, is_specific] = std::ranges::max(architectures);
  return std::format("-gencode=arch=compute_{0}{1},code=compute_{0}{1}", number,
                     is_specific ? "a" : "");
}

/// Whether `argument` links NVIDIA's runtime, by its name or by its path.
bool is_cuda_runtime_library(std::string_view argument) {
  const std::string name = fs::path(argument).filename();
  return name == "-lcudart" || name == "-lcudart_static" || name == "libcudart_static.a" ||
         name.starts_with("libcudart.so");
}

std::set<std::string> find_undefined_symbols(std::string_view linker_output) {
  constexpr std::string_view kPrefix = "undefined reference to `";
  std::set<std::string> symbols;
  for (const auto range : linker_output | std::views::split(kPrefix) | std::views::drop(1)) {
    const std::string_view text(range);
    symbols.emplace(text.substr(0, text.find('\'')));
  }
  return symbols;
}

void run_compiler(const CacheKey& key, const Workspace& workspace,
                  const std::vector<std::string>& arguments) {
  const Outcome outcome = run_nvcc(key, workspace, arguments);
  if (outcome.status == 0) return;
  refuse_missing_functions("the program", find_undefined_symbols(outcome.err));
  throw Error("nvcc failed:\n" + outcome.err + outcome.out);
}

CacheKey make_command_key(const std::vector<std::string>& arguments) {
  const std::vector<std::string> command = make_nvcc_command(arguments);
  return {.compiler = command[0],
          .flags = {command.begin() + 1, command.end()},
          .system_directories = get_library_directories()};
}

}  // namespace

fs::path get_runtime_directory() {
  const auto* symbol = reinterpret_cast<const void*>(&find_library_of);
  return fs::weakly_canonical(find_library_of(symbol).parent_path() / "libringsim.runtime");
}

fs::path get_runtime_library() { return get_runtime_directory() / "libringsim-cudart.so"; }

fs::path get_standard_library() {
  return find_library_of(reinterpret_cast<const void*>(&std::uncaught_exceptions));
}

std::vector<fs::path> get_library_directories() {
  std::vector<fs::path> directories{"/usr/include", "/usr/lib", get_header_directory() / "ringsim"};
  if (const std::optional<fs::path> nvcc = find_toolkit_compiler())
    directories.push_back(get_toolkit_directory(*nvcc));
  return directories;
}

std::vector<std::string> get_instrumentation_flags() {
  std::vector<std::string> flags;
  // The compiler proper gets these and the driver does not, so it links no sanitizer library.
  for (const char* flag : {"-fsanitize=thread", "-U__SANITIZE_THREAD__", "-Wno-tsan"})
    flags.insert(flags.end(), {"-Xpreprocessor", flag});
  flags.insert(flags.end(),
               {"--param=tsan-distinguish-volatile=1", "--param=tsan-instrument-func-entry-exit=0",
                // The compiler would expand these inline, after it has added the hooks.
                "-fno-builtin-memcpy", "-fno-builtin-memmove", "-fno-builtin-memset",
                "-fno-builtin-memcmp", "-U_FORTIFY_SOURCE", "-fno-lto",
                // An access that the source does not make could race.
                "-fno-hoist-adjacent-loads", "-fno-tree-loop-im", "-fno-tree-vectorize",
                "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls"});
  return flags;
}

std::vector<std::string> make_nvcc_command(const std::vector<std::string>& arguments) try {
  const std::optional<fs::path> nvcc = find_toolkit_compiler();
  if (!nvcc)
    throw Error("a whole program needs the CUDA Toolkit: put nvcc in PATH, or set CUDACXX");
  const auto has_option = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(arguments, [&](std::string_view argument) {
      return std::ranges::contains(names, argument.substr(0, argument.find('=')));
    });
  };
  std::vector<std::string> command{*nvcc};
  if (!has_option({"-ccbin", "--compiler-bindir"}))
    command.append_range(get_host_compiler_flags(*nvcc));
  // The runtime directory has linker scripts with the names of NVIDIA's libraries.
  for (const fs::path& directory : {get_runtime_directory(), get_standard_library().parent_path()})
    command.insert(command.end(),
                   {"-L" + directory.native(), "-Xlinker=-rpath=" + directory.native()});
  if (!has_option({"-g", "--debug"})) command.emplace_back("-Xcompiler=-g1");

  std::vector<std::string> remaining = arguments;
  command.push_back(extract_architecture(remaining));
  std::erase_if(remaining, [](std::string_view argument) {
    return argument.contains("-compress-mode=") || is_cuda_runtime_library(argument);
  });
  command.append_range(remaining);
  if (!has_option({"-G", "--device-debug"})) command.emplace_back("-lineinfo");
  command.insert(command.end(), {"--no-compress", "-lringsim-cudart",
                                 "-Xcompiler=" + join(get_instrumentation_flags(), ",")});
  return command;
} catch (const NoGpu& error) {
  throw Error(error.what());
}

BuiltProgram build_program(const std::vector<fs::path>& sources, const BuildOptions& options) {
  const bool is_relocatable = sources.size() > 1;
  const std::string linkage = is_relocatable ? "-rdc=true" : "-rdc=false";
  const Program settings(Unit{.options = options});
  BuiltProgram program;
  std::vector<std::string> link_arguments{is_relocatable ? linkage : "--no-device-link"};
  std::vector<fs::path> objects;
  for (const fs::path& source : sources) {
    if (!read_file(source)) throw Error(std::format("cannot read the source {}", source.native()));
    std::vector<std::string> arguments{"-c", linkage, options.debug ? "-g" : "-O1", "-w"};
    if (source.extension() != ".c") arguments.append_range(get_nvcc_language_flags());
    CacheKey key = make_command_key(arguments);
    key.flags.insert(key.flags.end(), {"--extended-lambda", "-x",
                                       source.extension() == ".cu"  ? "cu"
                                       : source.extension() == ".c" ? "c"
                                                                    : "c++"});
    // nvcc passes its arguments to a shell, so the user's names appear only in this text.
    key.text = format_define_lines(options) + format_include_line(source);
    key.include_path = settings.get_include_path();
    const Artifact object = get_or_build(key, [&](const Workspace& workspace) {
      run_compiler(
          key, workspace,
          {workspace.source, "-o", workspace.product, "-MD", "-MF", workspace.dependencies});
    });
    objects.push_back(object.file);
    program.inputs.append_range(object.inputs);
  }

  CacheKey key = make_command_key(link_arguments);
  key.text = join(objects | std::views::transform(&fs::path::native), "\n");
  program.executable =
      get_or_build(key, [&](const Workspace& workspace) {
        // nvcc recognizes an object file by its extension.
        std::vector<std::string> arguments{"-o", workspace.product};
        for (const fs::path& object : objects) {
          arguments.push_back(workspace.scratch / std::format("{}.o", arguments.size()));
          fs::create_symlink(object, arguments.back());
        }
        run_compiler(key, workspace, arguments);
        write_file(workspace.dependencies, format_make_rule("program", objects));
      }).file;
  return program;
}

}  // namespace ring
