// The PTX front end: nvcc compiles the source to PTX, which is translated to C++ and compiled.
#include <format>

#include "host/frontend/frontend.hpp"
#include "host/frontend/ptx/nvcc_driver.hpp"
#include "host/frontend/ptx/parser.hpp"
#include "host/frontend/ptx/ptx_module.hpp"
#include "host/system/files.hpp"

namespace ring {
namespace {

ptx::PtxInput read_ptx_file(const Unit& unit) {
  if (!unit.functions.empty()) {
    throw Error(unit.functions[0].where,
                "a handler needs its CUDA C++ source: a .ptx source can only have launches");
  }
  if (!unit.types.empty()) {
    throw Error(
        unit.types[0].where,
        std::format("a .ptx source defines no type '{}': use a built-in type such as u8 or f32",
                    unit.types[0].expression));
  }
  ptx::PtxInput input{
      .module =
          ptx::parse_module(normalize_text(read_file(unit.ptx_file).value_or("")), unit.ptx_file),
      .library_directories = {"/usr/include", "/usr/lib", get_header_directory() / "ringsim"},
      .is_user_source = true};
  if (input.module.sections.contains(".debug_info"))
    input.debug_object = build_debug_object(input.module);
  return input;
}

}  // namespace

Compilation compile_ptx(const Program& program, bool checked) {
  const Unit& unit = program.get_unit();
  ptx::PtxInput input;
  std::vector<std::filesystem::path> sources;
  if (!unit.ptx_file.empty()) {
    input = read_ptx_file(unit);
    sources = {unit.ptx_file};
  } else {
    const ptx::NvccOutput output = ptx::compile_with_nvcc(program);
    input = {ptx::parse_module(read_file(output.ptx.file).value_or(""), output.ptx.file),
             output.debug_object, output.library_directories};
    for (const std::filesystem::path& file : output.ptx.inputs) {
      const auto is_library = [&](const std::filesystem::path& path) {
        return is_below(path, output.library_directories);
      };
      if (!is_library(file.lexically_normal()) &&
          !is_library(std::filesystem::weakly_canonical(file)))
        sources.push_back(file.lexically_normal());
    }
  }
  const auto module = std::make_shared<const ptx::PtxModule>(std::move(input), unit, checked);
  return {module, module, std::move(sources), module->get_kernel_symbols()};
}

}  // namespace ring
