#pragma once

#include "binary/elf.h"
#include "binary/fatbin.h"
#include "binary/resources.h"

namespace gridlock::binary {

Target target_of(const Elf& cubin);
ResourceTable kernels_of(const Elf& cubin);

}  // namespace gridlock::binary
