#include "host/frontend/frontend.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <format>

#include "host/frontend/cache.hpp"
#include "host/frontend/errors.hpp"
#include "host/frontend/inputs.hpp"
#include "host/frontend/nvcc.hpp"
#include "host/frontend/program.hpp"
#include "host/system/files.hpp"

namespace ring {
namespace {

std::optional<std::filesystem::path> find_optional_nvcc() {
  try {
    return find_nvcc();
  } catch (const NoGpu&) {
    return std::nullopt;
  }
}

/// Without nvcc, --frontend ptx is a usage error and not a missing GPU.
Compilation compile_with_toolkit(const Program& program, bool checked) try {
  return compile_ptx(program, checked);
} catch (const NoGpu& error) {
  throw Error(std::format("the PTX front end needs the CUDA Toolkit: {}", error.what()));
}

/// The cache entry that records that the source front end rejects a unit, so that a warm start need
/// not run the host compiler to learn that again.
CacheKey make_selection_key(const Program& program, const std::filesystem::path& nvcc) {
  const Unit& unit = program.get_unit();
  CacheKey key{nvcc, unit.options.defines, unit.text, program.get_include_path()};
  const char* const compiler = std::getenv("CXX");
  key.flags.push_back(std::format("rejected by CXX={}", compiler ? compiler : ""));
  for (const auto* names : {&unit.kernels, &unit.types, &unit.functions})
    for (const Named& named : *names) key.flags.push_back(named.expression);
  return key;
}

/// `cause` names a feature that the source front end refuses.
bool is_supported_through_ptx(std::string_view cause) {
  const std::string_view feature = cause.substr(0, cause.find('\n'));
  return std::ranges::none_of(std::array{"textures", "surfaces", "tensor cores", "without a mask"},
                              [&](const char* name) { return feature.contains(name); });
}

Compilation compile_automatically(const Program& program, bool checked) {
  const std::optional<std::filesystem::path> nvcc = find_optional_nvcc();
  if (nvcc && find_cached_artifact(make_selection_key(program, *nvcc)))
    return compile_with_toolkit(program, checked);
  try {
    return compile_source(program, checked);
  } catch (const Error& source_error) {
    const bool is_unsupported = dynamic_cast<const UnsupportedFeature*>(&source_error) != nullptr;
    if (!nvcc && is_unsupported && is_supported_through_ptx(source_error.cause())) {
      throw Error(source_error.where(),
                  source_error.cause() +
                      "\n  With the CUDA Toolkit, ringsim would run it through "
                      "PTX: put nvcc in PATH, or set CUDACXX.");
    }
    if (!nvcc) throw;
    Compilation compilation;
    try {
      compilation = compile_with_toolkit(program, checked);
    } catch (const UnsupportedFeature&) {
      throw;
    } catch (const Error&) {
      // If both compilers reject ordinary C++, the first one's message stands.
      if (is_unsupported) throw;
    }
    if (!compilation.module) throw;
    get_or_build(make_selection_key(program, *nvcc), [&](const Workspace& workspace) {
      write_file(workspace.product, "ptx");
      write_file(workspace.dependencies, format_make_rule("unit", compilation.sources));
    });
    return compilation;
  }
}

}  // namespace

Compilation compile(const Program& program, bool checked) {
  const Unit& unit = program.get_unit();
  if (unit.options.frontend == Frontend::source) {
    if (!unit.ptx_file.empty())
      throw Error({unit.ptx_file, 1}, "the source front end cannot run PTX: use --frontend ptx");
    return compile_source(program, checked);
  }
  const bool needs_ptx = unit.options.frontend == Frontend::ptx || !unit.ptx_file.empty();
  return needs_ptx ? compile_with_toolkit(program, checked)
                   : compile_automatically(program, checked);
}

}  // namespace ring
