// The libFuzzer target for the scenario and data readers. Any input must give a result or a
// ring::Error, and a parsed scenario must round-trip.
#include <cstdlib>

#include "host/scenario/data_file.hpp"
#include "host/scenario/scenario.hpp"
#include "host/scenario/yaml.hpp"
#include "tests/host/scenario/sample_type.hpp"

namespace ring {
namespace {

template <class Action>
bool is_accepted(Action action) try {
  action();
  return true;
} catch (const Error&) {
  return false;
}

void read_as_scenario(std::string_view input, const Type& type) {
  Scenario scenario;
  if (!is_accepted([&] { scenario = parse_scenario(input, "/fuzz/input.yaml"); })) return;
  const Encoder encoder(scenario.file);
  for (const KernelSpec& kernel : scenario.kernels) {
    is_accepted([&] { encoder.pattern(type, kernel.state, "state"); });
  }
  const Scenario again = parse_scenario(format_scenario(scenario, "/fuzz"), scenario.file);
  if (again.steps.size() != scenario.steps.size()) std::abort();
}

void read_with_all_parsers(std::string_view input) {
  static const TypeRef types[] = {test::make_sample_type(), get_builtin_type("i16"),
                                  get_builtin_type("f32")};
  read_as_scenario(input, *types[0]);
  const Type& type = *types[input.size() % std::size(types)];
  for (const char* file : {"input.txt", "input.npy", "input.bin", "input.jsonl"}) {
    is_accepted([&] {
      if (decode_data(input, file, type, {}).size() % type.size != 0) std::abort();
    });
  }
}

}  // namespace
}  // namespace ring

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  ring::read_with_all_parsers({reinterpret_cast<const char*>(data), size});
  return 0;
}
