// Which buffers a pointer may be bound to.
#pragma once

#include <ringsim/host/type.hpp>

namespace ring {

/// Whether a buffer of `element` may be passed as `pointer`. A scenario cannot cast, so this also
/// accepts the usual casts: from or to bytes, to `void*` or an incomplete type, between an
/// enumeration and an integer, and between a type and an aggregate of only that type, such as float
/// and float4.
bool is_bindable(const Type& pointer, const Type& element);

}  // namespace ring
