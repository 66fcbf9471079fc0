// The symbols and relocations of an object file or shared library.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct Elf;

namespace ring {

struct Symbol {
  enum class Kind { data, thread_local_data, function, other };

  std::string_view name;  // valid for the lifetime of the ElfFile
  Kind kind{};
  std::uint64_t value = 0;
  std::size_t size = 0;
  std::string_view section;
  std::uint64_t section_alignment = 0;
  bool is_defined = false;
  bool is_weak = false;
  bool is_writable = false;  // after relocation
};

struct Relocation {
  std::string_view section;
  std::uint64_t offset = 0;
  std::string_view symbol;  // for a local symbol, the section that contains it
  std::uint64_t addend = 0;
  std::uint64_t symbol_value = 0;

  std::uint64_t get_target() const { return symbol_value + addend; }
};

class ElfFile {
 public:
  explicit ElfFile(const std::filesystem::path& file);

  Elf* get_handle() const { return elf_.get(); }

  std::vector<Symbol> read_symbols() const;
  std::vector<Symbol> read_dynamic_symbols() const;
  std::vector<Relocation> read_relocations() const;
  /// Empty if there is no section of that name.
  std::string_view read_section(std::string_view name) const;
  /// The bytes that are loaded at `address`. Empty if no segment holds them.
  std::string_view read_bytes(std::uint64_t address, std::size_t size) const;

 private:
  std::vector<Symbol> read_symbol_table(unsigned section_type) const;

  std::string bytes_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
};

/// A name that is not mangled is returned unchanged.
std::string demangle_symbol(std::string_view symbol);

}  // namespace ring
