#include "host/frontend/elf.hpp"

#include <cxxabi.h>
#include <gelf.h>

#include <cstdlib>
#include <format>

#include <ringsim/host/finding.hpp>

#include "host/system/files.hpp"

namespace ring {
namespace {

/// Calls `visit(header, data, index)` for each entry of each table of type `section_type`.
template <class Visit>
void for_each_entry(Elf* elf, unsigned section_type, Visit visit) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != section_type) continue;
    Elf_Data* const data = elf_getdata(section, nullptr);
    for (std::size_t i = 0; i < header.sh_size / header.sh_entsize; ++i) visit(header, data, i);
  }
}

/// All zero if there is no such section.
GElf_Shdr get_section_header(Elf* elf, std::size_t section) {
  GElf_Shdr header{};
  gelf_getshdr(elf_getscn(elf, section), &header);
  return header;
}

std::string_view get_section_name(Elf* elf, std::size_t section) {
  std::size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  return elf_strptr(elf, names, get_section_header(elf, section).sh_name);
}

bool is_section_writable(Elf* elf, std::size_t section) {
  return (get_section_header(elf, section).sh_flags & SHF_WRITE) != 0 &&
         !get_section_name(elf, section).starts_with(".data.rel.ro");
}

Symbol::Kind get_symbol_kind(const GElf_Sym& symbol) {
  switch (GELF_ST_TYPE(symbol.st_info)) {
    case STT_OBJECT: return Symbol::Kind::data;
    case STT_TLS: return Symbol::Kind::thread_local_data;
    case STT_FUNC: return Symbol::Kind::function;
    default: return Symbol::Kind::other;
  }
}

}  // namespace

ElfFile::ElfFile(const std::filesystem::path& file)
    : bytes_(read_file(file).value_or("")), elf_(nullptr, elf_end) {
  elf_version(EV_CURRENT);
  elf_.reset(elf_memory(bytes_.data(), bytes_.size()));
  if (elf_kind(get_handle()) != ELF_K_ELF)
    throw Error(std::format("{} is not an ELF file", file.native()));
}

std::vector<Symbol> ElfFile::read_symbols() const { return read_symbol_table(SHT_SYMTAB); }
std::vector<Symbol> ElfFile::read_dynamic_symbols() const { return read_symbol_table(SHT_DYNSYM); }

std::vector<Symbol> ElfFile::read_symbol_table(unsigned section_type) const {
  std::vector<Symbol> symbols;
  for_each_entry(
      get_handle(), section_type, [&](const GElf_Shdr& table, Elf_Data* data, int index) {
        GElf_Sym symbol;
        if (gelf_getsym(data, index, &symbol) == nullptr || symbol.st_name == 0) return;
        symbols.push_back(
            {.name = elf_strptr(get_handle(), table.sh_link, symbol.st_name),
             .kind = get_symbol_kind(symbol),
             .value = symbol.st_value,
             .size = symbol.st_size,
             .section = get_section_name(get_handle(), symbol.st_shndx),
             .section_alignment = get_section_header(get_handle(), symbol.st_shndx).sh_addralign,
             .is_defined = symbol.st_shndx != SHN_UNDEF,
             .is_weak = GELF_ST_BIND(symbol.st_info) == STB_WEAK,
             .is_writable = is_section_writable(get_handle(), symbol.st_shndx)});
      });
  return symbols;
}

std::vector<Relocation> ElfFile::read_relocations() const {
  std::vector<Relocation> relocations;
  for_each_entry(get_handle(), SHT_RELA, [&](const GElf_Shdr& table, Elf_Data* data, int index) {
    const std::string_view section = get_section_name(get_handle(), table.sh_info);
    if (section.starts_with(".debug")) return;
    GElf_Rela relocation{};
    GElf_Sym symbol{};
    gelf_getrela(data, index, &relocation);
    gelf_getsym(elf_getdata(elf_getscn(get_handle(), table.sh_link), nullptr),
                GELF_R_SYM(relocation.r_info), &symbol);
    relocations.push_back(
        {section, relocation.r_offset,
         GELF_ST_TYPE(symbol.st_info) == STT_SECTION
             ? get_section_name(get_handle(), symbol.st_shndx)
             : elf_strptr(get_handle(), get_section_header(get_handle(), table.sh_link).sh_link,
                          symbol.st_name),
         static_cast<std::uint64_t>(relocation.r_addend), symbol.st_value});
  });
  return relocations;
}

std::string_view ElfFile::read_section(std::string_view name) const {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(get_handle(), section)) != nullptr;) {
    if (get_section_name(get_handle(), elf_ndxscn(section)) != name) continue;
    const GElf_Shdr header = get_section_header(get_handle(), elf_ndxscn(section));
    return std::string_view(bytes_).substr(header.sh_offset, header.sh_size);
  }
  return {};
}

std::string_view ElfFile::read_bytes(std::uint64_t address, std::size_t size) const {
  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(get_handle(), index, &segment) != nullptr; ++index) {
    const std::uint64_t offset = address - segment.p_vaddr;
    if (segment.p_type == PT_LOAD && offset < segment.p_filesz) {
      return std::string_view(bytes_).substr(segment.p_offset + offset, size);
    }
  }
  return {};
}

std::string demangle_symbol(std::string_view symbol) {
  std::string name(symbol);
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> demangled(
      ::__cxxabiv1::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return demangled ? demangled.get() : name;
}

}  // namespace ring
