// The source front end: builds a unit with the g++ or clang++ that CXX names.
#include <algorithm>
#include <cstdlib>
#include <format>
#include <iterator>
#include <sstream>

#include "host/frontend/cache.hpp"
#include "host/frontend/frontend.hpp"
#include "host/frontend/inputs.hpp"
#include "host/frontend/source/diagnostics.hpp"
#include "host/frontend/source/exports.hpp"
#include "host/frontend/source/flags.hpp"
#include "host/frontend/source/linker_script.hpp"
#include "host/frontend/source/local_initialization.hpp"
#include "host/frontend/source/source_module.hpp"
#include "host/frontend/source/validation.hpp"
#include "host/frontend/system_headers.hpp"
#include "host/system/files.hpp"
#include "host/system/process.hpp"

namespace ring {
namespace {

namespace fs = std::filesystem;

struct HostCompiler {
  Flags command;
  fs::path executable;  // the last program in `command`
};

/// CXX may also contain a launcher and options, as in "ccache g++ -m64".
HostCompiler find_host_compiler() {
  const char* const variable = std::getenv("CXX");
  const std::string name = variable != nullptr && *variable != '\0' ? variable : "g++";
  std::istringstream words(name);
  HostCompiler compiler{find_program(name) ? Flags{name}
                                           : Flags(std::istream_iterator<std::string>(words), {})};
  if (compiler.command.empty() || !find_program(compiler.command[0])) {
    throw Error(std::format(
        "cannot find the compiler '{}': install it, or set CXX to g++ or clang++", name));
  }
  for (std::string& word : compiler.command) {
    if (const auto program = find_program(word)) word = compiler.executable = *program;
  }
  return compiler;
}

Flags get_preprocessor_flags(const Unit& unit, const std::vector<fs::path>& include_path) {
  Flags flags;
  if (unit.includes_dialect) flags = {"-include", "ringsim/dialect/cuda.hpp"};
  for (const fs::path& directory : include_path) flags.push_back("-I" + directory.native());
  for (const std::string& define : unit.options.defines) {
    check_definition(define);
    flags.push_back("-D" + define);
  }
  return flags;
}

class SourceBuilder {
 public:
  SourceBuilder(const Program& program, bool checked)
      : unit_(program.get_unit()),
        is_checked_(checked),
        include_path_(program.get_include_path()),
        system_directories_(get_system_directories(compiler_.executable, compiler_.command)),
        internal_directories_(system_directories_) {
    include_path_.insert(std::ranges::find(include_path_, get_header_directory()),
                         get_header_directory() / "ringsim/dialect/include");
    preprocessor_flags_ = get_preprocessor_flags(unit_, include_path_);
    internal_directories_.push_back(get_header_directory() / "ringsim");
    internal_directories_.push_back(get_cache_directory());
    if (!unit_.options.overlay.empty())
      internal_directories_.push_back(unit_.options.overlay / "ringsim");
  }

  Compilation compile_unit() {
    const Artifact library = get_or_build(
        make_cache_key(), [&](const Workspace& workspace) { build_library(workspace); });
    const auto module = std::make_shared<SourceModule>(library.file, internal_directories_);
    if (unit_.options.debug && !module->find_calls("ringsim_use_result").empty()) {
      Unit optimized = unit_;
      optimized.options.debug = false;
      const Compilation reference = compile_source(Program(optimized), is_checked_);
      module->set_used_result_paths(
          static_cast<const SourceModule&>(*reference.module).find_calls("ringsim_use_result"));
    }
    return {module, module, select_user_files(library.inputs)};
  }

 private:
  /// Lists every flag that build_library() can select, so that a cache hit starts no compiler.
  CacheKey make_cache_key() const {
    Flags flags = compiler_.command + preprocessor_flags_ + get_fill_preservation_flags() +
                  Flags{is_checked_ ? "checked" : "unchecked", get_common_linker_script()};
    for (const Hooks hooks : {Hooks::none, Hooks::memory_and_arithmetic}) {
      for (const CompilerFamily family : {CompilerFamily::gcc, CompilerFamily::clang}) {
        for (const Flags& stage : get_compile_stages(family, hooks, unit_.options.debug))
          flags.append_range(stage);
        flags.append_range(get_link_flags(family, hooks) + get_fill_flags(family));
        if (!unit_.includes_dialect)
          flags.append_range(get_generated_code_flags(family, unit_.options.debug));
      }
    }
    return {compiler_.executable, flags, unit_.text + generate_exports(unit_), include_path_,
            system_directories_};
  }

  Flags get_fill_flags(CompilerFamily family) const {
    if (!is_checked_ || !unit_.includes_dialect) return {};
    return get_local_fill_flags(family, unit_.fills_locals_with_zeros, scratch_);
  }

