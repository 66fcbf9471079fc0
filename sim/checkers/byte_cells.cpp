#include "sim/checkers/byte_cells.hpp"

#include <vector>

#include "sim/fiber/memory_mapping.hpp"

namespace ring::sim {
namespace {

constexpr std::size_t kMappingBytes = sizeof(ByteCells::Word) << 32;

std::vector<MemoryMapping> free_mappings;

}  // namespace

void ByteCells::acquire_mapping() {
  if (free_mappings.empty()) free_mappings.push_back(map_memory(kMappingBytes));
  words_ = reinterpret_cast<Word*>(free_mappings.back().release());
  free_mappings.pop_back();
}

ByteCells::~ByteCells() {
  if (words_)
    free_mappings.emplace_back(reinterpret_cast<std::byte*>(words_), Unmapper{kMappingBytes});
}

}  // namespace ring::sim
