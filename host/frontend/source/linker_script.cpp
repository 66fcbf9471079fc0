#include "host/frontend/source/linker_script.hpp"

#include <algorithm>
#include <format>

#include <ringsim/dialect/markers.hpp>

#include "host/frontend/source/exports.hpp"

namespace ring {
namespace {

/// Gaps between variables make overruns detectable.
std::string format_spaced_section(std::string_view name, std::string_view patterns,
                                  std::string_view previous_section) {
  return std::format("SECTIONS {{ {} : SUBALIGN(0x10000) {{ {} }} }} INSERT AFTER {}\n", name,
                     patterns, previous_section);
}

/// True for literals, virtual tables, jump tables, __func__, and the anchors of entry.hpp.
bool is_compiler_generated(std::string_view symbol) {
  return symbol.contains('.') || symbol.starts_with("_ZT") || symbol.starts_with("_ZGR") ||
         symbol.starts_with("ringsim_") || symbol.ends_with("FUNCTION__") ||
         symbol.ends_with("__func__");
}

std::string format_constant_sections(const std::vector<Symbol>& symbols) {
  std::string constant, read_only;
  for (const Symbol& symbol : symbols) {
    if (symbol.kind != Symbol::Kind::data || !symbol.section.ends_with(symbol.name)) continue;
    const std::string pattern = std::format("*(\"{}\") ", symbol.section);
    if (symbol.section_alignment == dialect::kConstantAlignment) {
      constant += pattern;
    } else if (!is_compiler_generated(symbol.name) && symbol.section.starts_with(".rodata")) {
      read_only += pattern;
    }
  }
  return format_spaced_section(kConstantSection, constant, ".data") +
         format_spaced_section(kReadOnlySection, read_only, ".rodata");
}

/// Decodes RINGSIM_LAUNCH_BOUND of dialect/markers.hpp.
std::string format_launch_bounds(const std::vector<Symbol>& symbols) {
  std::string script;
  for (const Symbol& symbol : symbols) {
    if (symbol.kind != Symbol::Kind::function || !symbol.section.ends_with(symbol.name)) continue;
    const std::uint64_t bound =
        std::max(symbol.value, symbol.section_alignment / dialect::kLaunchBoundAlignment);
    if (bound != 0)
      script += std::format("HIDDEN(\"{}{}\" = {});\n", kLaunchBoundPrefix, symbol.name, bound);
  }
  return script;
}

}  // namespace

std::string get_common_linker_script() {
  // g++ emits the records of std::source_location among the variables, though they are constant.
  std::string script =
      "SECTIONS { .source_locations : { *(.data.rel.local..Lsrc_loc*) } } INSERT AFTER "
      ".data.rel.ro\n";
  // The patterns exclude .data.rel.*, which is mostly constant, and the compiler's own .data..L*.
  script += format_spaced_section(
      ".spaced_data", "*(.data.[!r.]* .data.r .data.r[!e]* .data.re[!l]* .data.rel[!.]*)", ".data");
  script += format_spaced_section(".spaced_bss", "*(.bss.[!.]*)", ".bss");
  for (const char* symbol : {"__cxa_atexit", "__cxa_thread_atexit", "__dso_handle"})
    script += std::format("HIDDEN({} = ringsim_ignore);\n", symbol);
  return script;
}

std::string generate_linker_script(const ElfFile& object) {
  const std::vector<Symbol> symbols = object.read_symbols();
  // An input section goes to the first pattern that matches it.
  std::string script = format_constant_sections(symbols) + get_common_linker_script() +
                       format_launch_bounds(symbols);
  for (const Symbol& symbol : symbols) {
    // An undefined thread-local symbol is an extern __shared__ array.
    if (!symbol.is_defined && symbol.kind == Symbol::Kind::thread_local_data)
      script += std::format("HIDDEN(\"{}\" = {});\n", symbol.name, kDynamicSharedSymbol);
  }
  return script;
}

}  // namespace ring
