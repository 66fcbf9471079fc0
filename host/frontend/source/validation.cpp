#include "host/frontend/source/validation.hpp"

#include <dlfcn.h>
#include <dwarf.h>

#include <algorithm>
#include <array>
#include <format>
#include <set>

#include "host/frontend/source/declaration_text.hpp"
#include "host/frontend/source/diagnostics.hpp"
#include "host/system/files.hpp"

namespace ring {
namespace {

/// nvcc rejects these in device code. Here they would end the process or break replay.
constexpr std::array kHostOnlyFunctions{"exit", "_exit",  "_Exit",   "quick_exit",
                                        "rand", "random", "drand48", "time"};

bool is_provided(const std::string& symbol) {
  for (const std::string_view hook_prefix : {"ringsim_", "__tsan_", "__ubsan_", "__wrap_"}) {
    if (symbol.starts_with(hook_prefix)) return true;
  }
  return !std::ranges::contains(kHostOnlyFunctions, symbol) &&
         dlsym(RTLD_DEFAULT, symbol.c_str()) != nullptr;
}

void reject_undefined_symbols(const SourceModule& module) {
  for (const Symbol& symbol : module.get_elf_file().read_dynamic_symbols()) {
    if (symbol.name.starts_with("__tsan_atomic") || symbol.name.starts_with("__atomic_")) {
      throw make_quoted_error(
          module.find_use(symbol.name),
          "std::atomic, std::atomic_ref and the __atomic and __sync built-ins are host functions, "
          "which device code cannot call: use cuda::atomic or cuda::atomic_ref from <cuda/atomic>");
    }
    if (symbol.is_defined || symbol.is_weak || is_provided(std::string(symbol.name))) continue;
    throw make_quoted_error(module.find_use(symbol.name),
                            std::format("'{}' is used by device code, but the source does not "
                                        "define it and the simulator does not provide it",
                                        demangle_symbol(symbol.name)));
  }
}

void reject_device_functions_as_kernels(const KernelModule& module,
                                        const std::vector<Named>& kernels) {
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    const SourceLine& where = module.get_entry(index).where;
    if (is_device_function(where)) {
      throw Error(kernels[index].where,
                  std::format("'{}' cannot be launched: it is __device__ and not __global__ ({})",
                              kernels[index].expression, to_text(where)));
    }
  }
}

/// Static constructors never run.
void reject_dynamic_initializers(const ElfFile& object, const KernelModule& module) {
  for (const Relocation& relocation : object.read_relocations()) {
    // The sections of static constructors under clang++ and g++.
    if (relocation.section != ".text.startup" &&
        !relocation.section.starts_with(".text.startup._GLOBAL_")) {
      continue;
    }
    for (const Variable& variable : module.get_variables()) {
      if (variable.thread_local_data || variable.storage == Variable::Storage::bookkeeping)
        continue;
      if (relocation.symbol != variable.symbol && relocation.symbol != ".bss." + variable.symbol)
        continue;
      const Declaration declaration = module.get_declaration(variable);
      throw make_quoted_error(declaration.where,
                              std::format("'{}' needs dynamic initialization, which CUDA does not "
                                          "allow for a variable that device code uses",
                                          declaration.name));
    }
  }
}

void reject_shared_initializers(const KernelModule& module) {
  for (const Variable& variable : module.get_variables()) {
    if (variable.storage != Variable::Storage::shared) continue;
    const Declaration declaration = module.get_declaration(variable);
    // nvcc only warns about the constructor of a class.
    const Type* type = declaration.type.get();
    while (type != nullptr && type->kind == Type::Kind::array) type = type->element.get();
    if (type == nullptr || type->kind == Type::Kind::structure) continue;
    if (!has_initializer(declaration.where, declaration.name)) continue;
    throw make_quoted_error(
        declaration.where,
        std::format("the __shared__ variable '{}' has an initializer, which CUDA does not allow",
                    declaration.name));
  }
}

bool is_variable_length_array(const Die& variable) {
  const std::optional<Die> type = variable.get_referenced(DW_AT_type);
  if (variable.has(DW_AT_declaration) || !type || type->tag() != DW_TAG_array_type) return false;
  return std::ranges::any_of(type->children(), [](const Die& range) {
    return !range.number(DW_AT_upper_bound) && !range.number(DW_AT_count);
  });
}

/// Checks the functions that kernels call, inlined or not.
class FunctionValidator {
 public:
  FunctionValidator(const SourceModule& module, const std::vector<std::filesystem::path>& sources)
      : debug_info_(module.get_debug_info()), type_reader_(debug_info_), sources_(sources) {
    for (const std::filesystem::path& file : sources)
      source_code_ += read_file(file).value_or("") + '\n';
  }

  void validate_scope(const Die& scope) {
    for (const Die& child : scope.children()) {
      if (child.tag() == DW_TAG_inlined_subroutine) validate_callee(child);
      if (child.tag() == DW_TAG_inlined_subroutine || child.tag() == DW_TAG_lexical_block)
        validate_scope(child);
      if (child.tag() == DW_TAG_variable && is_variable_length_array(child)) {
        throw make_quoted_error(child.get_declaration_line(),
                                std::format("the size of the array '{}' is not a constant, which "
                                            "CUDA does not allow in device code",
                                            child.name()));
      }
    }
  }

  void validate_callee(const Die& function) {
    const Die origin = function.get_referenced(DW_AT_abstract_origin).value_or(function);
    if (!validated_.insert(origin.offset()).second) return;
    const SourceLine where = origin.get_declaration_line();
    if (!std::ranges::contains(sources_, std::filesystem::path(where.file))) return;
    // A member of a local class has the execution space of the enclosing function.
    if (debug_info_.is_class_member(origin)) return;
    const std::string_view name = origin.name().substr(0, origin.name().find('<'));
    const TypeRef result = type_reader_.type_of(origin);
    if (is_host_function(where, name, result ? result->name : "void", source_code_)) {
      throw Error(where, std::format("'{}' is a host function, which a GPU cannot call: declare "
                                     "it __device__, or __global__ if it is a kernel",
                                     name));
    }
  }

 private:
  const DebugInfo& debug_info_;
  TypeReader type_reader_;
  const std::vector<std::filesystem::path>& sources_;
  std::string source_code_;
  std::set<Dwarf_Off> validated_;
};

}  // namespace

void validate_module(const SourceModule& module, const ElfFile& object, const Unit& unit,
                     const std::vector<std::filesystem::path>& sources) {
  reject_undefined_symbols(module);
  if (!unit.includes_dialect) return;
  reject_device_functions_as_kernels(module, unit.kernels);
  reject_shared_initializers(module);
  // Without optimization, even an empty constructor generates code.
  if (!unit.options.debug) reject_dynamic_initializers(object, module);

  FunctionValidator validator(module, sources);
  for (const Symbol& symbol : module.get_elf_file().read_symbols()) {
    if (symbol.kind != Symbol::Kind::function || !symbol.is_defined) continue;
    if (const std::optional<Die> function =
            module.get_debug_info().find_function_at(symbol.value)) {
      validator.validate_callee(*function);
      validator.validate_scope(*function);
    }
  }
}

}  // namespace ring
