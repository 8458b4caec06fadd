#include "bytecode/bytecode.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

namespace gridlock::bytecode {

void serialize(auto& archive, Step& step) { archive(cereal::binary_data(&step, sizeof step)); }
void serialize(auto& archive, Kernel::Stop& stop) { archive(stop.next_step, stop.pending); }

void serialize(auto& archive, Kernel& kernel) {
  archive(kernel.steps, kernel.block_starts, kernel.stops, kernel.offsets, kernel.threads, kernel.rows,
          kernel.variable_bytes);
}

std::string serialise(const Kernel& kernel) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(abi::serialise(kernel.info), kernel);
  return std::move(bytes).str();
}

Kernel deserialise(std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  std::string info;
  Kernel kernel;
  cereal::BinaryInputArchive{stream}(info, kernel);
  kernel.info = abi::deserialise(info.data());
  return kernel;
}

}  // namespace gridlock::bytecode
