#include "host/frontend/source/diagnostics.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <format>
#include <sstream>
#include <utility>

#include "host/frontend/errors.hpp"
#include "host/frontend/source/exports.hpp"
#include "host/system/files.hpp"

namespace ring {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxErrorCount = 5;

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [&](std::string_view part) { return text.find(part) != text.npos; });
}

/// One line of output: "/a/b.cu:12:5: remainder".
struct OutputLine {
  SourceLine where;
  std::string remainder;
};

OutputLine parse_output_line(std::string_view text) {
  for (std::size_t colon = 0;
       text.starts_with('/') && (colon = text.find(':', colon + 1)) != text.npos;) {
    unsigned line = 0;
    const auto [end, failure] = std::from_chars(text.data() + colon + 1, text.end(), line);
    if (failure != std::errc{} || end == text.end() || (*end != ':' && *end != ',')) continue;
    std::string_view remainder(end, text.end());
    remainder.remove_prefix(std::min(remainder.find(' '), remainder.size()));
    return {{fs::path(text.substr(0, colon)).lexically_normal(), line}, std::string(remainder)};
  }
  return {{}, std::string(text)};
}

struct Diagnostic {
  std::string message;
  /// The location of the error, followed by the calls and instantiations that led to it.
  std::vector<SourceLine> locations;
  bool is_in_assembly = false;
  std::vector<SourceLine> includes;
};

/// g++ prints the context of an error before it, and clang++ prints it afterwards, in notes.
std::vector<Diagnostic> parse_errors(const std::string& output) {
  std::vector<Diagnostic> errors;
  std::vector<SourceLine> context, includes;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    const OutputLine parsed = parse_output_line(line);
    const bool is_from_assembler = parsed.remainder.starts_with(" Error: ");
    if (is_from_assembler || parsed.remainder.starts_with(" error: ") ||
        parsed.remainder.starts_with(" fatal error: ")) {
      context.insert(context.begin(), parsed.where);
      errors.push_back({parsed.remainder.substr(parsed.remainder.find(':') + 2), std::move(context),
                        is_from_assembler});
      context.clear();
      errors.back().includes = std::exchange(includes, {});
    } else if (!errors.empty() && contains_any(line, {"<inline asm>"})) {
      errors.back().is_in_assembly = true;
    } else if (!parsed.where.file.empty()) {
      const bool is_note = !errors.empty() && parsed.remainder.starts_with(" note: ");
      (is_note ? errors.back().locations : context).push_back(parsed.where);
    } else if (const std::size_t position = line.find(" /"); position != line.npos) {
      const SourceLine where = parse_output_line(line.substr(position + 1)).where;
      if (!where.file.empty())
        (line.substr(0, position).ends_with("from") ? includes : context).push_back(where);
    }
  }
  for (Diagnostic& error : errors) {
    error.locations.insert(error.locations.end(), error.includes.begin(), error.includes.end());
  }
  return errors;
}

bool has_word_with_prefix(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  for (std::size_t position = 0; position < text.size(); ++position) {
    if (position > 0 && (std::isalnum(static_cast<unsigned char>(text[position - 1])) != 0 ||
                         text[position - 1] == '_')) {
      continue;
    }
    const auto is_at_position = [&](std::string_view word) {
      return text.substr(position).starts_with(word);
    };
    if (std::any_of(prefixes.begin(), prefixes.end(), is_at_position)) return true;
  }
  return false;
}

