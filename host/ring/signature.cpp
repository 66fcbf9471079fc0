#include "host/ring/signature.hpp"

#include <algorithm>
#include <format>
#include <optional>

#include "host/ring/limits.hpp"

namespace ring {
namespace {

/// The path of the first pointer in `type`, if any.
std::optional<std::string> find_pointer_path(const Type& type) {
  if (type.kind == Type::Kind::pointer) return "";
  if (type.kind == Type::Kind::array) {
    if (const auto path = find_pointer_path(*type.element)) return "[0]" + *path;
  }
  for (const Field& field : type.fields) {
    if (const auto path = find_pointer_path(*field.type))
      return std::format(".{}{}", field.name, *path);
  }
  return std::nullopt;
}

void require_no_pointer(const Type& type, std::string_view role, const SourceLine& where) {
  if (const auto path = find_pointer_path(type)) {
    throw Error(where, std::format("the {} type {} holds a pointer ({}{}), and a message is copied "
                                   "as bytes: send an index, and keep the pointer in the state",
                                   role, type.name, type.name, *path));
  }
}

void require_fits_slot(const Type& type, std::string_view role, const SourceLine& where,
                       std::string_view setting, std::optional<std::size_t> slot) {
  require_no_pointer(type, role, where);
  if (type.size <= slot.value_or(kMaxMessageBytes)) return;
  throw Error(where,
              std::format("the {} type {} has {} bytes, which is too large for its slot: {} is {}",
                          role, type.name, type.size, slot ? setting : "the limit",
                          slot.value_or(kMaxMessageBytes)));
}

std::optional<std::string_view> find_signature_error(const Function& function) {
  const auto& parameters = function.parameters;
  if (parameters.size() < 2 || parameters.size() > 3) return "it must have two or three parameters";
  const Parameter& context = parameters[0];
  if (!context.type || context.type->name != "ring::RingContext" || !context.is_reference ||
      context.is_const) {
    return "its first parameter must be ring::RingContext&";
  }
  if (parameters[1].is_reference && !parameters[1].is_const) {
    return "it must take its request by const reference, or by value";
  }
  if (parameters.size() == 3 && !parameters[2].is_reference) {
    return "it must take its state by reference";
  }
  if (function.result) return "it must return void, and reply with ctx.enqueue_output()";
  return std::nullopt;
}

void read_response(const Reflection& reflection, std::size_t function, AnyHandler& handler) {
  SourceLine first_use;
  for (const TemplateUse& use : reflection.get_template_uses(function, "enqueue_output<")) {
    if (!handler.response) {
      require_fits_slot(*use.argument, "response", use.where, "response_size",
                        handler.config.response_size);
      handler.response = use.argument;
      first_use = use.where;
    } else if (use.argument->name != handler.response->name ||
               use.argument->size != handler.response->size) {
      throw Error(use.where,
                  std::format("'{}' replies with {} here and with {} at {}, and a handler has one "
                              "response type",
                              handler.function, use.argument->name, handler.response->name,
                              to_text(first_use)));
    }
  }
}

void read_k2k_messages(const Reflection& reflection, std::size_t function, AnyHandler& handler) {
  std::size_t max_bytes = std::max(handler.request->size, kDefaultSlotBytes);
  for (const TemplateUse& use : reflection.get_template_uses(function, "k2k_")) {
    require_fits_slot(*use.argument, "message", use.where, {}, std::nullopt);
    if (use.name == "k2k_try_recv") max_bytes = std::max(max_bytes, use.argument->size);
  }
  if (handler.config.enable_k2k)
    handler.inbox_bytes = handler.config.message_size.value_or(max_bytes);
}

}  // namespace

void read_signature(const Reflection& reflection, std::size_t function, AnyHandler& handler) {
  const Function declared = reflection.get_function(function);
  handler.where = declared.where;
  if (const auto error = find_signature_error(declared)) {
    throw Error(
        declared.where,
        std::format("'{}' has the wrong signature for a handler: {}\n"
                    "  void {}(ring::RingContext& ctx, const Request& request[, State& state])",
                    handler.function, *error, handler.function));
  }
  handler.request = declared.parameters[1].type;
  if (declared.parameters.size() == 3) handler.state = declared.parameters[2].type;
  require_fits_slot(*handler.request, "request", declared.where, "message_size",
                    handler.config.message_size);
  read_response(reflection, function, handler);
  read_k2k_messages(reflection, function, handler);
}

}  // namespace ring
