#include "cuda/layout_assertions.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>

namespace ring::hardware {
namespace {

constexpr std::string_view kLayoutInclude = "#include <ringsim/cuda/layout_assertions.hpp>\n";

struct SharedType {
  std::string expression;
  TypeRef type;
  std::size_t alignment = 0;  // 0 if `expression` does not compile
};

/// A reply type is known only by its name in the simulator, where library types have other names.
bool has_portable_name(const Type& type) {
  return std::ranges::none_of(std::array{"std::", "cuda::", "ring::dialect"},
                              [&](const char* prefix) { return type.name.contains(prefix); });
}

std::vector<SharedType> list_shared_types(const Program& program) {
  const Unit& unit = program.get_unit();
  const Reflection& reflection = program.get_reflection();
  std::vector<SharedType> types;
  const auto add_type = [&](const std::string& expression, const TypeRef& type) {
    const bool is_listed = std::ranges::contains(types, expression, &SharedType::expression);
    if (type && type->size != 0 && !is_listed) types.push_back({expression, type});
  };
  const auto add_parameters = [&](const Named& function, std::span<const Parameter> parameters,
                                  std::size_t first_index) {
    for (std::size_t index = first_index; index < parameters.size(); ++index) {
      const TypeRef& type = parameters[index].type;
      const std::string expression =
          std::format("::ring::layout::Parameter<{}, decltype(&{})>", index, function.expression);
      if (type && type->kind == Type::Kind::pointer) {
        add_type(std::format("::ring::layout::Element<{}>", expression), type->element);
      } else {
        add_type(expression, type);
      }
    }
  };
  // The functions are handlers, and the first kernels are their generated loops.
  for (const auto& [index, handler] : std::views::enumerate(unit.functions)) {
    add_parameters(handler, reflection.get_function(index).parameters, 1);
    for (const TemplateUse& scope : reflection.get_template_uses(index, "enqueue_output<")) {
      std::string name = scope.argument->name;
      constexpr std::string_view kUnnamed = "(anonymous namespace)::";
      while (name.contains(kUnnamed)) name.erase(name.find(kUnnamed), kUnnamed.size());
      if (has_portable_name(*scope.argument)) add_type(name, scope.argument);
    }
  }
  for (std::size_t index = unit.functions.size(); index < unit.kernels.size(); ++index) {
    add_parameters(unit.kernels[index], program.get_module().get_entry(index).parameters, 0);
  }
  for (const auto& [index, named] : std::views::enumerate(unit.types)) {
    add_type(named.expression, reflection.get_type(index));
  }
  return types;
}

/// Debug information omits most alignments, so the simulator's compiler evaluates them. A type that
/// is local to a function or private has no expression, and bisection isolates it.
void query_alignments(const Unit& unit, std::span<SharedType> types) {
  if (types.empty()) return;
  Unit query{.text = std::string(kLayoutInclude) + unit.text, .options = unit.options};
  for (const SharedType& type : types) {
    query.types.push_back({std::format("char[alignof({})]", type.expression)});
  }
  try {
    const Program program(std::move(query));
    for (const auto& [index, type] : std::views::enumerate(types)) {
      type.alignment = program.get_reflection().get_type(index)->size;
    }
  } catch (const Error&) {
    if (types.size() == 1) return;
    query_alignments(unit, types.first(types.size() / 2));
    query_alignments(unit, types.subspan(types.size() / 2));
  }
}

class AssertionWriter {
 public:
  void write_type(const SharedType& shared) {
    const std::string alias = create_alias();
    const Type& type = *shared.type;
    text_ += std::format(
        "using {} = {};\nstatic_assert(::ring::layout::kHasLayout<{}, {}, {}>, {:?});\n", alias,
        shared.expression, alias, type.size, shared.alignment,
        std::format("{} has size {} and alignment {} in the simulator, but not with nvcc",
                    type.name, type.size, shared.alignment));
    write_parts(alias, type);
  }

  const std::string& get_text() const { return text_; }

 private:
  std::string create_alias() { return std::format("RingsimPart{}", alias_count_++); }

  void write_parts(const std::string& parent, const Type& type) {
    if (type.element)
      write_parts(std::format("::ring::layout::Element<{}>", parent), *type.element);
    if (!visited_.insert(&type).second) return;
    for (const Field& field : type.fields) {
      // offsetof applies to no bit-field, reference, or base member that another hides.
      if (field.type->bits != 0 || field.type->name.ends_with('&') || field.name.contains('@')) {
        continue;
      }
      const std::string alias = create_alias();
      text_ += std::format(
          "RINGSIM_ASSERT_FIELD({}, {}, {}, {}, {}, {:?});\n", alias, parent, field.name,
          field.offset, field.type->size,
          std::format("{}::{} has offset {} and size {} in the simulator, but not with nvcc",
                      type.name, field.name, field.offset, field.type->size));
      write_parts(alias, *field.type);
    }
  }

  std::string text_;
  std::set<const Type*> visited_;
  unsigned alias_count_ = 0;
};

}  // namespace

std::string format_layout_assertions(const Program& program, std::size_t unit_index) {
  if (program.get_compilation().ptx_symbols) return {};  // the layouts are nvcc's own
  std::vector<SharedType> types = list_shared_types(program);
  query_alignments(program.get_unit(), types);
  AssertionWriter writer;
  for (const SharedType& type : types) {
    if (type.alignment != 0) writer.write_type(type);
  }
  return std::format(R"(
#ifdef __CUDA_ARCH__
{}#pragma nv_diagnostic push
#pragma nv_diag_suppress offset_in_non_POD_nonstandard
namespace ringsim_layouts_{} {{
{}}}
#pragma nv_diagnostic pop
#endif
)",
                     kLayoutInclude, unit_index, writer.get_text());
}

}  // namespace ring::hardware
