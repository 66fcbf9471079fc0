// The instructions that involve the simulator, other than loads, stores and control flow.
#include <array>

#include "host/frontend/ptx/forms.hpp"

namespace ring::ptx {

std::span<const Form> get_synchronization_forms() {
  using enum Flow;
  // clang-format off
  static constexpr auto kForms = std::to_array<Form>({
    // Addresses. Only shared addresses differ from generic ones.
    {"cvta to? global|const|local|PARAM u64", "=T T", "$1", copy},
    {"cvta SHARED|shared::cluster u64", "=T u32", "kHasClusters?from_cluster_address(base,$1):base+$1", copy},
    {"cvta to SHARED|shared::cluster u64", "=T T", "kHasClusters?to_cluster_address(base,$1):(u32)($1-base)", copy},
    {"isspacep global", "=pred u64", "$1!=0&&ringsim_space_of(to_pointer($1))==abi::Space::global&&ringsim_get_shared_rank($1)==abi::kNoRank"},
    {"isspacep local", "=pred u64", "ringsim_space_of(to_pointer($1))==abi::Space::local"},
    {"isspacep const", "=pred u64", "ringsim_space_of(to_pointer($1))==abi::Space::constant"},
    {"isspacep SHARED", "=pred u64", "ringsim_space_of(to_pointer($1))==abi::Space::shared"},
    {"isspacep shared::cluster", "=pred u64", "ringsim_get_shared_rank($1)!=abi::kNoRank"},
    {"mapa shared::cluster u32|u64", "=T u32 u32", "map_cluster_address($1,$2)", use},
    {"mapa u64", "=T T u32", "ringsim_map_shared($1,$2)", use},
    {"getctarank shared::cluster u32|u64", "=u32 u32", "ringsim_get_shared_rank(from_cluster_address(base,$1))", use},
    {"getctarank u64", "=u32 T", "ringsim_get_shared_rank($1)", use},

    // Atomics. `red` is `atom` with no result, and a vector is one atomic for each element.
    {"atom add WORDS ORDER=relaxed SCOPE=gpu SPACE? HINT?", "=T A T", "update($1,(Unsigned<$T>)$2,$Q,Update::add)", use},
    {"atom add f32|f64 ORDER=relaxed SCOPE=gpu SPACE? HINT?", "=T A T", "update($1,$2,$Q,Update::add_float)", use},
    {"atom add|min|max noftz HALF ORDER=relaxed SCOPE=gpu SPACE? HINT?", "=T A T", "update_halves<$T>($1,$2,$Q,Update::$a_float)", use},
    {"atom min|max u32|u64 ORDER=relaxed SCOPE=gpu SPACE? HINT?", "=T A T", "update($1,$2,$Q,Update::$a_unsigned)", use},
    {"atom min|max s32|s64 ORDER=relaxed SCOPE=gpu SPACE? HINT?", "=T A T", "update($1,(Unsigned<$T>)$2,$Q,Update::$a_signed)", use},
    {"atom inc|dec u32 ORDER=relaxed SCOPE=gpu SPACE? HINT?", "=T A T", "update($1,$2,$Q,Update::$arement)", use},
    {"atom LOGIC b32|b64 ORDER=relaxed SCOPE=gpu SPACE? HINT?", "=T A T", "update($1,$2,$Q,Update::bit_$a)", use},
    {"atom exch b32|b64 ORDER=relaxed SCOPE=gpu SPACE? HINT?", "=T A T", "update($1,$2,$Q,Update::exchange)", use},
    {"atom exch b128 ORDER=relaxed SCOPE=gpu SPACE? HINT?", "=T A T", "exchange_128($1,$2,nullptr,$Q)", use},
    {"atom cas BITS ORDER=relaxed SCOPE=gpu SPACE?", "=T A T T", "compare_exchange($1,$2,$3,$Q)", use},
    {"atom cas b128 ORDER=relaxed SCOPE=gpu SPACE?", "=T A T T", "compare_exchange_128($1,$2,$3,$Q)", use},

    // Fences. No memory has two addresses, so the alias proxy has nothing to order.
    {"fence sc|acq_rel|acquire|release=acq_rel SCOPE", "", "ringsim_fence($O,$S)", use},
    {"fence mbarrier_init release cluster", "", "ringsim_fence($O,$S)", use},
    {"fence acquire|release sync_restrict::shared::cta|sync_restrict::shared::cluster cluster", "", "ringsim_fence($O,$S)", use},
    {"membar cta|gl|sys", "", "ringsim_fence(Order::seq_cst,$S)", use},
    {"fence|membar proxy alias", "", "", use},
    {"fence proxy async SPACE?", "", "ringsim_fence_async_proxy(!$?global?,!$?shared?&&!$?shared::cta?&&!$?shared::cluster?)", stateful},

    // Warp collectives.
    {"bar warp sync", "u32", "run_collective(WarpOp::barrier,$0,0)", use},
    {"activemask b32", "=T", "get_active_mask($L)", use},
    {"shfl sync idx b32", "=T =pred T u32 u32 u32", "shuffle(WarpOp::shuffle,$2,$3,$4,$5,origin,flag);flag", shuffle},
    {"shfl up|down sync b32", "=T =pred T u32 u32 u32", "shuffle(WarpOp::shuffle_$a,$2,$3,$4,$5,origin,flag);flag", shuffle},
    {"shfl sync bfly b32", "=T =pred T u32 u32 u32", "shuffle(WarpOp::shuffle_xor,$2,$3,$4,$5,origin,flag);flag", shuffle},
    {"vote all|any sync pred", "=T T u32", "run_collective(WarpOp::$a,$2,$1)"},
    {"vote uni sync pred", "=T T u32", "run_collective(WarpOp::uniform,$2,$1)"},
    {"vote ballot sync b32", "=T pred u32", "run_collective(WarpOp::ballot,$2,$1)"},
    {"match any sync b32|b64", "=u32 T u32", "run_collective(WarpOp::match_any,$2,$1)"},
    {"match all sync b32|b64", "=u32 =pred T u32", "run_collective(WarpOp::match_all,$3,$2);ringsim_result()!=0"},
    {"redux add sync WORD", "=T u32 u32", "run_collective(WarpOp::reduce_add,$2,$1)"},
    {"redux min|max sync s32", "=T u32 u32", "run_collective(WarpOp::reduce_$a_signed,$2,$1)"},
    {"redux min|max sync u32", "=T u32 u32", "run_collective(WarpOp::reduce_$a_unsigned,$2,$1)"},
    {"redux LOGIC sync b32", "=T u32 u32", "run_collective(WarpOp::reduce_$a,$2,$1)"},
    {"elect sync", "=u32 =pred u32", "__builtin_ctz(run_collective(WarpOp::ballot,$2,1));(u32)__builtin_ctz(ringsim_result())==get_lane()", use},

    // Barriers.
    {"bar|barrier sync cta? aligned?", "u32", "synchronize($0,kIsBarrierZeroNamed,$L)", stateful},
    {"bar|barrier sync cta? aligned?", "u32 u32", "ringsim_named_barrier($0,$1,NamedBarrierOperation::synchronize,false)", stateful},
    {"bar|barrier arrive cta? aligned?", "u32 u32", "ringsim_named_barrier($0,$1,NamedBarrierOperation::arrive,false)", stateful},
    {"bar|barrier red popc cta? aligned? u32", "=T u32 pred", "reduce_in_block(BarrierReduction::count,$1,kIsBarrierZeroNamed,$2,$L)", stateful},
    {"bar|barrier red and|or cta? aligned? pred", "=T u32 pred",
     "reduce_in_block($?and??BarrierReduction::all:BarrierReduction::any,$1,kIsBarrierZeroNamed,$2,$L)", stateful},
    {"bar|barrier red popc cta? aligned? u32", "=T u32 u32 pred", "reduce_at_barrier(BarrierReduction::count,$1,$2,$3)", stateful},
    {"bar|barrier red and|or cta? aligned? pred", "=T u32 u32 pred",
     "reduce_at_barrier($?and??BarrierReduction::all:BarrierReduction::any,$1,$2,$3)", stateful},
    {"barrier cluster arrive release|relaxed=release aligned?", "", "ringsim_arrive_at_cluster($O)", stateful},
    {"barrier cluster wait acquire? aligned?", "", "ringsim_wait_for_cluster()", stateful},

    // mbarrier. An operation's scope is that of the launch: its cluster, or else its block.
    {"mbarrier init SHARED? b64", "A u32", "ringsim_mbarrier_init($0,$1)", stateful},
    {"mbarrier inval SHARED? b64", "A", "ringsim_mbarrier_invalidate($0)", stateful},
    {"mbarrier expect_tx|complete_tx relaxed? cta|cluster? SHARED|shared::cluster? b64", "A s32",
     "ringsim_mbarrier_arrive($0,0,$?expect_tx??$1:-$1,false,Order::relaxed)", stateful},
    {"mbarrier arrive|arrive_drop release|relaxed=release cta|cluster? SHARED|shared::cluster? b64", "=T A",
     "ringsim_mbarrier_arrive($1,1,0,$?arrive_drop?,$O)", stateful},
    {"mbarrier arrive|arrive_drop noComplete? release|relaxed=release cta|cluster? SHARED|shared::cluster? b64", "=T A u32",
     "ringsim_mbarrier_arrive($1,$2,0,$?arrive_drop?,$O)", stateful},
    {"mbarrier arrive|arrive_drop expect_tx release|relaxed=release cta|cluster? SHARED|shared::cluster? b64", "=T A s32",
     "ringsim_mbarrier_arrive($1,1,$2,$?arrive_drop?,$O)", stateful},
    {"mbarrier test_wait|try_wait parity? acquire|relaxed=acquire cta|cluster? SHARED? b64", "=pred A u64", "ringsim_mbarrier_test($1,$2,$O)", stateful},
    {"mbarrier try_wait parity? acquire|relaxed=acquire cta|cluster? SHARED? b64", "=pred A u64 u32", "ringsim_mbarrier_test($1,$2,$O)", stateful},
    {"mbarrier pending_count b64", "=u32 T", "$1>>3&make_mask(20)"},

    // Asynchronous copies.
    {"cp async ca|cg SHARED global HINT? PREFETCH?", "A B u32", "ringsim_copy_async($0,$1,$2,$2)", stateful},
    {"cp async ca|cg SHARED global HINT? PREFETCH?", "A B u32 pred", "ringsim_copy_async($0,$1,$2,$3?0:$2)", stateful},
    {"cp async ca|cg SHARED global HINT? PREFETCH?", "A B u32 u32", "ringsim_copy_async($0,$1,$2,$3)", stateful},
    {"cp async commit_group", "", "ringsim_commit_copies(CopyGroup::copy)", stateful},
    {"cp async wait_group", "u32", "ringsim_wait_for_copies(CopyGroup::copy,$0)", stateful},
    {"cp async wait_all", "", "(ringsim_commit_copies(CopyGroup::copy),ringsim_wait_for_copies(CopyGroup::copy,0))", stateful},
    {"cp async mbarrier arrive noinc? SHARED? b64", "A", "ringsim_attach_copies($0,$?noinc?)", stateful},
    {"cp async bulk shared::cta|shared::cluster global|shared::cta mbarrier::complete_tx::bytes HINT?", "A B u32 A",
     "ringsim_copy_bulk($0,$1,$2,$3,$K)", stateful},
    {"cp async bulk shared::cluster global mbarrier::complete_tx::bytes multicast::cluster HINT?", "A B u32 A u16",
     "multicast_bulk($0,$1,$2,$3,$4)", stateful},
    {"cp async bulk global shared::cta bulk_group HINT?", "A B u32", "ringsim_copy_bulk($0,$1,$2,0,$K)", stateful},
    {"cp add WORD|u64 reduce async bulk global shared::cta bulk_group HINT?", "A B u32", "reduce_bulk<Unsigned<$T>>($0,$1,$2,Update::add)", stateful},
    {"cp add f32|f64 reduce async bulk global shared::cta bulk_group HINT?", "A B u32", "reduce_bulk<$T::Bits>($0,$1,$2,Update::add_float)", stateful},
    {"cp add|min|max noftz? f16|bf16 reduce async bulk global shared::cta bulk_group HINT?", "A B u32", "reduce_bulk<u16,$T>($0,$1,$2,Update::$a_float)", stateful},
    {"cp min|max u32|u64 reduce async bulk global shared::cta bulk_group HINT?", "A B u32", "reduce_bulk<$T>($0,$1,$2,Update::$a_unsigned)", stateful},
    {"cp min|max s32|s64 reduce async bulk global shared::cta bulk_group HINT?", "A B u32", "reduce_bulk<Unsigned<$T>>($0,$1,$2,Update::$a_signed)", stateful},
    {"cp LOGIC b32|b64 reduce async bulk global shared::cta bulk_group HINT?", "A B u32", "reduce_bulk<$T>($0,$1,$2,Update::bit_$a)", stateful},
    {"cp async bulk commit_group", "", "ringsim_commit_copies(CopyGroup::bulk)", stateful},
    {"cp async bulk wait_group read?", "u32", "ringsim_wait_for_copies($?read??CopyGroup::bulk_read:CopyGroup::bulk,$0)", stateful},

    {"nanosleep u32", "T", "ringsim_sleep($0)", use},
    {"trap|brkpt", "", "ringsim_trap()", use},

    // Hints, which change no result. Launches do not overlap, so none waits for a dependency.
    {"prefetch|prefetchu global|local? L1|L2|EVICT2", "A", ""},
    {"cp async bulk prefetch L2 global HINT?", "A u32", ""},
    {"applypriority global? EVICT2", "A u32", ""},
    {"createpolicy fractional EVICT2 EVICT2? b64", "=T", "0"},
    {"createpolicy fractional EVICT2 EVICT2? b64", "=T f32", "0"},
    {"setmaxnreg inc|dec sync aligned u32", "T", ""},
    {"pmevent mask?", "u32", ""},
    {"griddepcontrol launch_dependents", "", ""},
    {"griddepcontrol wait", "", "ringsim_wait_for_primary_grid()"},
  });
  // clang-format on
  return kForms;
}

}  // namespace ring::ptx