/// Names the feature that the simulator does not support, if one caused `error`.
std::optional<std::string> describe_unsupported_feature(const Diagnostic& error,
                                                        const SourceLine& where) {
  std::string code = read_source_text(where);
  code.erase(std::min(code.find("//"), code.size()));
  if (error.is_in_assembly || has_word_with_prefix(code, {"asm(", "asm ", "__asm"}) ||
      contains_any(error.message, {"'asm'", " in asm", "inline assembly"})) {
    return "ringsim does not simulate inline PTX (asm)";
  }
  if (contains_any(code, {"<<<"})) {
    return "ringsim does not simulate launches with <<<>>>: launch the kernel from the scenario, "
           "and put the host's code under #ifdef __NVCC__";
  }
  if (has_word_with_prefix(code, {"texture<"})) return "ringsim does not simulate textures";
  // The dialect supplies its own messages.
  const std::size_t start = error.message.find("ringsim does not simulate");
  if (start == std::string::npos) return std::nullopt;
  // The message of an #error directive is quoted.
  return error.message.substr(start, error.message.find('"', start) - start);
}

bool is_utf16(const fs::path& file) {
  const std::string text = read_file(file).value_or("");
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
}

std::string append_source_line(const std::string& cause, const SourceLine& where) {
  const std::string code = read_source_text(where);
  return code.empty() ? cause : std::format("{}\n  {}", cause, code);
}

std::string describe_export_error(const Export& exported, const std::string& message) {
  const std::string& name = exported.named->expression;
  if (contains_any(message, {"not declared", "not been declared", "undeclared", "no member named",
                             "is not a member of", "does not name a", "unknown type name",
                             "no type named", "no template named"})) {
    const std::size_t hint = message.find("; did you mean");
    return std::format("the source has no {} named '{}'{}", exported.role, name,
                       hint == message.npos ? "" : message.substr(hint));
  }
  if (contains_any(message, {"overloaded", "unable to deduce", "no matches converting"})) {
    return std::format("'{}' is overloaded or a template: name one {}, with its template arguments",
                       name, exported.role);
  }
  return std::format("cannot use '{}' as a {}: {}", name, exported.role, message);
}

}  // namespace

void throw_compile_error(const Outcome& outcome, const Unit& unit,
                         const std::vector<fs::path>& internal_directories) {
  const std::vector<Diagnostic> errors = parse_errors(outcome.err);
  if (errors.empty() || contains_any(outcome.err, {"No space left on device"})) {
    throw make_process_error(outcome);
  }
  const auto find_user_line = [&](const Diagnostic& error) {
    if (is_export_line(error.locations.front())) return SourceLine{};
    const auto found =
        std::find_if(error.locations.begin(), error.locations.end(), [&](const auto& line) {
          return !is_export_line(line) && !is_below(line.file, internal_directories);
        });
    return found == error.locations.end() ? SourceLine{} : *found;
  };

  for (const Diagnostic& error : errors) {
    const SourceLine where = find_user_line(error);
    if (const auto cause = describe_unsupported_feature(error, where))
      throw UnsupportedFeature(where, append_source_line(*cause, where));
  }

  const Diagnostic& first = errors.front();
  if (const SourceLine& where = first.locations.front(); is_utf16(where.file)) {
    throw Error(where, "UTF-16 byte order mark detected: save the file as UTF-8");
  }
  if (const SourceLine where = find_user_line(first); !where.file.empty()) {
    std::string cause = append_source_line(first.message, where);
    for (std::size_t i = 1; i < std::min(errors.size(), kMaxErrorCount); ++i) {
      const SourceLine next = find_user_line(errors[i]);
      if (next.file.empty() || next == find_user_line(errors[i - 1])) continue;
      cause += std::format("\n{}: {}", to_text(next), append_source_line(errors[i].message, next));
    }
    throw Error(where, cause);
  }

  // A missing function causes an error in the generated wrapper before its export line.
  for (const Diagnostic& error : errors) {
    for (const SourceLine& line : error.locations) {
      const auto exported = find_export(unit, line);
      if (exported && (&error == &first || exported->role == "function")) {
        throw Error(exported->named->where, describe_export_error(*exported, error.message));
      }
    }
  }
  throw make_quoted_error(first.locations.front(), first.message);
}

Error make_quoted_error(const SourceLine& where, const std::string& cause) {
  return {where, append_source_line(cause, where)};
}

}  // namespace ring
