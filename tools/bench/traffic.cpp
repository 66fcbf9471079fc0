#include "tools/bench/traffic.hpp"

#include <algorithm>
#include <format>
#include <numeric>

#include "host/frontend/program.hpp"
#include "host/system/files.hpp"
#include "tools/bench/measure.hpp"

namespace ring::bench {

AnyHandler compile_handler(const std::string& function, const RingKernelConfig& config) {
  const Source source({.file = kDirectory / "kernels/handlers.hpp",
                       .handlers = {{{function}, config.with_block_size(32)}}});
  source.program()->get_compilation(false);
  return source.handlers().front();
}

double time_stream(const AnyKernel& kernel, unsigned count) {
  constexpr unsigned kBatch = 4096;
  const Kernel<unsigned, unsigned> typed(kernel);
  return measure_seconds([&] {
    for (unsigned first = 0; first < count; first += kBatch) {
      Words values(std::min(kBatch, count - first));
      std::iota(values.begin(), values.end(), first);
      typed.send_batch(values);
      for (unsigned& value : values) value *= 3;
      if (typed.receive_batch(values.size()) != values)
        throw Error("a reply is incorrect in the batch that starts at " + std::to_string(first));
    }
  });
}

std::string write_scenario(const Settings& settings, const AnyHandler& handler,
                           const std::string& steps) {
  const RingKernelConfig& config = handler.config;
  const std::filesystem::path file = settings.scratch / "traffic.yaml";
  write_file(settings.scratch / "handlers.hpp", read_file(handler.file).value());
  write_file(file, std::format("source: handlers.hpp\n"
                               "kernels:\n"
                               "  - {{id: k, handler: {}, block_size: {}, grid_size: {},\n"
                               "     cooperative_groups: {}, dispatch: {}}}\n"
                               "steps:\n{}",
                               handler.function, config.block_size, config.grid_size,
                               config.cooperative_groups,
                               config.dispatch == Dispatch::thread ? "thread" : "block", steps));
  return file;
}

std::string format_exchange_steps(unsigned count) {
  return std::format(
      "  - send: {{to: k, message: {{value: 5}}, repeat: {0}}}\n"
      "  - receive: {{from: k, count: {0}, expect: {{value: 15}}}}\n",
      count);
}

double time_scenario(const std::string& file, std::uint64_t seed) {
  return measure_seconds([&] { run_ringsim({file, "--seed", std::to_string(seed)}); });
}

}  // namespace ring::bench
