// cp.async, bulk copies, and the async proxy.
//
// A copy moves its bytes when it is issued, and is checked then as a plain access of the issuing
// thread. Its ranges stay on record, and any conflicting access that does not follow a wait for the
// copy is a race. So no race-free program can tell when a copy takes effect.
#pragma once

#include <ringsim/ptx/abi.hpp>

#include "sim/execution/engine.hpp"

namespace ring::sim {

struct Copy {
  std::byte* destination = nullptr;  // null for a copy that only reads
  const std::byte* source = nullptr;
  unsigned byte_count = 0;
  CodeSite site = 0;
};

/// Bytes past `source_byte_count` are zero.
void issue_async_copy(Engine& engine, const Copy& copy, unsigned source_byte_count);
void attach_async_copies(Engine& engine, std::byte* mbarrier, unsigned arrival_count,
                         CodeSite site);
/// With no `mbarrier`, the copy joins the thread's open bulk group.
void issue_bulk_copy(Engine& engine, const Copy& copy, std::byte* mbarrier, bool needs_proxy_fence);

void commit_copy_group(Engine& engine, abi::CopyGroup kind);
void wait_for_copy_groups(Engine& engine, abi::CopyGroup kind, unsigned pending_group_count);
void observe_completion(Engine& engine, Completion& completion);
void apply_proxy_fence(Engine& engine, bool covers_shared, bool covers_global);

/// Reports the copies that race with an access of the running thread.
void check_pending_copies(Engine& engine, const std::byte* address, std::size_t byte_count,
                          bool is_write, CodeSite site);
/// All checks of a plain access, except that its bytes are defined.
void check_plain_range(Engine& engine, const std::byte* address, std::size_t byte_count,
                       bool is_write, CodeSite site);
/// Forgets the copies, mbarriers and fences of the running block, whose last thread is exiting.
void discard_block_copies(Engine& engine);

}  // namespace ring::sim
