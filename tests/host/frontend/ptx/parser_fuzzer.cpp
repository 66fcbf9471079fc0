// A libFuzzer target for the PTX parser and translator. docs/ptx.md has the command.
#include <cstdint>

#include "host/frontend/ptx/parser.hpp"
#include "host/frontend/ptx/translator.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ring::ptx;
  try {
    const Module module = parse_module({reinterpret_cast<const char*>(data), size}, "/fuzz.ptx");
    const SourceMap source_map(module, {}, true);
    for (std::uint32_t i = 0; i < module.functions.size(); ++i)
      if (module.functions[i].is_kernel && module.functions[i].is_defined)
        translate(module, source_map, {&i, 1}, {});
  } catch (const ring::Error& error) {
    if (error.where().line == 0) __builtin_trap();
  }
  return 0;
}
