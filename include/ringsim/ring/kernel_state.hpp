// The lifecycle of a ring kernel, as the host sees it.
#pragma once

namespace ring {

enum class KernelState { Launched, Active, Deactivated, Terminating, Terminated };

}  // namespace ring
