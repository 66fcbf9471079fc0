// A scheduler and an observer that forward every call to those of the ringsim process.
#pragma once

#include <memory>

#include "host/runtime/protocol.hpp"

namespace ring::cudart {

std::shared_ptr<sim::Scheduler> make_remote_scheduler(Channel& channel,
                                                      unsigned target_runnable_thread_count);
std::shared_ptr<sim::Observer> make_remote_observer(Channel& channel);

}  // namespace ring::cudart
