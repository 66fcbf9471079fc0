#include "host/frontend/reflection.hpp"

#include <dwarf.h>

#include "host/reflection/type_reader.hpp"

namespace ring {

std::vector<Parameter> read_parameters(const Die& function, TypeReader& types) {
  std::vector<Parameter> parameters;
  for (const Die& child : function.children()) {
    if (child.tag() == DW_TAG_GNU_formal_parameter_pack)
      parameters.append_range(read_parameters(child, types));
    if (child.tag() != DW_TAG_formal_parameter) continue;
    Parameter parameter{std::string(child.name()), types.type_of(child)};
    for (auto die = child.get_referenced(DW_AT_type); die; die = die->get_referenced(DW_AT_type)) {
      const int tag = die->tag();
      if (tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type) {
        parameter = {parameter.name, types.type_of(*die), true};
      } else if (tag == DW_TAG_const_type) {
        parameter.is_const = true;
      } else if (tag != DW_TAG_typedef && tag != DW_TAG_volatile_type &&
                 tag != DW_TAG_restrict_type && tag != DW_TAG_array_type) {
        break;
      }
    }
    parameters.push_back(std::move(parameter));
  }
  return parameters;
}

}  // namespace ring
