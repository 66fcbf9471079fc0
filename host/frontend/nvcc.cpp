#include "host/frontend/nvcc.hpp"

#include <cstdlib>
#include <format>

#include <ringsim/host/finding.hpp>

#include "host/frontend/cache.hpp"
#include "host/system/files.hpp"
#include "host/system/process.hpp"

namespace ring {

std::filesystem::path find_nvcc() {
  const char* variable = std::getenv("CUDACXX");
  const std::string name = variable != nullptr && *variable != '\0' ? variable : "nvcc";
  if (auto found = find_program(name)) return *found;
  throw NoGpu(
      std::format("no CUDA compiler: cannot find {}; put nvcc in PATH, or set CUDACXX", name));
}

std::filesystem::path get_toolkit_directory(const std::filesystem::path& nvcc) {
  return std::filesystem::canonical(nvcc).parent_path().parent_path();
}

std::vector<std::string> get_host_compiler_flags(const std::filesystem::path& nvcc) {
  const char* const variable = std::getenv("NVCC_CCBIN");
  if (variable != nullptr && *variable != '\0') return {};

  // The empty candidate is nvcc's default. Each other is an installed compiler.
  std::vector<std::string> candidates = {""};
  for (const char* name : {"g++-15", "g++-14", "g++-13", "g++-12", "/usr/bin/g++", "g++-11"}) {
    if (const auto compiler = find_program(name))
      candidates.push_back("-ccbin=" + compiler->string());
  }
  const auto probe_candidates = [&](const Workspace& workspace) {
    std::string diagnostics;
    for (const std::string& candidate : candidates) {
      Command command{
          .arguments = {nvcc, "-x", "cu", workspace.source, "-M", "-MF", workspace.dependencies},
          .environment = {{"TMPDIR", workspace.scratch}}};
      if (!candidate.empty()) command.arguments.push_back(candidate);
      const Outcome outcome = run_program(command);
      if (outcome.status == 0) return write_file(workspace.product, candidate);
      if (diagnostics.empty()) diagnostics = outcome.err;
    }
    throw NoGpu(std::format(
        "{} accepts none of the installed host compilers: install g++-15 or an earlier version "
        "from g++-11 on, or set NVCC_CCBIN to one. With its default compiler it reports:\n{}",
        nvcc.native(), diagnostics));
  };
  CacheKey key{.compiler = nvcc,
               .flags = candidates,
               .system_directories = {"/usr", get_toolkit_directory(nvcc)}};
  key.flags.push_back(find_program("gcc").value_or(""));
  const std::string flag = read_file(get_or_build(key, probe_candidates).file).value_or("");
  return flag.empty() ? std::vector<std::string>{} : std::vector{flag};
}

std::vector<std::string> get_nvcc_language_flags() {
  return {"-std=c++20", "--fmad=false", "--expt-relaxed-constexpr"};
}

std::string format_define_lines(const BuildOptions& options) {
  std::string lines;
  for (const std::string& define : options.defines) {
    check_definition(define);
    const std::size_t equals = define.find('=');
    lines += std::format("#define {} {}\n", define.substr(0, equals),
                         equals == std::string::npos ? "1" : define.substr(equals + 1));
  }
  return lines;
}

CacheKey make_nvcc_key(const Program& program, const std::string& text) {
  CacheKey key{find_nvcc(), get_nvcc_language_flags(),
               format_define_lines(program.get_unit().options) + text, program.get_include_path()};
  key.system_directories = {"/usr/include", "/usr/lib", get_toolkit_directory(key.compiler)};
  key.flags.append_range(get_host_compiler_flags(key.compiler));
  return key;
}

Outcome run_nvcc(const CacheKey& key, const Workspace& workspace,
                 const std::vector<std::string>& arguments) {
  // nvcc would split an -I at its commas, and pass it to a shell.
  std::string search_path;
  for (const std::filesystem::path& directory : key.include_path) {
    if (directory.native().contains(':'))
      throw Error("the include directory " + directory.native() +
                  " contains a colon, which CPATH cannot express");
    search_path += (search_path.empty() ? "" : ":") + directory.native();
  }
  Command command{.arguments = {key.compiler},
                  .environment = {{"TMPDIR", workspace.scratch}, {"CPATH", search_path}}};
  command.arguments.append_range(key.flags);
  command.arguments.append_range(arguments);
  Outcome outcome = run_program(command);
  if (outcome.timed_out) throw Error(std::format("nvcc exceeded its timeout of {}", command.limit));
  return outcome;
}

}  // namespace ring
