// One CUDA translation unit, compiled on demand for the backend that runs it.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <ringsim/host/build.hpp>

#include "host/frontend/frontend.hpp"

namespace ring {

struct Unit {
  std::string text;              // includes the user's source with format_include_line()
  std::vector<Named> kernels;    // to export
  std::vector<Named> types;      // to reflect
  std::vector<Named> functions;  // to reflect
  BuildOptions options;
  bool includes_dialect = true;  // false for generated C++ that uses only the device ABI
  bool fills_locals_with_zeros = false;
  std::filesystem::path ptx_file;  // if the source is PTX, which then replaces `text`
};

/// `#include "<absolute path>"` and a newline. Throws Error at `where` if `source` is unreadable.
std::string format_include_line(const std::filesystem::path& source, const SourceLine& where = {});

/// Throws Error unless `define` has the form NAME or NAME=VALUE.
void check_definition(const std::string& define);

/// The directory that contains ringsim/ring.hpp, located relative to this library.
const std::filesystem::path& get_header_directory();

/// Compiles on first use, and throws Error at the user's line if that fails. Thread-safe.
class Program {
 public:
  explicit Program(Unit unit);

  const Unit& get_unit() const { return unit_; }
  /// The header search path for any compiler: the overlay, ringsim's headers, the user's.
  std::vector<std::filesystem::path> get_include_path() const;

  const Compilation& get_compilation(bool checked) const;
  /// The same unit with `fills_locals_with_zeros`.
  const Program& get_zero_filled_variant() const;

  // These use the compilation that BuildOptions::checks selects.
  const Compilation& get_compilation() const { return get_compilation(unit_.options.checks); }
  const KernelModule& get_module() const { return *get_compilation().module; }
  const Reflection& get_reflection() const { return *get_compilation().reflection; }
  /// The user's source and the files that it includes, except system and ringsim headers.
  const std::vector<std::filesystem::path>& get_sources() const {
    return get_compilation().sources;
  }
  /// A hexadecimal hash of the contents of the sources. It is independent of paths, line endings
  /// and byte-order marks.
  std::string compute_source_hash() const;

 private:
  Unit unit_;
  mutable std::mutex mutex_;
  mutable std::array<Compilation, 2> compilations_;  // unchecked, checked
  mutable std::unique_ptr<const Program> zero_filled_variant_;
};

}  // namespace ring
