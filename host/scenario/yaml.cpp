#include "host/scenario/yaml.hpp"

#include <algorithm>
#include <cctype>
#include <format>
#include <sstream>

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "host/scenario/tree_builder.hpp"
#include "host/system/files.hpp"
#include "host/system/wording.hpp"

namespace ring {
namespace {

/// After a stray comma, yaml-cpp yields empty documents indefinitely.
constexpr unsigned kMaxEmptyDocuments = 16;
/// Much larger than limits::kNesting, because check_bracket_depth() only approximates the depth.
constexpr std::size_t kMaxOpenBrackets = 20'000;

unsigned get_line_number(std::string_view text, std::size_t offset) {
  return 1 + std::count(text.begin(), text.begin() + offset, '\n');
}

/// The braces of ${NAME} are syntax in flow style, so these replace them during parsing.
constexpr std::string_view kMaskedBraces = "\x01\x02";

std::string_view find_delimited_name(std::string_view text, std::string_view braces) {
  for (std::size_t start; (start = text.find('$')) != std::string_view::npos;) {
    text.remove_prefix(start);
    std::size_t end = 2;
    while (end < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[end])) != 0 || text[end] == '_'))
      ++end;
    if (end > 2 && end < text.size() && text[1] == braces[0] && text[end] == braces[1])
      return text.substr(0, end + 1);
    text.remove_prefix(1);
  }
  return {};
}

std::string replace_reference_braces(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t end = 0;;) {
    const std::string_view reference =
        find_delimited_name(std::string_view(text).substr(end), from);
    if (reference.empty()) return text;
    end = reference.data() + reference.size() - text.data();
    text[end - reference.size() + 1] = to[0];
    text[end - 1] = to[1];
  }
}

/// yaml-cpp reports a null literal without its text, and an empty node at the position of the next
/// token. Returns the literal at the start of `text`, or "" if the node is empty.
std::string_view find_null_literal(std::string_view text, bool is_key) {
  const auto skip = [&](std::size_t count) { text.remove_prefix(std::min(count, text.size())); };
  if (text.starts_with('&')) skip(text.find_first_of(" \t\n,]}"));
  skip(text.find_first_not_of(" \t"));
  for (const std::string_view literal : {"null", "Null", "NULL", "~"}) {
    if (!text.starts_with(literal)) continue;
    skip(literal.size());
    skip(text.find_first_not_of(" \t"));
    return text.empty() || std::string_view(is_key ? ":,}" : ",]}#\n").contains(text[0]) ? literal
                                                                                         : "";
  }
  return "";
}

class YamlEventHandler final : public YAML::EventHandler {
 public:
  YamlEventHandler(TreeBuilder& tree, std::string_view text, unsigned first_line)
      : tree_(tree), text_(text), first_line_(first_line) {}

  unsigned get_line(const YAML::Mark& mark) const { return first_line_ + std::max(mark.line, 0); }
  unsigned get_document_line() const { return document_line_; }

  void OnDocumentStart(const YAML::Mark& mark) override { document_line_ = get_line(mark); }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const std::string literal(find_null_literal(
        text_.substr(std::min<std::size_t>(mark.pos, text_.size())), tree_.expects_key()));
    tree_.add(literal.empty() ? Value().with_line(get_line(mark))
                              : Value::null_literal(literal, get_line(mark)),
              anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    tree_.add_alias(anchor, get_line(mark));
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    check_tag(tag, mark);
    tree_.add(Value::scalar(replace_reference_braces(text, kMaskedBraces, "{}"), get_line(mark)),
              anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    check_tag(tag, mark);
    tree_.open(Value::Kind::list, get_line(mark), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    check_tag(tag, mark);
    tree_.open(Value::Kind::map, get_line(mark), anchor);
  }
  void OnSequenceEnd() override { tree_.close(); }
  void OnMapEnd() override { tree_.close(); }

 private:
  /// The target type determines how a value is parsed, so standard tags are ignored.
  void check_tag(const std::string& tag, const YAML::Mark& mark) const {
    if (tag.size() <= 1 || (tag.starts_with("tag:yaml.org,2002:") && !tag.ends_with("binary"))) {
      return;
    }
    tree_.throw_error(get_line(mark), std::format("the tag {} is not supported", quote(tag)));
  }

  TreeBuilder& tree_;
  std::string_view text_;
  unsigned first_line_;
  unsigned document_line_ = 0;
};

/// yaml-cpp buffers a whole flow collection before its first event, in about 100 times the memory
/// of the text. So excessive nesting is rejected before parsing.
void check_bracket_depth(std::string_view text, const TreeBuilder& tree, unsigned first_line) {
  std::size_t open = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '#') i = std::min(text.find('\n', i), text.size());
    if (c == '"') i = std::min(text.find_first_of("\"\n", i + 1), text.size());
    if ((c == ']' || c == '}') && open > 0) --open;
    if ((c == '[' || c == '{') && ++open > kMaxOpenBrackets) {
      tree.throw_nesting_error(first_line + get_line_number(text, i) - 1);
    }
  }
}

