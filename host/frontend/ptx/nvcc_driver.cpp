#include "host/frontend/ptx/nvcc_driver.hpp"

#include <charconv>
#include <format>
#include <future>
#include <map>
#include <ranges>

#include "host/frontend/inputs.hpp"
#include "host/frontend/nvcc.hpp"
#include "host/frontend/ptx/forms.hpp"
#include "host/frontend/ptx/lexer.hpp"
#include "host/frontend/ptx/parser.hpp"
#include "host/frontend/ptx/translator.hpp"
#include "host/frontend/source/exports.hpp"
#include "host/system/files.hpp"
#include "host/system/process.hpp"

namespace ring::ptx {
namespace {

namespace fs = std::filesystem;

/// The location in "file(12): error", "file:12:3: error" or "... at line 12 of file".
SourceLine parse_diagnostic_location(std::string_view line) {
  SourceLine where;
  constexpr std::string_view kInstantiation = " at line ";
  if (const std::size_t at = line.rfind(kInstantiation); at != line.npos) {
    const char* const end =
        std::from_chars(line.begin() + at + kInstantiation.size(), line.end(), where.line).ptr;
    const std::string_view rest(end, line.end());
    if (rest.starts_with(" of ")) where.file = rest.substr(4);
    return where;
  }
  for (std::size_t at = 0; (at = line.find_first_of("(:", at + 1)) != line.npos;) {
    const auto [end, error] = std::from_chars(line.begin() + at + 1, line.end(), where.line);
    if (error == std::errc{} && end != line.end() && (*end == ')' || *end == ':'))
      return {std::string(line.substr(0, at)), where.line};
  }
  return {};
}

/// The last `.loc` in a user's file before `ptx_line`. The text need not be valid PTX.
SourceLine find_user_line(std::string_view ptx, unsigned ptx_line,
                          const std::vector<fs::path>& library_directories) {
  std::vector<std::pair<unsigned, unsigned>> locations;
  std::map<unsigned, std::string> user_files;
  for (unsigned number = 0; const std::string_view line : split(ptx, '\n')) {
    ++number;
    if (!line.starts_with("\t.loc") && !line.starts_with("\t.file")) continue;
    Lexer lexer(line, "");
    const bool is_file = lexer.take().text == ".file";
    const auto index = static_cast<unsigned>(lexer.expect_integer("a file index"));
    if (!is_file) {
      if (number < ptx_line) locations.emplace_back(index, lexer.expect_integer("a line number"));
    } else if (const std::string file = lexer.expect_string();
               !is_below(fs::weakly_canonical(file), library_directories)) {
      user_files[index] = file;
    }
  }
  for (const auto& [index, line] : locations | std::views::reverse)
    if (line != 0 && user_files.contains(index)) return {user_files[index], line};
  return {};
}

/// nvcc has ptxas verify its output, which finds the errors in inline PTX.
std::optional<Error> find_ptxas_error(std::string_view output, const fs::path& ptx_file,
                                      const std::vector<fs::path>& library_directories) {
  constexpr std::string_view kLine = ", line ";
  for (const std::string_view line : split(output, '\n')) {
    const std::size_t at = line.find(kLine);
    if (!line.starts_with("ptxas ") || at == line.npos || line.contains("; warning")) continue;
    unsigned ptx_line = 0;
    std::from_chars(line.begin() + at + kLine.size(), line.end(), ptx_line);
    return Error(find_user_line(read_file(ptx_file).value_or(""), ptx_line, library_directories),
                 std::format("ptxas rejects the PTX for sm_90a{}",
                             line.substr(std::min(line.find(':', at), line.size()))));
  }
  return std::nullopt;
}

/// Reports nvcc's first error at the first of its locations that is in the user's files.
Error make_nvcc_error(const std::string& output, const Unit& unit,
                      const std::vector<fs::path>& library_directories) {
  constexpr std::size_t kMaxLineCount = 20;
  std::string cause;
  SourceLine where;
  std::size_t line_count = 0;
  for (const std::string_view line : split(output, '\n')) {
    const std::size_t error = line.find("error");
    const bool starts_error = line.contains(": error") || line.contains(" error: ");
    if (cause.empty() && !starts_error) continue;
    if (!cause.empty() && (starts_error || line.empty() || ++line_count > kMaxLineCount)) break;
    const SourceLine location = parse_diagnostic_location(line);
    const bool is_user_file = fs::path(location.file).is_absolute() &&
                              !is_below(fs::weakly_canonical(location.file), library_directories);
    if (const auto exported = find_export(unit, location); exported && cause.empty()) {
      return {exported->named->where,
              std::format("cannot use '{}' as a {}: nvcc reports {}", exported->named->expression,
                          exported->role, line.substr(error))};
    }
    if (where.file.empty() && is_user_file && !is_export_line(location)) where = location;
    cause += !cause.empty()    ? '\n' + std::string(line)
             : where.line != 0 ? std::format("nvcc reports {}", line.substr(error))
                               : std::format("nvcc reports {}", line);
  }
  return {where, cause.empty() ? "nvcc failed:\n" + output : cause};
}

/// nvcc lists the file name of a #line directive as a dependency. The cache keeps no artifact with
/// an input that it cannot read.
void remove_export_dependency(const Workspace& workspace) {
  auto inputs = parse_prerequisites(read_file(workspace.dependencies).value_or(""));
  std::erase_if(inputs, [](const fs::path& input) { return is_export_line({input, 1}); });
  write_file(workspace.dependencies, format_make_rule("unit", inputs));
}

/// Writes the module's DWARF as an object file. The assembler makes the table of file names.
void assemble_debug_object(const Module& module, const Workspace& workspace) {
  std::string text;
  // The table must have no gaps.
  std::uint32_t expected_index = 1;
  for (const auto& [index, file] : module.files) {
    if (index != expected_index++) break;
    text += std::format(".file {} {}\n.loc {} 1\nnop\n", index, format_string_literal(file), index);
  }
  for (const char* name : {".debug_abbrev", ".debug_info", ".debug_str"}) {
    if (!module.sections.contains(name)) continue;
    write_file(workspace.scratch / name, module.sections.at(name));
    text += std::format(".section {0}\n.incbin \"{0}\"\n", name);
  }
  write_file(workspace.scratch / "debug.s", text);
  const Outcome outcome =
      run_program({{"as", "debug.s", "-o", workspace.product}, workspace.scratch});
  if (outcome.status != 0) throw Error("cannot assemble the PTX debug sections: " + outcome.err);
}

}  // namespace

NvccOutput compile_with_nvcc(const Program& program) {
  const Unit& unit = program.get_unit();
  // The source front end declares these without an #include.
  CacheKey key = make_nvcc_key(
      program,
      std::format("#define RINGSIM_PTX_FRONTEND\n#include <assert.h>\n#include <stdint.h>\n"
                  "#include <stdio.h>\n{}{}",
                  unit.text, generate_exports(unit, "ringsim/ptx/exports.cuh")));
  key.flags.insert(key.flags.end(), {"-arch=compute_90a", "-w", "-x", "cu", "-ptx"});
  NvccOutput output{.library_directories = key.system_directories};
  for (const fs::path& directory : {get_header_directory() / "ringsim", get_cache_directory()})
    output.library_directories.push_back(fs::weakly_canonical(directory));
  if (!unit.options.overlay.empty())
    output.library_directories.push_back(unit.options.overlay / "ringsim");

  const auto generate = [&](const CacheKey& variant, const Workspace& workspace) {
    const Outcome outcome =
        run_nvcc(variant, workspace,
                 {workspace.source, "-o", workspace.product, "-MD", "-MF", workspace.dependencies});
    if (outcome.status == 0) return remove_export_dependency(workspace);
    if (auto error = find_ptxas_error(outcome.err, workspace.product, output.library_directories))
      throw *error;
    throw make_nvcc_error(outcome.err + outcome.out, unit, output.library_directories);
  };
  CacheKey debug_key = key;
  debug_key.flags.emplace_back("-G");
  key.flags.emplace_back("-lineinfo");
  auto debug_object = std::async(std::launch::async, [&] {
    return get_or_build(debug_key, [&](const Workspace& workspace) {
      generate(debug_key, workspace);
      assemble_debug_object(
          parse_module(read_file(workspace.product).value_or(""), workspace.product), workspace);
    });
  });
  output.ptx = get_or_build(key, [&](const Workspace& workspace) { generate(key, workspace); });
  output.debug_object = debug_object.get().file;
  return output;
}

fs::path build_debug_object(const Module& module) {
  const auto assembler = find_program("as");
  if (!assembler) throw Error("cannot find the assembler 'as' in PATH");
  const CacheKey key{.compiler = *assembler, .text = read_file(module.path).value_or("")};
  return get_or_build(key,
                      [&](const Workspace& workspace) {
                        assemble_debug_object(module, workspace);
                        write_file(workspace.dependencies, "unit:\n");
                      })
      .file;
}

}  // namespace ring::ptx
