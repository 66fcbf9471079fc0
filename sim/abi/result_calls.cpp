// The functions of dialect/abi.hpp for error results that must be examined.
#include "sim/abi/device_call.hpp"
#include "sim/execution/termination.hpp"

namespace ring::sim {

extern "C" {

void ringsim_track_result(const char* subject, const char* note, const char* file, unsigned line) {
  Engine& engine = enter_simulator();
  engine.result_checker.add_result({&engine.device.get_block(),
                                    engine.device.get_thread_id(),
                                    to_code_site(__builtin_return_address(0)),
                                    {file, line, 0},
                                    subject,
                                    note});
}

void ringsim_examine_result(unsigned line) {
  Engine& engine = enter_simulator();
  engine.result_checker.examine_result(&engine.device.get_block(), engine.device.get_thread_id(),
                                       line);
}

void ringsim_require_examined_results() {
  if (get_active_engine().result_checker.is_empty()) return;
  Engine& engine = enter_simulator();
  const auto* const entry = engine.result_checker.find_unexamined(engine.device.get_thread_id());
  if (entry == nullptr) return;
  fail_run(engine, [&]() -> Finding {
    const Epoch epoch{entry->thread, engine.model.causality.get_time()};
    return {FindingKind::expectation,
            entry->subject,
            {engine.context.symbolizer.make_site(Site::Operation::sent, epoch, entry->site,
                                                 entry->location)},
            {entry->note}};
  });
}
}

}  // namespace ring::sim
