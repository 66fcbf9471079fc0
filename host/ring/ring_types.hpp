// The ring runtime's structs as reflected types, for expectations and reports.
#pragma once

#include <ringsim/host/type.hpp>

namespace ring {

const Type& get_control_block_type();
/// The words of a wire::Core that a handler can wait on.
const Type& get_core_type();
/// The fields of a KernelAlert that a handler sets.
const Type& get_alert_type();

}  // namespace ring
