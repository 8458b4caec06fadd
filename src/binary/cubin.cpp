#include "binary/cubin.h"

#include <algorithm>

namespace gridlock::binary {
namespace {

constexpr unsigned kFirstAbiOfCuda13 = 8;
constexpr uint8_t kKernelSymbolFlag = 0x10;  // in st_other
constexpr unsigned kFirstSmCountingReserve = 90;
constexpr uint64_t kReservedSharedBytes = 1024;
constexpr uint32_t kUnboundedStack = ~uint32_t{0};

constexpr uint32_t kLatestExitWhenEmpty = 0x10;  // after setting the stack pointer

enum class Attribute : uint8_t {
  kFrameSize = 0x11,
  kStackSize = 0x12,
  kExits = 0x1C,
  kRegisters = 0x2F,
  kBarriers = 0x4C
};

// Calls visit(attribute, value, payload) for each record of a .nv.info section.
void for_each_record(std::string_view section, auto visit) {
  constexpr uint8_t kWithPayload = 4;
  for (Cursor cursor(section); !cursor.at_end();) {
    const auto format = cursor.read<uint8_t>();
    const auto attribute = cursor.read<Attribute>();
    const auto value = cursor.read<uint16_t>();
    visit(attribute, value, cursor.take(format == kWithPayload ? value : 0));
  }
}

Resources* kernel_of_section(ResourceTable& kernels, std::string_view section, std::string_view prefix) {
  if (!section.starts_with(prefix)) return nullptr;
  const auto kernel = kernels.find(section.substr(prefix.size()));
  return kernel == kernels.end() ? nullptr : &kernel->second;
}

void read_registers_and_frames(const Elf& cubin, const Elf::Symbols& symbols, ResourceTable& kernels) {
  for_each_record(cubin.contents(".nv.info"), [&](Attribute attribute, uint16_t, std::string_view payload) {
    const bool is_frame = attribute == Attribute::kFrameSize || attribute == Attribute::kStackSize;
    if (!is_frame && attribute != Attribute::kRegisters) return;
    const auto kernel = kernels.find(symbols.name_of(symbols[read_at<uint32_t>(payload, 0)]));
    const auto value = read_at<uint32_t>(payload, 4);
    if (kernel == kernels.end() || value == kUnboundedStack) return;
    uint32_t& figure = is_frame ? kernel->second.frame_bytes : kernel->second.registers;
    figure = std::max(figure, value);
  });
}

void read_barriers_and_shared_memory(const Elf& cubin, ResourceTable& kernels) {
  const uint64_t reserve = target_of(cubin).sm >= kFirstSmCountingReserve ? kReservedSharedBytes : 0;
  for (const Elf::Section& section : cubin.sections()) {
    if (Resources* shared = kernel_of_section(kernels, section.name, ".nv.shared.")) {
      shared->shared_bytes = section.header.sh_size - std::min(section.header.sh_size, reserve);
    } else if (Resources* code = kernel_of_section(kernels, section.name, ".text.")) {
      // Where CUDA 12 keeps the count.
      code->barriers = std::max<uint32_t>(code->barriers, section.header.sh_flags >> 20 & 0x1F);
    } else if (Resources* described = kernel_of_section(kernels, section.name, ".nv.info.")) {
      for_each_record(cubin.contents(section), [&](Attribute attribute, uint16_t value, std::string_view) {
        if (attribute == Attribute::kBarriers) described->barriers = value & 0xFF;
      });
    }
  }
}

}  // namespace

Target target_of(const Elf& cubin) {
  const Elf64_Ehdr& header = cubin.header();
  return {header.e_flags >> (header.e_ident[EI_ABIVERSION] >= kFirstAbiOfCuda13 ? 8 : 0) & 0xFF};
}

ResourceTable kernels_of(const Elf& cubin) {
  ResourceTable kernels;
  const Elf::Symbols symbols = cubin.symbols(".symtab");
  for (size_t index = 0; index < symbols.size(); ++index) {
    const Elf64_Sym symbol = symbols[index];
    if (is_defined_function(symbol) && (symbol.st_other & kKernelSymbolFlag) != 0) {
      kernels.emplace(symbols.name_of(symbol), Resources{});
    }
  }
  read_registers_and_frames(cubin, symbols, kernels);
  read_barriers_and_shared_memory(cubin, kernels);
  return kernels;
}

bool has_work(const Elf& cubin, std::string_view kernel) {
  const std::string_view records = cubin.contents(".nv.info." + std::string(kernel));
  bool exits_at_once = false;
  for_each_record(records, [&](Attribute attribute, uint16_t, std::string_view offsets) {
    if (attribute != Attribute::kExits) return;
    exits_at_once = offsets.size() == sizeof(uint32_t) && read_at<uint32_t>(offsets, 0) <= kLatestExitWhenEmpty;
  });
  return !records.empty() && !exits_at_once;
}

uint64_t code_bytes(const Elf& cubin, std::string_view kernel) {
  return cubin.contents(".text." + std::string(kernel)).size();
}

}  // namespace gridlock::binary
