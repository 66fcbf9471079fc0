// Turns faults in device code into findings, and preempts loops that never enter the simulator.
#pragma once

namespace ring::sim {

/// Installs the signal handlers, an alternate stack, and a timer on the calling thread's CPU time.
/// Repeated calls are cheap, and one is needed after a fork. A fault outside device code goes to
/// the previous handler.
void install_signal_handlers();

}  // namespace ring::sim