  void build_library(const Workspace& workspace) {
    scratch_ = workspace.scratch;
    const std::string version = run_compiler({"--version"}).out;
    const auto family = version.contains("clang") ? CompilerFamily::clang : CompilerFamily::gcc;
    const Flags source = preprocessor_flags_ + Flags{workspace.source, "-MT", "unit"};
    const Flags uninstrumented =
        get_compile_stages(family, Hooks::none, unit_.options.debug).front() + source;

    // Volatile accesses are scheduling points, so they need hooks even without checks.
    Hooks hooks = Hooks::memory_and_arithmetic;
    Flags input_flags;
    if (!unit_.includes_dialect) {
      hooks = Hooks::none;
      input_flags = get_generated_code_flags(family, unit_.options.debug);
    } else if (!is_checked_) {
      const std::string rule = run_compiler_or_throw(uninstrumented + Flags{"-M"}).out;
      hooks = mentions_volatile(parse_prerequisites(rule)) ? Hooks::memory : Hooks::none;
    }

    Flags input = input_flags + source + Flags{"-MD", "-MF", workspace.dependencies};
    fs::path object = scratch_ / "unit";
    std::string remarks;
    Flags flags;
    for (const Flags& stage : get_compile_stages(family, hooks, unit_.options.debug)) {
      object += ".o";
      flags = stage + get_version_flags(family, version) + get_fill_flags(family) + input +
              Flags{"-c", "-o", object};
      const Outcome outcome = run_compiler(flags);
      if (outcome.status != 0) {
        // A later stage cannot report the line of an asm statement, but a one-stage build can.
        if (input.size() == 1)
          run_compiler_or_throw(uninstrumented + Flags{"-MD", "-c", "-o", object});
        throw_compile_error(outcome, unit_, internal_directories_);
      }
      input = {object};
      remarks += outcome.err;
    }
    FilledLocals locals = read_filled_locals(family, scratch_, remarks, internal_directories_);
    if (locals.has_folded_fill) {
      run_compiler_or_throw(flags + get_fill_preservation_flags());
      locals = read_filled_locals(family, scratch_, remarks, internal_directories_);
    }
    write_file(scratch_ / "locals", locals.section);
    link_library(object, family, hooks, workspace);
  }

  void link_library(const fs::path& object, CompilerFamily family, Hooks hooks,
                    const Workspace& workspace) const {
    const fs::path& library = workspace.product;
    const std::vector<fs::path> sources =
        select_user_files(parse_prerequisites(read_file(workspace.dependencies).value_or("")));
    const ElfFile object_file(object);
    // Static constructors are host code, and must not keep any symbol from being discarded.
    const Outcome outcome = run_program(
        {{"objcopy", "-R", ".init_array*", "-R", ".fini_array*", "--add-section",
          std::format("{}={}", kFilledLocalsSection, (scratch_ / "locals").native()), object}});
    if (outcome.status != 0) throw_compile_error(outcome, unit_, internal_directories_);

    const fs::path script = scratch_ / "unit.ld";
    write_file(script, generate_linker_script(object_file));
    run_compiler_or_throw(
        Flags{object, "-T", script, "-o", library} + get_link_flags(family, hooks) +
        get_load_address_flags(get_path_independent_identity(object_file, sources)));

    if (unit_.includes_dialect)
      validate_module(SourceModule(library, internal_directories_), object_file, unit_, sources);
  }

  std::string get_path_independent_identity(const ElfFile& object,
                                            const std::vector<fs::path>& sources) const {
    std::string identity = unit_.fills_locals_with_zeros ? "zeros " : "";
    for (const Symbol& symbol : object.read_symbols())
      if (symbol.size != 0) identity += std::format("{} {} ", symbol.name, symbol.size);
    for (const std::string& define : unit_.options.defines) identity += define;
    for (const fs::path& file : sources) identity += read_file(file).value_or("");
    return identity;
  }

  bool mentions_volatile(const std::vector<fs::path>& inputs) const {
    std::string text = unit_.text;
    for (const std::string& define : unit_.options.defines) text += define;
    for (const fs::path& file : select_user_files(inputs)) text += read_file(file).value_or("");
    return text.contains("volatile");
  }

  std::vector<fs::path> select_user_files(const std::vector<fs::path>& inputs) const {
    std::vector<fs::path> files;
    for (const fs::path& input : inputs) {
      if (!is_below(input, internal_directories_)) files.push_back(input.lexically_normal());
    }
    return files;
  }

  /// Runs in the root directory, so that all paths in the compiler's output are absolute.
  Outcome run_compiler(const Flags& flags) const {
    return run_program({compiler_.command + flags, "/", {{"LC_ALL", "C"}, {"TMPDIR", scratch_}}});
  }

  Outcome run_compiler_or_throw(const Flags& flags) const {
    Outcome outcome = run_compiler(flags);
    if (outcome.status != 0) throw_compile_error(outcome, unit_, internal_directories_);
    return outcome;
  }

  const Unit& unit_;
  const bool is_checked_;
  const HostCompiler compiler_ = find_host_compiler();
  std::vector<fs::path> include_path_;
  const std::vector<fs::path> system_directories_;
  std::vector<fs::path> internal_directories_;  // system headers, ringsim's, and the cache
  Flags preprocessor_flags_;
  fs::path scratch_;
};

}  // namespace

Compilation compile_source(const Program& program, bool checked) {
  return SourceBuilder(program, checked).compile_unit();
}

}  // namespace ring
