// The address space of simulated memory, and the map from an address to its region.
//
// One reservation serves the whole process. Its ranges are pooled, so that after the first schedule
// a run allocates without a system call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include <ringsim/host/type.hpp>

#include "sim/state/epoch.hpp"

namespace ring::sim {

/// The size of the race checker's shadow cell for each four bytes of memory.
inline constexpr std::size_t kShadowBytesPerWord = 24;
struct Cell;

/// The name and type of a region in reports.
struct RegionLabel {
  std::string name;
  TypeRef element;
  bool is_array = true;
  /// For a variable, whose name and type are looked up on demand.
  const struct LoadedModule* module = nullptr;
  std::size_t variable = 0;
  /// For an allocation of a whole program, whose name is looked up on demand.
  CodeSite allocation_site = 0;
  std::function<std::string()> get_name;
};

/// A buffer, a __device__ variable, or one block's copy of a __shared__ variable.
struct Region {
  enum class Kind : std::uint8_t {
    global,
    mapped,
    heap,
    shared,
    distributed_shared,
    constant,
    read_only,
    internal
  };

  /// Only the host writes Kind::constant. Nothing writes Kind::read_only, which has no shadow.
  bool is_constant() const { return kind == Kind::constant || kind == Kind::read_only; }
  std::size_t get_offset(const void* address) const {
    return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(begin);
  }
  bool contains(const void* address, std::size_t size) const {
    return get_offset(address) < bytes && size <= bytes - get_offset(address);
  }

  std::byte* begin = nullptr;
  /// `bytes` while the shadow is ready for use, and 0 before that and after the region is freed.
  std::size_t shadowed_byte_count = 0;
  Cell* cells = nullptr;
  bool is_initialized = false;  // entirely, regardless of its cells
  bool is_freed = false;
  Kind kind = Kind::global;
  LogicalTime allocation_time = 0;
  std::size_t bytes = 0;
  /// The race checker's count when the shadow was cleared; 0 if it has not been in this run.
  std::uint64_t shadow_generation = 0;
  std::uint16_t* latest_write_hints = nullptr;  // for each byte, an index into StoreHistory
  std::shared_ptr<const RegionLabel> label;
  bool is_managed = false;             // mapped, and atomic against the host
  bool has_unchecked_writers = false;  // such as the C library of a whole program
};

/// A range of the reservation, with its shadow and with unused addresses on both sides.
class AddressRange {
 public:
  AddressRange() = default;
  explicit AddressRange(std::size_t bytes);
  AddressRange(AddressRange&& other) noexcept { *this = std::move(other); }
  AddressRange& operator=(AddressRange&& other) noexcept;
  ~AddressRange();

  std::byte* begin() const { return begin_; }

  /// Gives `region` the shadow of the bytes at `offset`, without clearing it.
  void assign_shadow(Region& region, std::size_t offset) const;
  /// Also sets region.begin, and adds the region to the address map.
  void map_region(Region& region, std::size_t offset) const;
  /// Whether the range and its shadow were all zero at construction.
  bool is_zero_filled() const;

 private:
  std::byte* begin_ = nullptr;
  std::size_t capacity_ = 0;
};

namespace address_map {

inline constexpr unsigned kPageShift = 16;
static_assert(abi::kSharedSpacing == 1U << kPageShift, "each __shared__ variable has its own page");

[[gnu::visibility("hidden")]] extern std::uintptr_t base;
[[gnu::visibility("hidden")]] extern std::uintptr_t size;
[[gnu::visibility("hidden")]] extern Region** pages;

/// The region mapped on the address's page, which may end before the address, or null.
inline Region* find_region_on_page(const void* address) {
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) - base;
  return offset < size ? pages[offset >> kPageShift] : nullptr;
}

}  // namespace address_map

}  // namespace ring::sim