std::string describe_syntax_error(const YAML::Exception& error, std::string_view text,
                                  unsigned first_line) {
  std::string cause = "syntax error: " + error.msg;
  if (error.msg.starts_with("end of") && error.msg.ends_with("flow not found")) {
    cause += "; a bracket or comma is missing";
  }
  if (text.find("\n\t") != std::string_view::npos) cause += "; indent with spaces, not tabs";
  if (const std::size_t at = text.find("\u00A0"); at != std::string_view::npos) {
    cause +=
        std::format("; line {} has a no-break space", first_line + get_line_number(text, at) - 1);
  }
  if (text.starts_with("```")) cause += "; remove the Markdown fence";
  return cause;
}

std::string format_flow_scalar(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '/' || c == '+' || c == '-';
  };
  const bool reserved = text.empty() || text == "-" || text.starts_with("---") ||
                        text.starts_with("...") || text == "null" || text == "Null" ||
                        text == "NULL";
  if (!reserved && std::ranges::all_of(text, is_plain)) return text;
  std::string out = "\"";
  for (const unsigned char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    out += std::iscntrl(c) != 0 ? std::format("\\x{:02x}", c) : std::string(1, c);
  }
  return out + '"';
}

}  // namespace

Value parse_yaml(std::string_view text, const std::string& file, unsigned first_line) {
  TreeBuilder tree(file);
  check_bracket_depth(text, tree, first_line);
  YamlEventHandler events(tree, text, first_line);
  std::istringstream stream(replace_reference_braces(std::string(text), "{}", kMaskedBraces));
  Value document;
  try {
    YAML::Parser parser(stream);
    for (unsigned empty = 0; parser.HandleNextDocument(events);) {
      Value next = tree.take();
      if (next.is_absent()) {
        if (++empty < kMaxEmptyDocuments) continue;
        tree.throw_error(events.get_document_line(), "syntax error: there is a stray character");
      }
      if (!document.is_absent()) {
        tree.throw_error(events.get_document_line(),
                         "a second YAML document starts here; a file holds one");
      }
      document = std::move(next);
    }
  } catch (const YAML::Exception& error) {
    tree.throw_error(events.get_line(error.mark), describe_syntax_error(error, text, first_line));
  }
  return document;
}

std::string_view find_reference(std::string_view text) { return find_delimited_name(text, "{}"); }

std::string format_flow_yaml(const Value& value) {
  if (value.is_absent()) return "null";
  if (value.is_null()) return value.text();
  if (value.is_scalar()) return format_flow_scalar(value.text());
  std::string out(1, value.is_map() ? '{' : '[');
  for (const Value& item : value.items()) {
    if (out.size() > 1) out += ", ";
    if (value.is_map()) out += format_flow_scalar(item.key()) + ": ";
    out += format_flow_yaml(item);
  }
  return out + (value.is_map() ? '}' : ']');
}

std::string read_input_file(const std::filesystem::path& file, std::uint64_t limit,
                            const SourceLine& named_at) {
  const auto make_error = [&](const std::string& reason) {
    return Error(named_at, std::format("cannot read {}: {}", get_display_path(file), reason));
  };
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(file, error);
  if (error)
    throw make_error(error == std::errc::not_supported ? "it is not a file" : error.message());
  if (size > limit)
    throw make_error(
        std::format("its size of {} bytes exceeds the limit of {} MiB", size, limit >> 20));
  std::optional<std::string> bytes = read_file(file);
  if (!bytes) throw make_error("permission denied, or an I/O error");
  return std::move(*bytes);
}

std::string decode_text(std::string_view bytes, const std::string& file) {
  if (const std::size_t zero = bytes.find('\0'); zero != std::string_view::npos) {
    throw Error({file, get_line_number(bytes, zero)},
                "there is a zero byte here, so the file is UTF-16 or not text; save it as UTF-8");
  }
  return normalize_text(bytes);
}

}  // namespace ring
