// Builds a translation unit from a user's file. The file is included unchanged, and the generated
// text wraps a ring loop around a call of each handler.
#include <algorithm>
#include <format>
#include <system_error>

#include <ringsim/host/handler.hpp>
#include <ringsim/host/source.hpp>

#include "host/frontend/program.hpp"
#include "host/ring/signature.hpp"

namespace ring {
namespace {

namespace fs = std::filesystem;

std::string generate_kernel(const HandlerSpec& handler) {
  // Qualified, so that a handler may be called `loop` or `request`.
  const std::string& name = handler.function.expression;
  const std::string function = name.starts_with("::") ? name : "::" + name;
  return handler.config.generate_kernel_wrapper(
      std::format("ring::call_handler<{}>(ctx, request, arguments.state);", function),
      std::format("ring::RequestOf<{}>", function));
}

/// The unit's kernels are the ring kernels, in handler order, followed by the ordinary kernels.
Unit create_unit(const SourceSpec& spec) {
  Unit unit{.types = spec.types, .options = spec.options};
  // The loop header comes first, so that the user's macros cannot affect it.
  if (!spec.handlers.empty()) unit.text = "#include <ringsim/ring/loop.hpp>\n\n";
  unit.text += format_include_line(spec.file, spec.where);
  if (spec.file.extension() == ".ptx") unit.ptx_file = fs::absolute(spec.file).lexically_normal();
  for (const HandlerSpec& handler : spec.handlers) {
    const Named kernel{handler.config.kernel_name(), handler.function.where};
    const auto has_same_name = [&](const Named& other) {
      return other.expression == kernel.expression;
    };
    if (std::ranges::any_of(unit.kernels, has_same_name)) {
      throw Error(kernel.where, std::format("two kernels have the id '{}'", handler.config.id));
    }
    try {
      unit.text += "\n" + generate_kernel(handler);
    } catch (const Error& error) {
      throw Error(kernel.where, std::format("kernel '{}': {}", handler.config.id, error.cause()));
    }
    unit.functions.push_back(handler.function);
    unit.kernels.push_back(kernel);
  }
  unit.kernels.append_range(spec.kernels);
  return unit;
}

/// Gives each name without a location that of `spec`, or else the first line of the file.
SourceSpec with_default_locations(SourceSpec spec) {
  const SourceLine first_line{fs::absolute(spec.file), 1};
  const auto set_default_location = [&](Named& named) {
    if (named.where.file.empty()) named.where = spec.where.file.empty() ? first_line : spec.where;
  };
  for (HandlerSpec& handler : spec.handlers) set_default_location(handler.function);
  std::ranges::for_each(spec.kernels, set_default_location);
  std::ranges::for_each(spec.types, set_default_location);
  return spec;
}

}  // namespace

Source::Source(const SourceSpec& spec)
    : program_(std::make_shared<const Program>(create_unit(with_default_locations(spec)))) {
  const Reflection& reflection = program_->get_reflection();
  for (const HandlerSpec& requested : spec.handlers) {
    AnyHandler handler{.program = program_,
                       .kernel = handlers_.size(),
                       .file = fs::absolute(spec.file).lexically_normal(),
                       .function = requested.function.expression,
                       .config = requested.config};
    read_signature(reflection, handlers_.size(), handler);
    handlers_.push_back(std::move(handler));
  }
  for (const Named& requested : spec.kernels) {
    const std::size_t index = handlers_.size() + kernels_.size();
    const KernelEntry& declared = program_->get_module().get_entry(index);
    GlobalFunction kernel{program_, index, requested.expression, declared.where};
    for (const Parameter& parameter : declared.parameters) {
      kernel.parameters.push_back({.name = parameter.name, .type = parameter.type});
    }
    kernels_.push_back(std::move(kernel));
  }
  for (std::size_t i = 0; i < spec.types.size(); ++i) types_.push_back(reflection.get_type(i));
}

const AnyHandler& Source::handler(std::string_view id) const {
  for (const AnyHandler& handler : handlers_) {
    if (handler.config.id == id) return handler;
  }
  throw Error(std::format("SourceSpec::handlers has no handler with the id '{}'", id));
}

const GlobalFunction& Source::kernel(std::string_view name) const {
  for (const GlobalFunction& kernel : kernels_) {
    if (kernel.name == name) return kernel;
  }
  throw Error(std::format("SourceSpec::kernels has no kernel named '{}'", name));
}

const std::string& Source::cuda() const { return program_->get_unit().text; }

std::string HandlerTranslator::translate(const fs::path& file, const std::string& function,
                                         const RingKernelConfig& config,
                                         const BuildOptions& options) {
  return Source({.file = file, .handlers = {{{function}, config}}, .options = options}).cuda();
}

fs::path beside(const fs::path& path, const char* caller) {
  std::error_code ignored;
  const fs::path source = caller;
  if (path.is_absolute() || source.is_absolute()) return source.parent_path() / path;
  const fs::path program = fs::read_symlink("/proc/self/exe", ignored);
  // The calling file may be absent if only the program and its handlers were deployed.
  for (const fs::path& requested : {source, source.parent_path() / path}) {
    for (fs::path directory : {program.parent_path(), fs::current_path(ignored)}) {
      for (; directory.has_relative_path(); directory = directory.parent_path()) {
        if (fs::exists(directory / requested, ignored))
          return directory / source.parent_path() / path;
      }
    }
  }
  return source.parent_path() / path;
}

void detail::check_sizes(const AnyHandler& handler, std::size_t request, std::size_t response,
                         std::size_t state) {
  const auto check = [&](std::string_view role, const TypeRef& type, std::size_t size) {
    if (size == 0 || type->size == size) return;
    throw Error(
        handler.where,
        std::format("the {} of '{}' is {}, of {} bytes, but ring::Handler was given a type of {}",
                    role, handler.function, type->name, type->size, size));
  };
  if (state != 0 && !handler.state) {
    throw Error(handler.where,
                std::format("'{}' has no state, but ring::Handler was given a type for one",
                            handler.function));
  }
  check("request", handler.request, request);
  // A handler that never replies is reported when the host waits for a reply.
  if (handler.response) check("response", handler.response, response);
  check("state", handler.state, state);
}

}  // namespace ring
