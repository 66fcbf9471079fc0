#include "sim/debug/debugger.hpp"

#include <dlfcn.h>
#include <ucontext.h>

#include <csignal>
#include <cstdio>
#include <map>
#include <optional>

#include "sim/execution/engine.hpp"

volatile bool ringsim_debug_has_stopped;
ring::sim::ThreadId ringsim_debug_culprit;
std::array<const void*, 3> ringsim_debug_registers;

extern "C" void* __tls_get_addr(const std::size_t* module_and_offset);

namespace ring::sim {
namespace {

/// Of the threads that a signal stopped, in the order of ringsim_debug_registers.
std::map<ThreadId, std::array<const void*, 3>> interrupted_registers;

struct Selection {
  ThreadId thread;
  std::array<abi::Index, 4> saved_built_ins;
};
std::optional<Selection> selection;

constexpr std::array kBuiltIns{&ringsim_thread_index, &ringsim_block_index, &ringsim_block_size,
                               &ringsim_grid_size};

/// Null if `thread` has no stack.
const Block* find_block(const DeviceState& device, ThreadId thread) {
  for (const auto& block : device.residency.get_blocks())
    if (block->clocks.contains(thread) && block->threads[thread - block->first].fiber)
      return block.get();
  return nullptr;
}

/// gdb finds a thread_local through glibc's dynamic thread vector. Modules never read that, so the
/// module's entry can point at a block's shared memory.
void select_shared_memory([[maybe_unused]] const Block& block) {
#if defined(__x86_64__)
  std::array<std::size_t, 2> module_and_offset{};
  if (!block.shared) return;
  dlinfo(block.grid->module->handle, RTLD_DI_TLS_MODID, module_and_offset.data());
  if (module_and_offset[0] == 0) return;
  const void* storage = __tls_get_addr(module_and_offset.data());
  void*& entry = static_cast<void***>(__builtin_thread_pointer())[1][2 * module_and_offset[0]];
  if (entry == storage) entry = block.shared->range.begin();
#endif
}

class GdbDebugger final : public Debugger {
 public:
  explicit GdbDebugger(const DeviceState& device) : device_(device) {}

  void on_finding(const Finding& finding) override {
    std::fputs(to_text(finding).c_str(), stderr);
    ringsim_debug_culprit = kHost;
    for (const Site& site : finding.sites)
      if (find_block(device_, site.thread.id)) ringsim_debug_culprit = site.thread.id;
  }
  void raise_trap() override { ringsim_debug_trap(); }
  void on_block_switch(const Block& block) override { select_shared_memory(block); }

 private:
  const DeviceState& device_;
};

}  // namespace

std::unique_ptr<Debugger> make_gdb_debugger(const DeviceState& device) {
  return std::make_unique<GdbDebugger>(device);
}

void record_interrupted_registers([[maybe_unused]] const DeviceState& device,
                                  [[maybe_unused]] const void* context) {
#if defined(__x86_64__)
  if (!device.debugger) return;
  const auto get_register = [&](int name) {
    return reinterpret_cast<const void*>(
        static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[name]);
  };
  interrupted_registers[device.get_thread_id()] = {get_register(REG_RBP), get_register(REG_RIP),
                                                   get_register(REG_RSP)};
#endif
}

ThreadId get_selected_thread(const DeviceState& device) {
  if (selection) return selection->thread;
  return is_on_device_stack() && device.is_device_thread_running() ? device.get_thread_id() : kHost;
}

}  // namespace ring::sim

using namespace ring::sim;

[[gnu::noinline]] void ringsim_debug_trap() {
  if (!ringsim_debug_has_stopped) std::raise(SIGTRAP);
  ringsim_debug_has_stopped = false;
}

int ringsim_debug_select(ThreadId thread) {
  ringsim_debug_deselect();
  if (!Engine::active) return 0;
  const DeviceState& device = Engine::active->device;
  // A thread in a batch has no record of its own until it enters the simulator.
  if (thread != kHost && thread == get_selected_thread(device)) return 1;
  const Block* block = find_block(device, thread);
  if (!block) return 0;
  const unsigned index = thread - block->first;
  const Fiber* fiber = block->threads[index].fiber;
  if (fiber == Fiber::running) return 0;

  if (block->warp_records[index / kWarpSize].stuck & get_lane_bit(index)) {
    ringsim_debug_registers = interrupted_registers[thread];
  } else {
    const Fiber::ResumePoint point = fiber->get_resume_point();
    if (!point.return_address) return 0;
    // gdb takes the innermost program counter as exact, so it must lie within the call instruction.
    ringsim_debug_registers = {point.frame_pointer, point.return_address - 1, point.stack_pointer};
  }

  const ring::LaunchShape& shape = block->grid->launch.shape;
  selection = {thread,
               {{block->thread_indices[index],
                 block->index,
                 {shape.block.x, shape.block.y, shape.block.z},
                 {shape.grid.x, shape.grid.y, shape.grid.z}}}};
  for (std::size_t i = 0; i < kBuiltIns.size(); ++i)
    std::swap(*kBuiltIns[i], selection->saved_built_ins[i]);
  select_shared_memory(*block);
  return 2;
}

void ringsim_debug_deselect() {
  if (!selection) return;
  for (std::size_t i = 0; i < kBuiltIns.size(); ++i) *kBuiltIns[i] = selection->saved_built_ins[i];
  selection.reset();
  const DeviceState& device = Engine::active->device;
  if (device.is_device_thread_running()) select_shared_memory(device.get_block());
}

int ringsim_debug_wrappers(const std::byte* pc) {
  const DeviceState& device = Engine::active->device;
  const ThreadId thread = get_selected_thread(device);
  if (thread == kHost) return -2;
  const LoadedModule& module = *device.residency.get_grid(thread).module;
  if (!module.is_code(pc)) return -2;
  // In any other frame `pc` is a return address, which lies just after the call.
  const bool is_exact =
      interrupted_registers.contains(thread) && interrupted_registers[thread][1] == pc;
  std::optional<unsigned> depth;
  run_on_host_stack([&] {
    depth = find_user_frame(module.module->get_inline_stack(pc - module.base - (is_exact ? 0 : 1)));
  });
  return depth ? static_cast<int>(*depth) : -1;
}
