#include "host/frontend/ptx/source_map.hpp"

#include "host/frontend/elf.hpp"
#include "host/frontend/errors.hpp"
#include "host/system/files.hpp"

namespace ring::ptx {

SourceMap::SourceMap(const Module& module,
                     const std::vector<std::filesystem::path>& library_directories,
                     bool is_user_source)
    : module_(module), is_user_source_(is_user_source) {
  namespace fs = std::filesystem;
  using enum StackFrame::Origin;
  for (const auto& [index, name] : module.files) {
    std::error_code error;
    const fs::path path = fs::path(module.path).parent_path() / name;
    const std::string resolved = fs::canonical(path, error);
    if (error && is_user_source) continue;
    File file{path.lexically_normal(), user};
    file.is_toolkit = resolved.contains("/include/cccl/") ||
                      (resolved.contains("/cuda") && resolved.contains("/targets/"));
    if (file.is_toolkit || is_below(resolved, library_directories)) {
      file.origin = resolved.ends_with("/ringsim/ring/compiler.hpp") ? builtin : library;
      file.is_toolkit = !resolved.contains("/ringsim/");
    }
    files_[index] = std::move(file);
  }
}

std::vector<StackFrame> SourceMap::get_stack(Position position,
                                             std::vector<unsigned>& columns) const {
  constexpr std::size_t kMaxFrameCount = 256;
  const std::string& function = module_.functions[position.function].name;
  std::vector<StackFrame> stack;
  std::vector<bool> is_toolkit;
  for (std::uint32_t index = position.location; index != kNoIndex && stack.size() < kMaxFrameCount;
       index = module_.locations[index].caller) {
    const Location& location = module_.locations[index];
    const auto file = files_.find(location.file);
    if (location.line == 0 || file == files_.end()) continue;
    stack.push_back({location.function.empty() ? function : location.function,
                     {file->second.path, location.line},
                     file->second.origin});
    columns.push_back(location.column);
    is_toolkit.push_back(file->second.is_toolkit);
  }
  if (stack.empty() && is_user_source_) {
    columns.push_back(0);
    return {{function, {module_.path, position.line}, StackFrame::Origin::user}};
  }
  // Ring code is reported at its own line, and not inside the toolkit's atomics.
  if (std::ranges::contains(is_toolkit, false)) {
    for (std::size_t i = 0; i < stack.size(); ++i) {
      const bool is_in_ring_code = std::ranges::any_of(stack, [](const StackFrame& frame) {
        return frame.origin != StackFrame::Origin::user && frame.where.file.contains("/ringsim/");
      });
      if (is_toolkit[i] && is_in_ring_code) stack[i].origin = StackFrame::Origin::builtin;
    }
  }
  return stack;
}

std::vector<StackFrame> SourceMap::get_stack(Position position) const {
  std::vector<unsigned> columns;
  return get_stack(position, columns);
}

std::pair<SourceLine, unsigned> SourceMap::locate(Position position) const {
  std::vector<unsigned> columns;
  const std::vector<StackFrame> stack = get_stack(position, columns);
  if (stack.empty()) return {{module_.path, position.line}, 0};
  const auto frame = std::ranges::min_element(stack, {}, &StackFrame::origin);
  return {frame->where, columns[frame - stack.begin()]};
}

void SourceMap::fail(Position position, const std::string& cause) const {
  throw UnsupportedFeature(
      is_user_source_ ? SourceLine{module_.path, position.line} : locate(position).first, cause);
}

std::string get_qualified_name(std::string_view symbol) {
  const std::string text = demangle_symbol(symbol);
  std::string name;
  int angle_depth = 0, parenthesis_depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (name.ends_with("operator")) return name + text.substr(i, text.find('(', i + 1) - i);
    if (c == '(' && angle_depth == 0) ++parenthesis_depth;
    if (parenthesis_depth > 0) {
      if (c != ')' || angle_depth != 0 || --parenthesis_depth > 0) continue;
      if (text.compare(i + 1, 2, "::") != 0) break;
      name.clear();
      i += 2;
    } else if (c == ' ' && angle_depth == 0) {
      name.clear();
    } else {
      angle_depth += (c == '<') - (c == '>');
      name += c;
    }
  }
  return name.empty() ? text : name;
}

}  // namespace ring::ptx
