#include "host/frontend/system_headers.hpp"

#include <ranges>

#include "host/frontend/cache.hpp"
#include "host/frontend/errors.hpp"
#include "host/system/files.hpp"
#include "host/system/process.hpp"

namespace ring {

std::vector<std::filesystem::path> get_system_directories(
    const std::filesystem::path& compiler, const std::vector<std::string>& compiler_command) {
  // The entry depends on a header of the compiler, so it expires when a wrapper's compiler changes.
  const CacheKey key{compiler, compiler_command, "#include <cstddef>\n"};
  const Artifact listing = get_or_build(key, [&](const Workspace& workspace) {
    // Directories from these variables and from -I contain the user's headers.
    Command command{.environment = {{"LC_ALL", "C"}, {"CPATH", ""}, {"CPLUS_INCLUDE_PATH", ""}}};
    for (std::size_t index = 0; index < compiler_command.size(); ++index) {
      const std::string& argument = compiler_command[index];
      if (argument == "-I") ++index;
      if (!argument.starts_with("-I")) command.arguments.push_back(argument);
    }
    command.arguments.append_range(std::vector<std::string>{"-v", "-x", "c++", workspace.source,
                                                            "-M", "-MF", workspace.dependencies});
    const Outcome outcome = run_program(command);
    const std::size_t begin = outcome.err.find("#include <...> search starts here:");
    const std::size_t end = outcome.err.find("End of search list.", begin);
    if (outcome.status != 0 || end == std::string::npos) throw make_process_error(outcome);
    write_file(workspace.product, outcome.err.substr(begin, end - begin));
  });

  std::vector<std::filesystem::path> directories;
  for (const auto line : std::views::split(read_file(listing.file).value_or(""), '\n')) {
    if (!std::string_view(line).starts_with(' ')) continue;
    // A compiler names a header by either spelling of its directory.
    const std::filesystem::path directory = std::string_view(line).substr(1);
    directories.push_back((directory / "").lexically_normal().parent_path());
    directories.push_back(std::filesystem::weakly_canonical(directory));
  }
  return directories;
}

}  // namespace ring
