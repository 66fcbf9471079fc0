#include "host/frontend/program.hpp"

#include <dlfcn.h>

#include <cctype>
#include <format>

#include "host/frontend/inputs.hpp"
#include "host/system/files.hpp"

namespace ring {

namespace fs = std::filesystem;

namespace {

/// The canonical path of `directory` if it exists, and otherwise its absolute path.
fs::path resolve_directory(const fs::path& directory) {
  std::error_code error;
  const fs::path absolute = fs::current_path(error) / directory;
  const fs::path canonical = fs::canonical(absolute, error);
  return error ? absolute : canonical;
}

}  // namespace

std::string format_include_line(const fs::path& source, const SourceLine& where) {
  const fs::path file = resolve_directory(source.parent_path()) / source.filename();
  if (!read_file(file))
    throw Error(where, std::format("cannot read the source {}", get_display_path(file)));
  if (file.native().find_first_of("\"\r\n") != std::string::npos) {
    throw Error(where,
                std::format("C++ cannot include a path with a quotation mark or a line break: {}",
                            get_display_path(file)));
  }
  return std::format("#include \"{}\"\n", file.native());
}

const fs::path& get_header_directory() {
  static const fs::path kDirectory = [] {
    // Both the build and the installation create this symbolic link beside the library.
    Dl_info library{};
    dladdr(reinterpret_cast<const void*>(&format_include_line), &library);
    std::error_code error;
    const fs::path link =
        fs::canonical(library.dli_fname, error).parent_path() / "libringsim.headers";
    fs::path directory = fs::canonical(link, error);
    if (error) throw Error(std::format("ringsim's headers are not at {}", link.native()));
    return directory;
  }();
  return kDirectory;
}

void check_definition(const std::string& define) {
  const std::string name = define.substr(0, define.find_first_of("=("));
  const auto is_identifier = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || !std::ranges::all_of(name, is_identifier) ||
      define.find_first_of("\r\n") != define.npos) {
    throw Error(std::format("'{}' is not a definition: write NAME or NAME=VALUE", define));
  }
}

Program::Program(Unit unit) : unit_(std::move(unit)) {
  // The working directory may change before the unit is compiled.
  BuildOptions& options = unit_.options;
  for (fs::path& directory : options.include_dirs) directory = resolve_directory(directory);
  if (!options.overlay.empty()) options.overlay = resolve_directory(options.overlay);
}

std::vector<fs::path> Program::get_include_path() const {
  std::vector<fs::path> directories;
  if (!unit_.options.overlay.empty()) directories.push_back(unit_.options.overlay);
  directories.push_back(get_header_directory());
  directories.append_range(unit_.options.include_dirs);
  return directories;
}

const Compilation& Program::get_compilation(bool checked) const {
  const std::scoped_lock lock(mutex_);
  Compilation& compilation = compilations_[checked ? 1 : 0];
  if (!compilation.module) compilation = compile(*this, checked);
  return compilation;
}

const Program& Program::get_zero_filled_variant() const {
  const std::scoped_lock lock(mutex_);
  if (!zero_filled_variant_) {
    Unit unit = unit_;
    unit.fills_locals_with_zeros = true;
    zero_filled_variant_ = std::make_unique<const Program>(std::move(unit));
  }
  return *zero_filled_variant_;
}

std::string Program::compute_source_hash() const {
  std::string hashes;
  for (const fs::path& file : get_sources())
    hashes += compute_hash(normalize_text(read_file(file).value_or("")));
  return compute_hash(hashes);
}

const std::shared_ptr<const KernelModule>& get_kernel_module(const Program& program, bool checked) {
  return program.get_compilation(checked).module;
}

const std::shared_ptr<const KernelModule>& get_zero_filled_module(const Program& program) {
  return get_kernel_module(program.get_zero_filled_variant(), true);
}

}  // namespace ring
