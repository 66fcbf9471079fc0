#include "host/frontend/source/exports.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <format>

namespace ring {
namespace {

constexpr std::string_view kExportFileName = "/<ringsim exports>";

struct ExportList {
  std::string_view role, macro;
  const std::vector<Named>* names;
};

std::array<ExportList, 3> get_export_lists(const Unit& unit) {
  return {{{"function", "RINGSIM_FUNCTION", &unit.functions},
           {"kernel", "RINGSIM_KERNEL", &unit.kernels},
           {"type", "RINGSIM_TYPE", &unit.types}}};
}

/// Operators are allowed only in template arguments or brackets. Characters that could end the
/// declaration or start a comment are never allowed.
bool is_valid_name(std::string_view expression) {
  int angle_depth = 0, bracket_depth = 0;
  for (const unsigned char c : expression) {
    if (c == '(' || c == '[') ++bracket_depth;
    if (c == '<' && bracket_depth == 0) ++angle_depth;
    const std::string_view allowed = angle_depth + bracket_depth > 0 ? "_: *<>()[],&+-.'!" : "_: *";
    if (std::isalnum(c) == 0 && c < 0x80 && allowed.find(c) == allowed.npos) return false;
    if (c == '>' && bracket_depth == 0) --angle_depth;
    if ((c == ')' || c == ']') && --bracket_depth < 0) return false;
  }
  return angle_depth == 0 && bracket_depth == 0 &&
         expression.find_first_not_of(' ') != expression.npos;
}

}  // namespace

std::string generate_exports(const Unit& unit, std::string_view header) {
  std::string text = std::format("\n#include <{}>\n#line 1 \"{}\"\n", header, kExportFileName);
  for (const auto& [role, macro, names] : get_export_lists(unit)) {
    for (std::size_t i = 0; i < names->size(); ++i) {
      const Named& named = (*names)[i];
      if (!is_valid_name(named.expression)) {
        throw Error(named.where,
                    std::format("'{}' is not the name of a {}", named.expression, role));
      }
      text += std::format("{}({}, {})\n", macro, i, named.expression);
    }
  }
  return text;
}

bool is_export_line(const SourceLine& line) {
  return line.file.ends_with(kExportFileName.substr(1));
}

std::optional<Export> find_export(const Unit& unit, const SourceLine& line) {
  if (!is_export_line(line)) return std::nullopt;
  std::size_t index = line.line - 1;
  for (const ExportList& list : get_export_lists(unit)) {
    if (index < list.names->size()) return Export{list.role, &(*list.names)[index]};
    index -= list.names->size();
  }
  return std::nullopt;
}

}  // namespace ring
