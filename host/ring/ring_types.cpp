#include "host/ring/ring_types.hpp"

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include <ringsim/host/names.hpp>
#include <ringsim/ring/wire.hpp>

namespace ring {
namespace {

using Kind = Type::Kind;

TypeRef make_type(Type type) { return std::make_shared<const Type>(std::move(type)); }

template <class Enum>
TypeRef make_enumeration(std::string name, const TypeRef& integer, int bias = 0) {
  Type type{.kind = Kind::enumeration,
            .name = std::move(name),
            .size = integer->size,
            .element = integer};
  for (const auto& [value, enumerator_name] : get_enumerator_names<Enum>()) {
    type.enumerators.push_back(
        {std::string(enumerator_name), static_cast<std::int64_t>(value) + bias});
  }
  return make_type(std::move(type));
}

Type reflect_control_block() {
  const TypeRef u32 = get_builtin_type("u32"), u64 = get_builtin_type("u64");
  const TypeRef flag = make_type({.kind = Kind::boolean, .name = "a flag", .size = 4});
  const TypeRef clock = make_type({.kind = Kind::structure,
                                   .name = "HlcState",
                                   .size = sizeof(HlcState),
                                   .fields = {{"physical", offsetof(HlcState, physical), u64},
                                              {"logical", offsetof(HlcState, logical), u64}}});
  using Block = ControlBlock;
  return {.kind = Kind::structure,
          .name = "ControlBlock",
          .size = sizeof(Block),
          .fields = {
              {"is_active", offsetof(Block, is_active), flag},
              {"should_terminate", offsetof(Block, should_terminate), flag},
              {"has_terminated", offsetof(Block, has_terminated), flag},
              {"messages_processed", offsetof(Block, messages_processed), u64},
              {"messages_in_flight", offsetof(Block, messages_in_flight), u64},
              {"input_head", offsetof(Block, input_head), u64},
              {"input_tail", offsetof(Block, input_tail), u64},
              {"output_head", offsetof(Block, output_head), u64},
              {"output_tail", offsetof(Block, output_tail), u64},
              {"input_capacity", offsetof(Block, input_capacity), u32},
              {"output_capacity", offsetof(Block, output_capacity), u32},
              {"input_mask", offsetof(Block, input_mask), u32},
              {"output_mask", offsetof(Block, output_mask), u32},
              {"hlc_state", offsetof(Block, hlc_state), clock},
              {"last_error", offsetof(Block, last_error),
               make_enumeration<ErrorCode>("ErrorCode", u32)},
              {"error_count", offsetof(Block, error_count), u32},
          }};
}

Type reflect_core() {
  const TypeRef u64 = get_builtin_type("u64");
  using Inbox = wire::InboxState;
  const TypeRef inbox =
      make_type({.kind = Kind::structure,
                 .name = "InboxState",
                 .size = sizeof(Inbox),
                 .fields = {{"admission_counter", offsetof(Inbox, admission_counter), u64},
                            {"others_posted", offsetof(Inbox, others_posted), u64}}});
  return {.kind = Kind::structure,
          .name = "Core",
          .size = sizeof(wire::Core),
          .fields = {{"inbox", offsetof(wire::Core, inbox), inbox}}};
}

Type reflect_alert() {
  const TypeRef u16 = get_builtin_type("u16");
  const TypeRef character = make_type({.kind = Kind::character, .name = "char", .size = 1});
  Type domain = *make_enumeration<Domain>("Domain", get_builtin_type("u32"), 1);
  domain.enumerators.push_back({"None", 0});
  using Alert = KernelAlert;
  return {.kind = Kind::structure,
          .name = "KernelAlert",
          .size = sizeof(Alert),
          .fields = {
              {"severity", offsetof(Alert, severity),
               make_enumeration<AlertSeverity>("AlertSeverity", u16)},
              {"type", offsetof(Alert, type), make_enumeration<AlertType>("AlertType", u16)},
              {"message", offsetof(Alert, message), make_array_type(character, sizeof(AlertText))},
              {"value", offsetof(Alert, value), get_builtin_type("u64")},
              {"domain", offsetof(Alert, domain), make_type(domain)},
          }};
}

}  // namespace

const Type& get_control_block_type() {
  static const Type type = reflect_control_block();
  return type;
}

const Type& get_core_type() {
  static const Type type = reflect_core();
  return type;
}

const Type& get_alert_type() {
  static const Type type = reflect_alert();
  return type;
}

}  // namespace ring
