#include "sim/state/address_space.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <format>
#include <optional>
#include <span>
#include <vector>

#include <ringsim/host/finding.hpp>

#include "sim/fiber/memory_mapping.hpp"

namespace ring::sim {

std::uintptr_t address_map::base = 0;
std::uintptr_t address_map::size = 0;
Region** address_map::pages = nullptr;

namespace {

constexpr std::size_t kReservation = std::size_t{1} << 38;
constexpr std::size_t kPage = std::size_t{1} << address_map::kPageShift;
constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kShadowScale = kShadowBytesPerWord / 4;

// An invalid index is detected only if its address is in a gap, so the first gaps are wide.
constexpr std::size_t kWideGap = std::size_t{64} << 20;
constexpr std::size_t kMaxWideGaps = 1024;

// A range of at least this size returns its pages to the system, so it starts zero-filled.
constexpr std::size_t kLargeRange = std::size_t{4} << 20;

struct Reservation {
  Reservation() {
    address_map::base = reinterpret_cast<std::uintptr_t>(data);
    address_map::size = kReservation;
    address_map::pages =
        reinterpret_cast<Region**>(map_aligned(kReservation / kPage * sizeof(void*)));
  }

  std::byte* map_aligned(std::size_t bytes, std::uintptr_t preferred_address = 0) {
    std::byte* memory =
        mappings.emplace_back(map_memory(bytes + kHugePage, preferred_address)).get();
    return memory + -reinterpret_cast<std::uintptr_t>(memory) % kHugePage;
  }

  std::byte* get_cells(const std::byte* address) const {
    return cells + (address - data) * kShadowScale;
  }
  std::byte* get_hints(const std::byte* address) const { return hints + (address - data) * 2; }

  void advise(std::byte* begin, std::size_t bytes, int advice) const {
    madvise(begin, bytes, advice);
    madvise(get_cells(begin), bytes * kShadowScale, advice);
  }

  /// Successive runs usually request the same capacities, and then reuse the pages as they are.
  std::byte* allocate_range(std::size_t capacity) {
    if (range_count < ranges.size() && ranges[range_count].size() != capacity) {
      std::byte* begin = ranges[range_count].data();
      const std::size_t bytes = std::to_address(ranges.back().end()) - begin;
      advise(begin, bytes, MADV_DONTNEED);
      advise(begin, bytes, MADV_NOHUGEPAGE);
      ranges.resize(range_count);
    }
    if (range_count == ranges.size()) append_range(capacity);
    return ranges[range_count++].data();
  }

  void append_range(std::size_t capacity) {
    const std::size_t used = ranges.empty() ? 0 : std::to_address(ranges.back().end()) - data;
    const std::size_t alignment = capacity >= kLargeRange ? kHugePage : kPage;
    const std::size_t gap = ranges.size() < kMaxWideGaps ? kWideGap : kPage;
    const std::size_t offset = (used + gap + alignment - 1) / alignment * alignment;
    if (offset + capacity + kWideGap > kReservation)
      throw Error(std::format(
          "the simulated device is out of memory: {} more bytes exceed its {} GiB of address space",
          capacity, kReservation >> 30));
    if (capacity >= kLargeRange) advise(data + offset, capacity, MADV_HUGEPAGE);
    ranges.emplace_back(data + offset, capacity);
  }

  std::vector<MemoryMapping> mappings;
  // At a fixed address, so that pointer values are the same in every process.
  std::byte* data = map_aligned(kReservation, std::uintptr_t{1} << 45);
  std::byte* cells = map_aligned(kReservation * kShadowScale);
  std::byte* hints = map_aligned(kReservation * 2);
  std::vector<std::span<std::byte>> ranges;  // in address order
  std::size_t range_count = 0;  // of those that have been allocated since live_count was 0
  std::size_t live_count = 0;
  std::array<std::vector<std::byte*>, 64> free_ranges;  // by the logarithm of their capacity
};

/// Created by the first allocation. As a variable of the shared library, it is destroyed after
/// every static object of the program.
std::optional<Reservation> process_reservation;

Reservation& get_reservation() {
  return process_reservation ? *process_reservation : process_reservation.emplace();
}

Region** get_page_entry(const std::byte* address) {
  return address_map::pages + (address - get_reservation().data) / kPage;
}

}  // namespace

AddressRange::AddressRange(std::size_t bytes) {
  if (bytes > kReservation / 4)
    throw Error(std::format("{} bytes are more than the simulated device can allocate ({} GiB)",
                            bytes, kReservation >> 32));
  capacity_ = std::bit_ceil(std::max(bytes, kPage));
  auto& free_ranges = get_reservation().free_ranges[std::countr_zero(capacity_)];
  if (free_ranges.empty()) free_ranges.push_back(get_reservation().allocate_range(capacity_));
  begin_ = free_ranges.back();
  free_ranges.pop_back();
  ++get_reservation().live_count;
}

AddressRange& AddressRange::operator=(AddressRange&& other) noexcept {
  std::swap(begin_, other.begin_);
  std::swap(capacity_, other.capacity_);
  return *this;
}

AddressRange::~AddressRange() {
  if (!begin_) return;
  std::fill_n(get_page_entry(begin_), capacity_ / kPage, nullptr);
  Reservation& reservation = get_reservation();
  if (is_zero_filled()) reservation.advise(begin_, capacity_, MADV_DONTNEED);
  reservation.free_ranges[std::countr_zero(capacity_)].push_back(begin_);
  if (--reservation.live_count != 0) return;
  // The addresses of a run must not depend on the runs before it.
  for (auto& free_ranges : reservation.free_ranges) free_ranges.clear();
  reservation.range_count = 0;
}

bool AddressRange::is_zero_filled() const { return capacity_ >= kLargeRange; }

void AddressRange::assign_shadow(Region& region, std::size_t offset) const {
  region.cells = reinterpret_cast<Cell*>(get_reservation().get_cells(begin_ + offset));
  region.latest_write_hints =
      reinterpret_cast<std::uint16_t*>(get_reservation().get_hints(begin_ + offset));
}

void AddressRange::map_region(Region& region, std::size_t offset) const {
  assign_shadow(region, offset);
  region.begin = begin_ + offset;
  std::fill_n(get_page_entry(region.begin), (region.bytes + kPage - 1) / kPage, &region);
}

}  // namespace ring::sim
