#pragma once

#include "binary/elf.h"
#include "binary/fatbin.h"
#include "binary/resources.h"

namespace gridlock::binary {

Target target_of(const Elf& cubin);
ResourceTable kernels_of(const Elf& cubin);
// Whether the cubin has this kernel, and it does more than return.
bool has_work(const Elf& cubin, std::string_view kernel);
// The size of its machine code; 0 if the cubin lacks it.
uint64_t code_bytes(const Elf& cubin, std::string_view kernel);

}  // namespace gridlock::binary
